// Package guard is the middle of every way in. [Guard.Decide] takes a command through
// all of it: gather the facts, let policy decide, ask, save and record.
//
// A way in describes its caller, gets a [Situation] for it, and then either holds a
// [Conversation] or builds each [Request] itself.
package guard

import (
	"cmp"
	"crypto/rand"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/ask"
	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/save"
	"github.com/hermes-sh/hermes-sh/internal/save/resources"
	"github.com/hermes-sh/hermes-sh/internal/save/unwatched"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Guard decides commands. It may be used concurrently.
type Guard struct {
	*instance.Instance
	*gather.Gatherer
	*ask.Asker
	*save.Saver
	*resources.Watch
	*unwatched.Watcher
	*record.Keeper
}

// New returns a guard with the settings of this process's environment. The console is
// nil when no one can be asked directly.
func New(flags cmdline.Flags, console approve.Console) *Guard {
	g := &Guard{Instance: instance.New(flags, console)}
	g.Gatherer = gather.New(g.Instance)
	g.Asker = ask.New(g.Instance)
	g.Keeper = record.NewKeeper(g.Gatherer)
	g.Saver = save.New(g.Keeper)
	g.Watch = resources.New(g.Saver)
	g.Watcher = unwatched.New(g.Watch)
	return g
}

// lineOf returns the line that a command starts, or the one that it goes on with.
func (g *Guard) lineOf(req judgement.Request, a judgement.Assessment) *judgement.Line {
	line := judgement.Line{Turn: req.Caller.Turn, Project: req.At.Project, Began: time.Now()}
	if req.Within != nil {
		line = *req.Within
	} else if g.SessionOf(req.Caller) != "" {
		line.ID = cmp.Or(req.Continues, journal.NewID())
	}
	line.Limits = a.Caller.Limits
	line.Approved = line.Approved.WithOwnWork(a.Command)
	line.IsPartlyUnread = line.IsPartlyUnread || a.IsPartlyUnread
	if line.Turn == "" && (g.Session != nil || req.Caller.Watched) {
		line.Turn = rand.Text()
	}
	return &line
}
