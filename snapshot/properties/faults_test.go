package properties_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
)

// A work is something that writes to the store. Each of its writes is failed or killed in turn.
var works = map[string]func(w *world) (said []string){
	"save":       func(w *world) []string { w.session(faultyCommands); return nil },
	"undo":       (*world).undo,
	"turn":       func(w *world) []string { return w.undoTurns(1) },
	"redo":       (*world).redo,
	"rollback":   (*world).rollback,
	"checkpoint": func(w *world) []string { return []string{fmt.Sprint(w.checkpoint())} },
	"prune": func(w *world) []string {
		w.store.MaxBytes = 1
		_, err := keep.Prune(w.store.Store)
		return []string{fmt.Sprint(err)}
	},
}

const (
	faultyCommands = 3
	faultySeeds    = 3
	// victimVariable tells a copy of this program which work to die in.
	victimVariable = "JOURNAL_TEST_VICTIM"
)

// TestVictim is the process that [killAt] starts.
func TestVictim(t *testing.T) {
	var work, root string
	var seed uint64
	var left atomic.Int64
	var nth int64
	if _, err := fmt.Sscanf(os.Getenv(victimVariable), "%s %q %d %d", &work, &root, &seed, &nth); err != nil {
		t.Skip("this runs only as a part of other tests")
	}
	w := worldAt(t, root, seed)
	left.Store(nth)
	w.store.BeforeWrite = func() error {
		if left.Add(-1) < 0 {
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		return nil
	}
	works[work](w)
}

// A fault does a work with trouble at its nth write. It reports whether the work has that many.
type fault func(w *world, work string, seed uint64, nth int64) (struck bool)

func killAt(w *world, work string, seed uint64, nth int64) bool {
	cmd := exec.Command(os.Args[0], "-test.run=^TestVictim$")
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%s %q %d %d", victimVariable, work, w.root, seed, nth), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	if exit, hasFailed := errors.AsType[*exec.ExitError](err); err != nil && (!hasFailed || exit.Exited()) {
		w.Fatalf("%v: %s", err, out)
	}
	return err != nil
}

// fillAt has the disk full from a write on. The first one stays, since an undo that cannot be
// recorded at all says so, and can be neither finished nor taken back.
func fillAt(w *world, work string, _ uint64, nth int64) bool {
	var left atomic.Int64
	left.Store(nth)
	if work == "undo" || work == "turn" || work == "redo" {
		left.Add(1)
	}
	if work == "rollback" {
		left.Add(3) // Its checkpoint comes first.
	}
	sound := w.store
	defer func() { w.store = sound }()
	w.store.BeforeWrite = func() error {
		if left.Add(-1) < 0 {
			return syscall.ENOSPC
		}
		return nil
	}
	before := w.tree()
	said := works[work](w)
	if work == "undo" && len(said) == 0 && len(w.tree().differences(before)) == 0 && left.Load() < 0 {
		w.Error("the undo did nothing, and said nothing")
	}
	return left.Load() < 0
}

// eachWrite calls test with a new world for each write of a work, and each kind of fault.
func eachWrite(t *testing.T, work string, test func(w *world, strike func())) {
	for name, fault := range map[string]fault{"killed": killAt, "full": fillAt} {
		// These must not run in parallel. Until its exec, a child has this process's locks, and a
		// stopped undo whose lock is held counts as running.
		t.Run(name, func(t *testing.T) {
			seeds(t, faultySeeds, func(t *testing.T, seed uint64) {
				nth := int64(0)
				for struck := true; struck && !t.Failed(); nth++ {
					t.Run(fmt.Sprint("write ", nth), func(t *testing.T) {
						w := newWorld(t, seed)
						test(w, func() { struck = fault(w, work, seed, nth) })
					})
				}
				if nth < 2 {
					t.Error("no write was reached")
				}
			})
		})
	}
}

func TestAStoppedSessionIsUndone(t *testing.T) {
	eachWrite(t, "save", func(w *world, strike func()) {
		start := w.tree()
		strike()
		if len(w.tree().differences(start)) == 0 {
			return
		}
		// On a full disk, a file that is only added to is let through, and is then said to be lost.
		if said := w.undo(); len(said) == 0 || !strings.Contains(said[0], "no space left") {
			w.exactly("the undo", said, start)
		}
	})
}

func TestAStoppedUndoIsFinishedByItself(t *testing.T) {
	eachWrite(t, "undo", func(w *world, strike func()) {
		trees := w.session(faultyCommands)
		strike()
		w.exactly("the second undo", w.undo(), trees[0])
		if stopped := journal.HalfDone(w.store.Undos()); len(stopped) > 0 {
			w.Error("it is still half done:", stopped[0].WayOn())
		}
	})
}

