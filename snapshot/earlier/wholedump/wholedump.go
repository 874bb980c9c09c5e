// Package wholedump restores the databases that earlier releases saved, as one dump of the engine's own program each.
// Such a dump cannot be merged, so any later write is a conflict. No new session saves a database in this way.
package wholedump

import (
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/snapshot/earlier/wholedump/mongo"
	"github.com/hermes-sh/hermes-sh/snapshot/earlier/wholedump/mysql"
	"github.com/hermes-sh/hermes-sh/snapshot/earlier/wholedump/postgres"
	"github.com/hermes-sh/hermes-sh/snapshot/earlier/wholedump/redis"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

var engines = map[database.Kind]func(*tool.Client) resource.Resource{
	database.Postgres: postgres.Open,
	database.MySQL:    mysql.Open,
	database.Redis:    redis.Open,
	database.Mongo:    mongo.Open,
}

// Open returns the database at a server's address.
func Open(a database.Address, isRemote bool) resource.Resource {
	return engines[a.Kind](&tool.Client{Address: a, IsRemote: isRemote})
}
