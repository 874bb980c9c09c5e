package unwatched

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/save"
	"github.com/hermes-sh/hermes-sh/internal/save/resources"
	"github.com/hermes-sh/hermes-sh/snapshot/files/scanner"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
)

// Without a gate, no one tells of a connection or of a program's start. So a surveyed command counts as
// reaching every database that is known, and what a push or the like will change is read from its text.

// resourceWatch is the watch over one such command's resources.
type resourceWatch struct {
	// own has the command's session as its own, which the instance that decided it may not.
	own     *resources.Watch
	command string
	// afterPrograms look at what a push and the like have changed.
	afterPrograms []func() error
}

// watchResources saves the databases that a command may reach. The request's result may be empty.
func (watcher *Watcher) watchResources(c scanner.Command, req judgement.Request) (*resourceWatch, error) {
	own := resources.New(save.New(record.NewKeeper(gather.New(instance.New(watcher.Flags, nil)))))
	own.Loader, own.Prune, own.Platform = watcher.Loader, watcher.Prune, toolset.Platform(c.Header.Agent)
	own.Session = new(instance.SessionState)
	own.Session.Continue(c.Session)
	own.WatchDatabases(req.At, false)
	for _, command := range req.Result.Commands {
		own.NoteClient(command.Argv, req.Caller.Env)
	}
	own.NoteClientsIn(req)
	err := own.BeforeReaching(resources.Reach{Command: c.ID, PID: req.Caller.Process})
	for _, command := range req.Result.Commands {
		own.ExpectClient(command.Argv, req.Caller.Env)
	}
	return &resourceWatch{own: own, command: c.ID}, err
}

// saveWaysBack saves what the pushes and the like in a command's text will change. It reports whether
// there are some, and all have been saved.
func (w *resourceWatch) saveWaysBack(req judgement.Request) (areAllSaved bool, err error) {
	var unsaved []string
	for _, command := range req.Result.Commands {
		if command.Dir == "" || !kinds.HasWayBack(command.Argv) {
			continue
		}
		path, lookErr := exec.LookPath(filepath.Base(command.Argv[0]))
		if lookErr != nil {
			continue // It will not run either.
		}
		program := resources.Program{
			Command: w.command,
			Argv:    slices.Concat([]string{path}, command.Argv[1:]),
			Env:     req.Caller.Env,
			At:      w.own.PlaceOf(command.Dir),
		}
		saved, failure := w.own.BeforeProgram(context.Background(), program)
		if saved.After != nil {
			w.afterPrograms = append(w.afterPrograms, saved.After)
		}
		unsaved, err = append(unsaved, saved.Unsaved...), errors.Join(err, failure)
	}
	return len(w.afterPrograms) > 0 && len(unsaved) == 0, err
}

// end saves what the command has done to the resources.
func (w *resourceWatch) end() (warnings []string) {
	err := w.own.AfterCommand(w.command)
	for _, after := range w.afterPrograms {
		err = errors.Join(err, after())
	}
	return append(instance.Unwritten(err), w.close()...)
}

// close lets go of the servers and of the session. Another process may still end the watch.
func (w *resourceWatch) close() (warnings []string) {
	w.own.LeaveServers()
	recorder := w.own.TakeRecorder()
	_, warnings = w.own.CloseRecorder(recorder, false)
	return append(warnings, w.own.TidyAfter(recorder)...)
}

// beginResources comes before a surveyed command. It reports whether all that the command's text says it
// changes elsewhere has a way back.
func (watcher *Watcher) beginResources(c scanner.Command, m judgement.Assessed) (hasWayBack bool, warnings []string) {
	req := judgement.Request{
		Situation: judgement.Situation{Caller: m.Caller, At: m.At, Config: m.Config},
		Result:    m.Result,
	}
	watch, err := watcher.watchResources(c, req)
	// Only this process could look at what a push has changed, and it may be gone by then.
	if !m.Caller.TellsEnd {
		return false, append(instance.Unwritten(err), watch.close()...)
	}
	hasWayBack, failure := watch.saveWaysBack(req)
	watcher.resourceWatches.Store(c.ID, watch)
	return hasWayBack, instance.Unwritten(errors.Join(err, failure))
}

// endResources comes after some commands, which another process may have begun. The request has as much
// as is still known of them.
func (watcher *Watcher) endResources(ended []scanner.Command, req judgement.Request) (warnings []string) {
	for _, c := range ended {
		if watch, isOurs := watcher.resourceWatches.LoadAndDelete(c.ID); isOurs {
			warnings = append(warnings, watch.(*resourceWatch).end()...)
			continue
		}
		if !c.IsSurveyed || !watcher.Journal().Resources(c.Session).Exists() {
			continue
		}
		req.At = watcher.PlaceOf(string(c.Project))
		watch, err := watcher.watchResources(c, req)
		warnings = slices.Concat(warnings, instance.Unwritten(err), watch.end())
	}
	return warnings
}