func TestAStoppedUndoIsTakenBack(t *testing.T) {
	eachWrite(t, "undo", func(w *world, strike func()) {
		trees := w.session(faultyCommands)
		strike()
		w.exactly("the redo", w.redo(), trees[faultyCommands])
		w.exactly("another undo", w.undo(), trees[0])
	})
}

func TestAnEditAfterAStoppedUndoStays(t *testing.T) {
	eachWrite(t, "undo", func(w *world, strike func()) {
		w.session(faultyCommands)
		strike()
		var edited []string
		w.must(filepath.WalkDir(w.dir, func(path string, e fs.DirEntry, err error) error {
			if err == nil && e.Type().IsRegular() && at(path).Names == 1 && !strings.HasPrefix(e.Name(), files.TempName) {
				edited = append(edited, path)
				err = os.WriteFile(path, []byte("a person's own"), 0o644)
			}
			return err
		}))
		w.undo()
		w.redo()
		// Of the one file that the undo was just making, it cannot be told.
		lost := slices.DeleteFunc(edited, func(path string) bool {
			content, _ := os.ReadFile(path)
			return string(content) == "a person's own"
		})
		if len(lost) > 1 {
			w.Errorf("the edits to %q are gone", lost)
		}
	})
}

func TestAStoppedRedoIsFinished(t *testing.T) {
	eachWrite(t, "redo", func(w *world, strike func()) {
		trees := w.session(faultyCommands)
		w.exactly("the undo", w.undo(), trees[0])
		strike()
		w.exactly("the second redo", w.redo(), trees[faultyCommands])
	})
}

func TestAStoppedPruneKeepsTheFirstVersions(t *testing.T) {
	eachWrite(t, "prune", func(w *world, strike func()) {
		trees := w.session(faultyCommands)
		strike()
		w.exactly("the undo", w.undo(), trees[0])
	})
}

var damages = map[string]func([]byte) []byte{
	"emptied":     func([]byte) []byte { return nil },
	"cut in half": func(data []byte) []byte { return data[:len(data)/2] },
	"cut at a line": func(data []byte) []byte {
		return data[:strings.LastIndex(string(data[:len(data)/2]), "\n")+1]
	},
	"flipped": func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
}

func (w *world) storedFiles() (paths []string) {
	w.must(filepath.WalkDir(w.store.Dir, func(path string, e fs.DirEntry, err error) error {
		if at(path).Size > 0 && !e.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestDamageIsNeverPassedOn(t *testing.T) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seeds(t, 2*faultySeeds, func(t *testing.T, seed uint64) {
				for nth, isLast := 0, false; !isLast; nth++ {
					w := newWorld(t, seed)
					w.isScanned = seed%3 == 2
					trees := w.session(faultyCommands)
					if isPacked := seed%2 == 1; isPacked {
						_, err := keep.Prune(w.store.Store)
						w.must(err)
					}
					stored := w.storedFiles()
					isLast = nth >= len(stored)-1
					w.damageAndUndo(stored[min(nth, len(stored)-1)], damage, trees)
				}
			})
		})
	}
}

func (w *world) damageAndUndo(stored string, damage func([]byte) []byte, trees []tree) {
	if found, err := keep.Verify(w.store.Store); err != nil || len(found.Damaged) > 0 {
		w.Fatal("a sound store does not verify:", found, err)
	}
	data, err := os.ReadFile(stored)
	w.must(errors.Join(err, os.Chmod(stored, 0o600), os.WriteFile(stored, damage(data), 0o600)))
	verified, _ := keep.Verify(w.store.Store)
	found := verified.Damaged
	said := w.undo()
	now := w.tree()
	if len(now.differences(trees[0])) == 0 {
		return
	}
	if len(said) == 0 || len(found) == 0 {
		w.Errorf("with %s damaged, %q are wrong; the undo said %q, and verify %q", stored, now.differences(trees[0]), said, found)
	}
	known := fmt.Sprint(trees)
	for path, is := range now {
		if _, content, _ := strings.Cut(is, " "); !strings.Contains(known, " "+content) && !strings.HasPrefix(content, "agent") {
			w.Errorf("with %s damaged, %s has content that never was: %q", stored, path, content)
		}
	}
	// Whatever it did can be taken back.
	w.exactly("the redo with "+stored+" damaged", w.redo(), trees[faultyCommands])
}
