// Package kinds lists the kinds of resource.
package kinds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/snapshot/mongo"
	"github.com/hermes-sh/hermes-sh/snapshot/mysql"
	"github.com/hermes-sh/hermes-sh/snapshot/postgres"
	"github.com/hermes-sh/hermes-sh/snapshot/redis"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

var databases = map[database.Kind]func(*tool.Client) resource.Resource{
	database.Postgres: postgres.Open,
	database.MySQL:    mysql.Open,
	database.Redis:    redis.Open,
	database.Mongo:    mongo.Open,
}

// Database returns the resource at an address. It is nil for SQLite, which is a file.
func Database(a database.Address, isRemote bool) resource.Resource {
	if open := databases[a.Kind]; open != nil {
		return open(&tool.Client{Address: a, IsRemote: isRemote})
	}
	return nil
}

// Opener finds resources again. No record has a password, so that comes from the addresses that are known now.
func Opener(known func() []database.Address) resource.Opener {
	return func(d resource.Description) (resource.Resource, error) {
		if r, isOne, err := openChanged(d); isOne {
			return r, err
		}
		var a database.Address
		if databases[database.Kind(d.Kind)] == nil || json.Unmarshal(d.Locator, &a) != nil {
			return nil, fmt.Errorf("this hermes-sh does not know how to reach a %s", d.Kind)
		}
		for _, other := range known() {
			if other.Kind == a.Kind && other.Server() == a.Server() && other.User == a.User {
				a.Password = cmp.Or(a.Password, other.Password)
			}
		}
		// PostgreSQL's and MySQL's clients look at their own variables.
		if a.Kind == database.Redis {
			a.Password = cmp.Or(a.Password, os.Getenv("REDISCLI_AUTH"))
		}
		return Database(a, d.IsRemote), nil
	}
}
