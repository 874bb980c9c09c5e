package otherwork

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

func read(t *testing.T, line string) Git {
	g, isGit := ReadGit(strings.Fields(line), "/work")
	if !isGit {
		t.Fatalf("%s is not read as git", line)
	}
	return g
}

func TestWhichStashesACommandTakes(t *testing.T) {
	all := func() []gitwork.Stamped { return []gitwork.Stamped{{ID: "new"}, {ID: "old"}} }
	for line, want := range map[string]string{
		"git stash pop": "new", "git -C sub stash apply --index stash@{1}": "old", "git stash drop -q 1": "old", "git stash clear": "new old",
		"git stash branch topic": "new", "git stash pop 2": "", "git stash apply 1a2b3c": "", "git stash list": "", "git stash -m pop": "",
	} {
		var got []string
		for _, stash := range read(t, line).takenStashes(all) {
			got = append(got, stash.ID)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s takes %q, want %q", line, got, want)
		}
	}
}

func TestWhichBranchesACommandTakes(t *testing.T) {
	for line, want := range map[string]string{
		"git branch -D a b": "a b", "git branch -df a": "a", "git branch -f a main": "a", "git branch -m a b": "a", "git checkout -B a": "a",
		"git update-ref -d refs/heads/a": "a", "git branch -d a": "", "git branch -m b": "", "git branch a": "", "git switch -c a": "",
	} {
		if got := strings.Join(read(t, line).branches(), " "); got != want {
			t.Errorf("%s takes %q, want %q", line, got, want)
		}
	}
}

func TestANoteIsForOneStashOnly(t *testing.T) {
	notes := Stashers(filepath.Join(t.TempDir(), "notes"))
	at := func(seconds time.Duration) time.Time { return time.Unix(1e9, 0).Add(seconds * time.Second) }
	if err := store.AddToLog(string(notes), stashNote{at(0), "ann", at(99)}, stashNote{at(10), "bob", at(99)}, stashNote{at(30), "ann", at(99)}); err != nil {
		t.Fatal(err)
	}
	stashes := []gitwork.Stamped{{ID: "much later", Made: at(5000)}, {ID: "a person's", Made: at(20)}, {ID: "bob's", Made: at(11)}}
	owners, err := notes.ownersOf(stashes)
	if err != nil || len(owners) != 1 || owners["bob's"].Session != "bob" {
		t.Errorf("the owners are %v (%v)", owners, err)
	}
}
