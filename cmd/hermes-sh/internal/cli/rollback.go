package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// store opens the store. A broken configuration does not stand in the way of getting files back.
func (in *invocation) store() store.Store {
	s := in.guard.StoreFor(in.guard.Config(in.at).Checkpoints)
	s.Warn = func(message string) { fmt.Fprintln(os.Stderr, "hermes-sh:", display.Text(message)) }
	s.Progress = in.progress.show
	return s
}

func (in *invocation) checkpoints() *checkpoint.Store { return checkpoint.In(in.store()) }

func rollback(in *invocation) error {
	voice.WarnOfAll(in.guard.Settle("", in.at))
	checkpoints := in.checkpoints()
	id := cmp.Or(in.Operand(0), "1")
	history, err := checkpoints.All()
	if n, numberErr := strconv.Atoi(id); numberErr == nil {
		history, err = checkpoints.List(in.at.Dir, in.at.Project)
		if err == nil && (n < 1 || n > len(history)) {
			return fmt.Errorf("there is no checkpoint %d: this project has %s; `hermes-sh checkpoints list --all` "+
				"shows every project's",
				n, display.Count(len(history), "checkpoint"))
		} else if err == nil {
			id = history[n-1].ID
		}
		if err == nil && in.Operand(0) == "" {
			id = latestBeforeDamage(history).ID
		}
	}
	if err != nil {
		return err
	}
	past, err := checkpoints.PastAt(history, id, in.paths())
	if err != nil {
		return err
	}
	t := takingBack{heading: heading(past), text: "rollback " + past.Step.ID}
	if in.Verb != cmdline.Diff && !in.Stat && !in.JSON {
		return in.takeBack(t, undo.Request{Past: past})
	}
	if err := in.plan(&t, undo.Request{Past: past}); err != nil {
		return err
	}
	in.endTurn() // A pager may stay open for long.
	return in.showDiff(t)
}

// latestBeforeDamage returns the newest checkpoint, unless an undo has just been made. Then it is the one from
// before all that was undone, since the later ones hold the very damage.
func latestBeforeDamage(history checkpoint.History) checkpoint.Checkpoint {
	newest := history[0]
	isUndone := func(c checkpoint.Checkpoint) bool {
		return c.Inactive || slices.Contains(newest.Steps[0].TookBack(), c.ID)
	}
	isOtherwise := func(c checkpoint.Checkpoint) bool { return c.Steps[0].Cause != checkpoint.BeforeCommand }
	ofCommands := slices.DeleteFunc(slices.Clone(history), isOtherwise)
	if newest.Steps[0].Cause == checkpoint.BeforeRollback || len(ofCommands) == 0 {
		return newest
	}
	chosen := ofCommands[0]
	for _, c := range ofCommands {
		if !isUndone(c) {
			break
		}
		chosen = c
	}
	return chosen
}

func heading(past *checkpoint.Past) string {
	step := past.Step
	return fmt.Sprintf("checkpoint %s, %s, before: %s",
		step.ID, display.Ago(step.Time), display.Line(step.Command, 200))
}
