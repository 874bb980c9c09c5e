package resources

import (
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
)

func TestWhereAConnectionGoes(t *testing.T) {
	local := database.Address{Kind: database.Postgres, Host: "127.0.0.1", Port: 5432}
	remote := database.Address{Kind: database.Postgres, Host: "db.example", Port: 5432}
	for name, c := range map[string]struct {
		reach Reach
		to    database.Address
		want  bool
	}{
		"its port":                {Reach{Port: 5432}, local, true},
		"another port":            {Reach{Port: 5433}, local, false},
		"its socket":              {Reach{Socket: "/run/postgresql/.s.PGSQL.5432"}, local, true},
		"another server's socket": {Reach{Socket: "/run/postgresql/.s.PGSQL.5433"}, local, false},
		"a remote one's port":     {Reach{Port: 5432}, remote, false},
		"a container's engine":    {Reach{}, local, false},
	} {
		if got := c.reach.goesTo(c.to); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheWordsThatNameWhatAStatementHits(t *testing.T) {
	for statement, want := range map[string][]string{
		`drop table "orders"`:     {"drop", "table", "orders"},
		"truncate `orders`":       {"truncate", "orders"},
		`drop table "old orders"`: nil,
		"drop schema public":      nil,
	} {
		if got := namingWords(statement); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", statement, got, want)
		}
	}
}
