package judgement

import (
	"testing"
)

func TestWhatALinePermits(t *testing.T) {
	line := &Line{
		Held: []string{"/app/build"},
		Permits: []Permit{
			{Rule: "fs.recursive-delete", Targets: []string{"/app/build"}, Writes: true},
			{Rule: "sql.drop", Database: "db.example:5432/shop", ByPerson: true},
			{Rule: "process.kill", PIDs: []int{7}},
		},
	}
	writes := func(p Permit) bool { return p.Writes }
	var none *Line
	for name, c := range map[string]struct{ got, want bool }{
		"a path beneath a target":     {line.Permitted("/app/build/a", writes), true},
		"a path with the same start":  {line.Permitted("/app/builder", writes), false},
		"a path that was saved":       {line.Saved("/app/build/a"), true},
		"a path that was not":         {line.Saved("/app/src"), false},
		"the server that was named":   {line.MayReach("db.example:5432"), true},
		"another port of it":          {line.MayReach("db.example:5433"), false},
		"the process that was named":  {line.MaySignal(7), true},
		"another process":             {line.MaySignal(8), false},
		"harm to a database":          {line.MayHarmDatabases(), true},
		"anything, with no line":      {none.Permitted("/app/build", writes) || none.MaySignal(7) || none.MayHarmDatabases(), false},
		"a save, after the next line": {(&Line{Held: []string{"/app/dist"}}).After(line).Saved("/app/build"), true},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v", name, c.got)
		}
	}
}
