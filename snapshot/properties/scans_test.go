package properties_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

func (w *world) checkpoints() *checkpoint.Store { return checkpoint.In(w.store.Store) }

func (w *world) checkpoint() error {
	_, err := w.checkpoints().Take(checkpoint.Request{Dir: w.dir, Project: w.dir})
	return err
}

// rollback goes back to the oldest checkpoint.
func (w *world) rollback() []string {
	history, err := w.checkpoints().All()
	w.must(err)
	history = slices.DeleteFunc(history, func(c checkpoint.Checkpoint) bool { return c.Steps[0].Cause != checkpoint.BeforeCommand })
	past, err := w.checkpoints().PastAt(history, history[len(history)-1].ID, nil)
	if err != nil {
		return []string{err.Error()}
	}
	return w.takeBack("", undo.Request{Past: past})
}

// changeUnseen makes random changes that this world's store is not told of.
func (w *world) changeUnseen(commands int) tree {
	own := w.store
	defer func() { w.store = own }()
	w.store = journal.In(keep.Open(w.TempDir(), store.Limits{}))
	return w.session(commands)[commands]
}

func TestARollbackGoesBackAndForth(t *testing.T) {
	seeds(t, 40, func(t *testing.T, seed uint64) {
		w := newWorld(t, seed)
		start := w.changeUnseen(2)
		w.must(w.checkpoint())
		end := w.changeUnseen(4)
		w.exactly("the rollback", w.rollback(), start)
		w.exactly("the redo", w.redo(), end)
	})
}

func TestAStoppedRollbackIsFinishedOrTakenBack(t *testing.T) {
	isFinished := false
	eachWrite(t, "rollback", func(w *world, strike func()) {
		start := w.tree()
		w.must(w.checkpoint())
		end := w.changeUnseen(faultyCommands)
		strike()
		if isFinished = !isFinished; isFinished {
			w.exactly("the second rollback", w.rollback(), start)
		}
		w.exactly("the redo", w.redo(), end)
	})
}

func TestAStoppedCheckpointSpoilsNoOther(t *testing.T) {
	eachWrite(t, "checkpoint", func(w *world, strike func()) {
		start := w.tree()
		w.must(w.checkpoint())
		w.changeUnseen(faultyCommands)
		strike()
		w.exactly("the rollback", w.rollback(), start)
	})
}

func TestWhatSomethingElseChangedIsAConflictThatForceTakesBack(t *testing.T) {
	seeds(t, 60, func(t *testing.T, seed uint64) {
		w := newWorld(t, seed)
		w.must(os.WriteFile(w.dir+"/.gitignore", []byte("old*\nnew*\n"), 0o644))
		start := w.tree()
		_, err := w.checkpoints().ScanProject(t.Context(), night, w.dir, checkpoint.AtOnce)
		w.must(err)
		w.run("c", func(c command) { c.write(w.dir+"/own", w.newContent("agent")) })
		end := w.changeUnseen(3)
		if hasEnded := seed%2 == 0; hasEnded {
			session, err := w.store.Load(night)
			w.must(err)
			w.must(w.checkpoints().EndScan(night, w.store.IsKnownWork(session)))
			_, err = keep.Prune(w.store.Store)
			w.must(err)
		}
		said := w.undo()
		delete(end, w.dir+"/own")
		now := w.tree()
		delete(now, w.dir+"/own")
		if changed := now.differences(end); len(changed) > 0 || len(said) == 0 {
			t.Errorf("without force, the undo changed %q, and said %q", changed, said)
		}
		w.exactly("the forced undo", w.takeBack(night, undo.Request{Force: true}), start)
	})
}

func TestContentIsStoredOnce(t *testing.T) {
	const size = 8 << 20
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	// The second has no room for it twice, even for a moment.
	for _, limit := range []int64{10 * size, size * 3 / 2} {
		w := newWorld(t, 0)
		w.store.MaxBytes = limit
		path := w.dir + "/large"
		w.must(os.WriteFile(path, content, 0o644))
		start := w.tree()
		_, err := w.checkpoints().Take(checkpoint.Request{Targets: []checkpoint.Target{{Path: path, Deleted: true}}, Approved: true})
		w.must(err)
		w.run("c", func(c command) { c.remove(path) })
		if bytes := w.store.Bytes(); at(path).Exists() || bytes > size*11/10 {
			t.Errorf("%d bytes are stored as %d, or were not deleted", size, bytes)
		}
		// The session needs it still, when the checkpoint has gone.
		w.store.MaxBytes = 1
		_, err = keep.Prune(w.store.Store)
		w.must(err)
		w.exactly("the undo", w.undo(), start)
	}
}
