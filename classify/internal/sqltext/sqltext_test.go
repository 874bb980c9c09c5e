package sqltext

import (
	"slices"
	"testing"
)

func kindsIn(text string, mysql bool) (kinds []Kind) {
	for _, statement := range Scan(text, mysql) {
		kinds = append(kinds, statement.Kind)
	}
	return kinds
}

func TestWhatAStatementDoes(t *testing.T) {
	for text, want := range map[string][]Kind{
		"":                                          nil,
		"DROP TABLE a; truncate b":                  {Drop, Drop},
		"alter table a drop column b":               {Drop},
		"alter table a drop constraint b":           {Change},
		"select truncate(1.5, 0)":                   nil,
		"select 'drop table a' -- ; drop table b":   nil,
		"/* drop table a; */ select 1":              nil,
		"explain delete from a":                     nil,
		"explain analyze delete from a":             {EveryRow},
		"delete from a where id = 7":                {Change},
		"delete from a where id = 7 or 1 = 1":       {EveryRow},
		"delete from a where id = 7 and (1 = 1)":    {Change},
		"delete from a where unknown_ = unknown_":   {Change},
		"update a set b = (select 1 where c = 2)":   {EveryRow},
		"with d as (delete from a) select 1":        {EveryRow},
		"do $$ begin drop table a; end $$":          {Drop},
		"create function f() as $x$drop table a$x$": {Change},
		"execute 'drop table a'":                    {Drop},
		"select 'never closed; drop table a":        nil,
	} {
		if got := kindsIn(text, false); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestMySQLReadsCommentsAndQuotesDifferently(t *testing.T) {
	for _, text := range []string{"select 1 # ; drop table a", `select 'a\'; drop table a; -- '`} {
		if got := kindsIn(text, true); got != nil {
			t.Errorf("%q in MySQL: got %v", text, got)
		}
		if got := kindsIn(text, false); !slices.Equal(got, []Kind{Drop}) {
			t.Errorf("%q elsewhere: got %v", text, got)
		}
	}
	if got := kindsIn("/*!40000 DROP DATABASE a */", true); !slices.Equal(got, []Kind{Drop}) {
		t.Errorf("a comment that MySQL runs: got %v", got)
	}
}

func TestAClientsOwnCommands(t *testing.T) {
	for text, want := range map[string]Statement{
		`\i 'reset.sql'`:     {Include, "reset.sql"},
		".read reset.sql":    {Include, "reset.sql"},
		"SOURCE reset.sql;":  {Include, "reset.sql"},
		`\! rm -r data`:      {Shell, "rm -r data"},
		".system rm -r data": {Shell, "rm -r data"},
	} {
		if got := Scan(text, true); !slices.Equal(got, []Statement{want}) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
