package guard

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/snapshot/files/scanner"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
)

// Without a gate, no one tells of a connection or of a program's start. So a surveyed command counts as
// reaching every database that is known, and what a push or the like will change is read from its text.

// resourceWatch is the watch over one such command's resources.
type resourceWatch struct {
	// guard has the command's session as its own, which the guard that decided it may not.
	guard   *Guard
	command string
	// afterPrograms look at what a push and the like have changed.
	afterPrograms []func() error
}

// watchResources saves the databases that a command may reach. The request's result may be empty.
func (g *Guard) watchResources(c scanner.Command, req Request) (*resourceWatch, error) {
	own := New(g.Flags, nil)
	own.Loader, own.Prune, own.Platform = g.Loader, g.Prune, toolset.Platform(c.Header.Agent)
	own.Session = &SessionState{id: c.Session}
	own.WatchDatabases(req.At, false)
	for _, command := range req.Result.Commands {
		own.NoteClient(command.Argv, req.Caller.Env)
	}
	own.NoteClientsIn(req)
	err := own.BeforeReaching(Reach{Command: c.ID, PID: req.Caller.Process})
	for _, command := range req.Result.Commands {
		own.ExpectClient(command.Argv, req.Caller.Env)
	}
	return &resourceWatch{guard: own, command: c.ID}, err
}

// saveWaysBack saves what the pushes and the like in a command's text will change. It reports whether
// there are some, and all have been saved.
func (w *resourceWatch) saveWaysBack(req Request) (areAllSaved bool, err error) {
	var unsaved []string
	for _, command := range req.Result.Commands {
		if command.Dir == "" || !kinds.HasWayBack(command.Argv) {
			continue
		}
		path, lookErr := exec.LookPath(filepath.Base(command.Argv[0]))
		if lookErr != nil {
			continue // It will not run either.
		}
		program := Program{
			Command: w.command,
			Argv:    slices.Concat([]string{path}, command.Argv[1:]),
			Env:     req.Caller.Env,
			At:      w.guard.PlaceOf(command.Dir),
		}
		saved, failure := w.guard.BeforeProgram(context.Background(), program)
		if saved.After != nil {
			w.afterPrograms = append(w.afterPrograms, saved.After)
		}
		unsaved, err = append(unsaved, saved.Unsaved...), errors.Join(err, failure)
	}
	return len(w.afterPrograms) > 0 && len(unsaved) == 0, err
}

// end saves what the command has done to the resources.
func (w *resourceWatch) end() (warnings []string) {
	err := w.guard.AfterCommand(w.command)
	for _, after := range w.afterPrograms {
		err = errors.Join(err, after())
	}
	return append(unwritten(err), w.close()...)
}

// close lets go of the servers and of the session. Another process may still end the watch.
func (w *resourceWatch) close() (warnings []string) {
	w.guard.databases.client.Close()
	_, warnings = w.guard.CloseJournal(Ending{})
	return warnings
}

// beginResources comes before a surveyed command. It reports whether all that the command's text says it
// changes elsewhere has a way back.
func (g *Guard) beginResources(c scanner.Command, m assessed) (hasWayBack bool, warnings []string) {
	req := Request{Situation: Situation{m.Caller, m.At, m.Config}, Result: m.Result}
	watch, err := g.watchResources(c, req)
	// Only this process could look at what a push has changed, and it may be gone by then.
	if !m.Caller.TellsEnd {
		return false, append(unwritten(err), watch.close()...)
	}
	hasWayBack, failure := watch.saveWaysBack(req)
	g.resourceWatches.Store(c.ID, watch)
	return hasWayBack, unwritten(errors.Join(err, failure))
}

// endResources comes after some commands, which another process may have begun. The request has as much
// as is still known of them.
func (g *Guard) endResources(ended []scanner.Command, req Request) (warnings []string) {
	for _, c := range ended {
		if watch, isOurs := g.resourceWatches.LoadAndDelete(c.ID); isOurs {
			warnings = append(warnings, watch.(*resourceWatch).end()...)
			continue
		}
		if !c.IsSurveyed || !g.Journal().Resources(c.Session).Exists() {
			continue
		}
		req.At = g.PlaceOf(string(c.Project))
		watch, err := g.watchResources(c, req)
		warnings = slices.Concat(warnings, unwritten(err), watch.end())
	}
	return warnings
}
