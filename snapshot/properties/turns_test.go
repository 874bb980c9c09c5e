package properties_test

import (
	"fmt"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// undoTurns does what `undo N` does.
func (w *world) undoTurns(n int) []string {
	sessions, err := w.store.List()
	w.must(err)
	isNoise := func(*journal.Command, journal.Change) bool { return false }
	at := project.Place{Dir: w.dir, Project: w.dir}
	turns, err := undo.Picker{Store: w.store.Store, At: at, Sessions: sessions, IsNoise: isNoise}.Last(n)
	if err != nil {
		return []string{err.Error()}
	}
	request, err := undo.RequestFor(turns)
	w.must(err)
	return w.takeBack("", request)
}

// turns records commands that each change something, spread over some sessions. It returns the tree
// before each one, and after the last.
func (w *world) turns(commands, sessions int) (trees []tree) {
	defer func() { w.sessionID = night }()
	for i := range commands {
		trees = append(trees, w.tree())
		w.sessionID = fmt.Sprint(night, w.random.IntN(sessions))
		w.run(commandID(i), func(c command) {
			c.changeSomething()
			c.changeSomething()
			c.write(c.newPath(), c.newContent("agent"))
		})
	}
	return append(trees, w.tree())
}

func TestTheLastTurnsGoBackAndForth(t *testing.T) {
	eachWatcher(t, 12, func(w *world) {
		const commands = 5
		trees := w.turns(commands, 3)
		n := 1 + w.random.IntN(commands)
		w.exactly(fmt.Sprint("undo ", n), w.undoTurns(n), trees[commands-n])
		w.exactly("the redo", w.redo(), trees[commands])
		for i := commands - 1; i >= 0; i-- {
			w.exactly(fmt.Sprint("the undo of turn ", i), w.undoTurns(1), trees[i])
		}
	})
}

func TestEachCommandGoesBackByItsID(t *testing.T) {
	eachWatcher(t, 9, func(w *world) {
		trees := w.session(4)
		for i := 3; i >= 0; i-- {
			w.exactly("the undo of "+commandID(i), w.takeBack(night, undo.Request{Command: commandID(i)}), trees[i])
		}
	})
}

func TestAStoppedUndoOfATurnNeverGoesOnToAnOlderOne(t *testing.T) {
	for name, isScanned := range watchers {
		t.Run(name, func(t *testing.T) {
			eachWrite(t, "turn", func(w *world, strike func()) {
				w.isScanned = isScanned
				trees := w.turns(2, 2)
				strike()
				sessions, err := w.store.List()
				w.must(err)
				// The fault may have come when the undo had been recorded as whole.
				if last := sessions[0]; last.Outcome == nil || last.IsUnfinished() || len(last.Outcome.Left) > 0 {
					w.exactly("the second undo", w.undoTurns(1), trees[1])
				}
				w.expect("at the end", trees[1])
			})
		})
	}
}
