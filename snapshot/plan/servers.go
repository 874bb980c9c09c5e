package plan

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// server is a kind of database server, as its files show it.
type server struct {
	kind database.Kind
	// signs has the sets of names by which its data folder is known. One whole set is enough.
	signs [][]string
	// parts, if not nil, are the only entries of that folder which are the server's.
	parts wild.Set
}

var servers = []server{
	{kind: database.Postgres, signs: [][]string{{"PG_VERSION", "global"}}},
	{kind: database.MySQL, signs: [][]string{{"ibdata1"}, {"aria_log_control"}}},
	{kind: database.Mongo, signs: [][]string{{"WiredTiger"}}},
	{
		kind:  database.Redis,
		signs: [][]string{{"dump.rdb"}, {"appendonlydir"}, {"appendonly.aof"}},
		parts: wild.Set{"*.rdb", "appendonlydir", "appendonly.aof*"},
	},
}

// holds reports whether a path is a part of the server's data in a folder.
func (s server) holds(dir, path string) bool {
	if s.parts == nil {
		return paths.Within(path, dir)
	}
	inside, isBeneath := strings.CutPrefix(path, dir+"/")
	top, _, _ := strings.Cut(inside, "/")
	return isBeneath && s.parts.Has(top)
}

// isKnownBy reports whether a folder is the server's, given a test for the paths that are there.
func (s server) isKnownBy(dir string, isThere func(path string) bool) bool {
	isMissing := func(name string) bool { return !isThere(paths.Child(dir, name)) }
	return slices.ContainsFunc(s.signs, func(names []string) bool { return !slices.ContainsFunc(names, isMissing) })
}
