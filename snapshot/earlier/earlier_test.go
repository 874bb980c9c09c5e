package earlier_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/earlier"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

func TestSessionsOfEarlierReleasesAreBroughtUpToDateOnce(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s := store.At(t.TempDir(), store.Limits{})
	then := time.Unix(1_000_000_000, 0)
	for name, text := range map[string]string{
		"night/commands.jsonl": `{"v":1,"time":1,"session":{}}` + "\n" + `{"time":2,"command":{"id":"c","text":"rm f"}}`,
		"night/changes.jsonl":  `{"op":"before","command":"c","path":"/f","kind":"file","size":1,"copy":"gone"}`,
		"undo/commands.jsonl":  `{"v":1,"time":4,"session":{"undo":{"session":"night","saved":"a1b2c3d4"}}}`,
	} {
		path := filepath.Join(s.JournalDir, name)
		must(os.MkdirAll(filepath.Dir(path), 0o700))
		must(os.WriteFile(path, []byte(text+"\n"), 0o600))
		must(os.Chtimes(path, then, then))
	}
	must(earlier.Migrate(s))

	sessions := journal.In(s)
	night, err := sessions.Load("night")
	must(err)
	undos := sessions.Undos()
	if standing := journal.Standings(night, undos)["c"]; standing != journal.WhollyUndone {
		t.Errorf("the command that was undone stands at %d", standing)
	}
	if undos[0].Command("a1b2c3d4") == nil {
		t.Error("a redo would not find the undo's checkpoint")
	}
	if !night.Active.Equal(then) || !undos[0].Active.Equal(then) || len(night.Gaps) > 0 {
		t.Errorf("they were last active at %v and %v, with the gaps %v", night.Active, undos[0].Active, night.Gaps)
	}
	if _, damaged, err := sessions.Verify(); len(damaged) > 0 || err != nil {
		t.Errorf("a copy that gave way is taken for damage: %v, %v", damaged, err)
	}

	migrated := sessions.Fingerprint("night") + sessions.Fingerprint("undo")
	must(earlier.Migrate(s))
	if sessions.Fingerprint("night")+sessions.Fingerprint("undo") != migrated {
		t.Error("they were migrated again")
	}
}

func TestMarksBecomeOutcomes(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s := store.At(t.TempDir(), store.Limits{})
	checkpoints := checkpoint.In(s)
	var ids []string
	for range 2 {
		taken, err := checkpoints.Take(checkpoint.Request{Targets: []checkpoint.Target{{Path: "/absent"}}})
		must(err)
		ids = append(ids, taken.ID)
	}
	marks := []string{s.Path("store", "marks", ids[0]+".inactive"), filepath.Join(s.JournalDir, "stopped.unfinished")}
	log := filepath.Join(s.JournalDir, "stopped", "commands.jsonl")
	for _, path := range append(marks, log) {
		must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)))
	}
	const stopped = `{"v":2,"time":1,"session":{"undo":{"session":"night"}}}` + "\n" + `{"time":2,"command":{"id":"stopped"}}`
	must(os.WriteFile(log, []byte(stopped), 0o600))

	must(earlier.Migrate(s))
	all, err := checkpoints.All()
	must(err)
	if len(all) != 2 || all[0].Inactive || !all[1].Inactive {
		t.Errorf("only the older checkpoint was undone: %+v", all)
	}
	if halfDone := journal.HalfDone(journal.In(s).Undos()); len(halfDone) != 1 || halfDone[0].ID != "stopped" {
		t.Errorf("half done are %v", halfDone)
	}
	for _, mark := range marks {
		if _, err := os.Lstat(mark); err == nil {
			t.Errorf("%s is still there", mark)
		}
	}
}
