package gate

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/save/resources"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
)

// saveBefore saves what an allowed push or the like is about to change. If that fails after a question has
// promised a way back, the person is asked again.
func (g *Gate) saveBefore(e *execEvent) unix.Errno {
	if !kinds.HasWayBack(e.argv) || g.Sandbox != nil {
		return 0
	}
	e.yield()
	from := processOf(e.thread)
	program := resources.Program{
		Command: g.timeline.commandOf(e.thread),
		Argv:    e.argv,
		Env:     e.Environ(),
		At:      e.situation.At,
	}
	saved, err := g.Guard.BeforeProgram(e.ctx, program)
	g.warnIfUnwritten(from.pid, err)
	if saved.After != nil {
		g.files().savedWhole.Store(from.pid, saved.Folders)
		g.timeline.whenEnded(from.pid, func() {
			g.files().savedWhole.Delete(from.pid)
			g.warnIfUnwritten(os.Getpid(), saved.After())
		})
	}
	text := display.Words(e.argv)
	line, _ := g.lineOf(from)
	breaksPromise := len(saved.Unsaved) > 0 && line.WasPromisedWayBack()
	if breaksPromise && !g.ask(e.stopped, judgement.Unsaved(text), text, saved.Unsaved...) {
		return unix.EPERM
	}
	return 0
}

// isSavedWhole reports a path in a folder whose content is saved as a resource, while the program that changes it runs.
func (r *fileRules) isSavedWhole(path string) (is bool) {
	r.savedWhole.Range(func(_, folders any) bool {
		is = slices.ContainsFunc(folders.([]string), func(dir string) bool { return paths.Within(path, dir) })
		return !is
	})
	return is
}
