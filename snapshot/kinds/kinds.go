// Package kinds lists the kinds of resource.
package kinds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/snapshot/drivers"
	"github.com/hermes-sh/hermes-sh/snapshot/earlier/wholedump"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// passwordVariables are those from which the engines' own clients take a password.
var passwordVariables = map[database.Kind]string{
	database.Postgres: "PGPASSWORD",
	database.MySQL:    "MYSQL_PWD",
	database.Redis:    "REDISCLI_AUTH",
}

// Opener finds resources again. No record has a password, so that comes from the addresses that are known now.
func Opener(client *drivers.Client, known func() []database.Address) resource.Opener {
	return func(d resource.Description) (resource.Resource, error) {
		if r, isOne, err := openChanged(d); isOne {
			return r, err
		}
		var a database.Address
		if json.Unmarshal(d.Locator, &a) != nil || a.Kind.UsualPort() == 0 {
			return nil, fmt.Errorf("this hermes-sh does not know how to reach a %s", d.Kind)
		}
		for _, other := range known() {
			if other.IsBeside(a) && other.User == a.User {
				a.Password = cmp.Or(a.Password, other.Password)
			}
		}
		a.Password = cmp.Or(a.Password, os.Getenv(passwordVariables[a.Kind]))
		if !d.ByObjects {
			return wholedump.Open(a, d.IsRemote), nil
		}
		return drivers.Database{Client: client, Address: a, IsRemote: d.IsRemote}, nil
	}
}

// Print writes a resource as it was saved, in a form that its own programs load.
func Print(w io.Writer, saved resource.Earlier) error {
	return saved.Print(w, func(store string, version objects.Set) error {
		var a database.Address
		if err := json.Unmarshal(saved.Locator, &a); err != nil {
			return err
		}
		return drivers.Export{Kind: a.Kind, Name: a.Name, Store: store, Objects: version}.Print(w)
	})
}
