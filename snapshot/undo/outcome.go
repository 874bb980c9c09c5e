package undo

import (
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
	"github.com/hermes-sh/hermes-sh/snapshot/restore"
)

// mostLeft is how many things an outcome lists before it keeps only those of commands that it has not named yet.
const mostLeft = 100

// left lists what still stands of the plan's commands once it has been carried out with some failures.
func (p *Plan) left(failed []files.Unsaved) (left []journal.Left) {
	isNamed := map[string]bool{}
	for _, u := range slices.Concat(p.Lost, p.Conflicts, failed) {
		thing := journal.Left{Thing: files.Path(u.Path), Reason: u.Reason, Commands: p.commandsAt(u.Path)}
		thing.IsOthers = u.Reason == plan.ChangedBySomethingElse
		key := fmt.Sprint(thing.Commands, thing.IsOthers)
		if len(left) < mostLeft || !isNamed[key] {
			left = append(left, thing)
		}
		isNamed[key] = true
	}
	r := p.Resources
	for _, other := range slices.Concat(r.Lost, r.Conflicts, r.Remote) {
		left = append(left, journal.Left{Thing: files.Path(other.String()), Reason: other.Reason})
	}
	if p.IsDamaged {
		left = append(left, journal.Left{Reason: "the journal is damaged"})
	}
	return left
}

// outcome returns that of a plan which has been carried out.
func (p *Plan) outcome(made int, done restore.Done) journal.Outcome {
	o := journal.Outcome{Made: made, Left: p.left(done.Failed), HasFailed: len(done.Failed) > 0, CanGoOn: done.CanGoOn}
	if len(p.Paths) == 0 || made == 0 {
		return o
	}
	for _, e := range p.Edits {
		o.Commands = append(o.Commands, p.commandsAt(e.Path)...)
	}
	slices.Sort(o.Commands)
	o.Commands = slices.Compact(o.Commands)
	return o
}

// commandsAt returns those of the plan's commands that changed a path.
func (p *Plan) commandsAt(path string) (ids []string) {
	own, _ := p.Session.History.Trails[path].Of(p.isChosen)
	for _, span := range own {
		ids = append(ids, span.Command)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// findGaps says what the plan's commands may have changed unseen.
func (p *Plan) findGaps() []string {
	gaps := p.Session.GapsOf(p.isChosen)
	for _, c := range p.chosenCommands(p.isChosen) {
		line := p.Session.Command(c.Within)
		if leftTheGate := c.Unwatched && line != nil && !line.Unwatched; leftTheGate && c.HasRun() {
			gaps = append(gaps, c.Text+" ran outside the gate")
		}
		if p.Session.Agent != "" && ranUnseenOutsideProjects(c) {
			gaps = append(gaps, c.Text+" ran with no gate, in a folder that is no project")
		}
	}
	return gaps
}

// ranUnseenOutsideProjects reports whether a shell's command had neither a gate nor a project to scan.
func ranUnseenOutsideProjects(c *journal.Command) bool {
	isOfAShell := c.Within == "" && !c.IsEdit && c.MCP == nil
	isAgentsOwn := c.IsHousekeeping && c.Checkpoint == ""
	return isOfAShell && !isAgentsOwn && c.HasRun() && c.Unwatched && !c.IsSurveyed && c.Project == ""
}
