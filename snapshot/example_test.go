package snapshot_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/snapshot"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	dir, err = filepath.EvalSymlinks(dir)
	notes := filepath.Join(dir, "notes.txt")
	check(errors.Join(err, os.WriteFile(notes, []byte("keep me"), 0o600)))

	store := snapshot.Open(filepath.Join(dir, "checkpoints"), snapshot.Options{})
	_, err = store.Take(snapshot.Request{Command: "rm notes.txt", Dir: dir, Targets: []snapshot.Target{{Path: notes, Deleted: true}}})
	check(errors.Join(err, os.Remove(notes)))

	history, err := store.List(dir, "")
	check(err)
	plan, err := store.PlanUndo(history, 1)
	check(err)
	_, err = store.Apply(plan)
	check(err)

	text, _ := os.ReadFile(notes)
	fmt.Println(plan.Edits[0].Action, filepath.Base(plan.Edits[0].Path)+":", string(text))
	// Output: restore notes.txt: keep me
}
