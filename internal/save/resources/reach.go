package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/databases"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Reach is a process of the guard's own session that is about to ask something of another one on this machine.
type Reach struct {
	// Command is empty for the agent's own, which waits only for what has begun.
	Command string
	PID     int
	// Port is the one that it connects to, and Socket its path instead.
	// With neither, it goes through a container's engine.
	Port   int
	Socket string
	IsIPv6 bool
	// From names the process's own socket.
	From string
}

// reaching is what the gate has told the guard of that. Its lock is held while databases are saved, so a
// connection waits for that.
type reaching struct {
	sync.Mutex
	// at is the session's place. It is nil if its databases are not watched.
	at *project.Place
	// commands has those that have reached out and have not ended, with the resources that each is known to go to.
	commands map[string]map[resource.Ref]bool
	// processes are those whose environment has been searched.
	processes map[int]bool
	// hasNews says that a client has named a database that has not been looked at.
	hasNews atomic.Bool
	// hasReached says that some command has.
	hasReached atomic.Bool
	// last is what came of the latest look.
	last resource.Outcome
	// proven has the version of each one whose rows have been found to be restorable.
	proven map[resource.Ref]string
	// isHarmless has the connections that were found to need no question, so that the next of a command costs nothing.
	isHarmless map[Reach]bool
	// connecting has the latest connection of each process.
	connecting map[int]Reach
	// giveUp stops the saving that began with the session, and wasGivenUp says that it was still going on.
	giveUp     func()
	wasGivenUp bool
}

// WatchDatabases has the session's databases saved. With now, that begins at once in the background, and otherwise
// when a command first reaches out. It must be called before the guard is used concurrently.
func (watch *Watch) WatchDatabases(at project.Place, now bool) {
	if !watch.Config(at).Checkpoints.Enabled {
		return
	}
	r := &watch.reaching
	r.at, r.commands, r.processes = &at, map[string]map[resource.Ref]bool{}, map[int]bool{}
	r.proven, r.connecting = map[resource.Ref]string{}, map[int]Reach{}
	r.isHarmless = map[Reach]bool{}
	if !now {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.giveUp = cancel
	r.Lock()
	go func() {
		defer r.Unlock()
		watch.searchProject()
		// A failure to write is said when a command meets it.
		_ = watch.look(ctx, func(w resource.Watcher, all []resource.Resource) (resource.Outcome, error) {
			return w.Before(ctx, all, resource.Actor{})
		})
		r.wasGivenUp = ctx.Err() != nil
	}()
}

func (watch *Watch) searchProject() {
	found := watch.FindDatabases(*watch.reaching.at, os.Environ()).Addresses
	watch.databases.mu.Lock()
	defer watch.databases.mu.Unlock()
	watch.databases.found = found
}

// look calls a watcher with all the databases that are to be saved.
func (watch *Watch) look(ctx context.Context, call looking) error {
	r := &watch.reaching
	known := watch.databases.all()
	if len(known) == 0 {
		return nil
	}
	c := watch.Config(*r.at)
	if err := watch.Recorder(*r.at).Begin(); err != nil {
		return err
	}
	done, err := watch.lookAt(ctx, watch.watcher(watch.Session.ID(), c), known, c, call)
	if r.last = done.Outcome; done.PruneDue {
		for _, warning := range watch.PruneStore() {
			err = errors.Join(err, errors.New(warning))
		}
	}
	return err
}

// NoteClient is told of a database's client that is about to be executed. Some hide their arguments afterwards.
func (watch *Watch) NoteClient(argv, env []string) {
	if a, isKnown := databases.OfClient(argv, env); isKnown && watch.databases.addNamed(a) {
		watch.reaching.hasNews.Store(true)
	}
}

// ExpectClient counts one connection as the session's own, for a client in the text of a command that no gate watches.
// It must be called after [Watch.BeforeReaching].
func (watch *Watch) ExpectClient(argv, env []string) {
	if a, isKnown := databases.OfClient(argv, env); isKnown {
		watch.databases.client.NoteConnection(a.Server())
	}
}

// NoteClientsIn is NoteClient for those that a command starts in containers.
func (watch *Watch) NoteClientsIn(req judgement.Request) {
	for _, f := range slices.Concat(req.Result.Findings, req.Result.Routine) {
		if f.Server == nil || f.Server.Container == "" {
			continue
		}
		a, isKnown := watch.addressOfClient(f.Argv, f.Server, req.At, req.Caller.Env)
		if isKnown && watch.databases.addNamed(a) {
			watch.reaching.hasNews.Store(true)
		}
	}
}

// BeforeReaching returns once the project has been scanned, and each database has been saved as it is now.
func (watch *Watch) BeforeReaching(reach Reach) error {
	watch.AwaitScan()
	r := &watch.reaching
	if r.at == nil {
		return nil
	}
	if reach.Command != "" {
		r.hasReached.Store(true)
	}
	r.Lock()
	defer r.Unlock()
	if reach.Command == "" {
		return nil
	}
	defer watch.countConnection(reach)
	goneTo, hasReached := r.commands[reach.Command]
	if !hasReached {
		goneTo = map[resource.Ref]bool{}
		r.commands[reach.Command] = goneTo
		watch.searchProject()
	}
	isNews := r.hasNews.Swap(false) || !hasReached
	if !r.processes[reach.PID] {
		r.processes[reach.PID] = true
		isNews = watch.databases.addNamed(databases.InEnvironment(procstat.List(reach.PID, "environ"))...) || isNews
	}
	isNews = watch.databases.addNamed(watch.guessAt(reach)...) || isNews
	actor := resource.Actor{Command: reach.Command, PID: reach.PID}
	for _, a := range watch.databases.all() {
		if ref := refOf(a); reach.goesTo(a) {
			actor.GoesTo = append(actor.GoesTo, ref)
			// The command may have started the server meanwhile.
			isNews = isNews || r.last.Unsaved[ref] != nil && (!goneTo[ref] || mayPass(r.last.Unsaved[ref]))
			goneTo[ref] = true
		}
	}
	if !isNews {
		return nil
	}
	return watch.look(context.Background(), func(
		w resource.Watcher, all []resource.Resource,
	) (resource.Outcome, error) {
		return w.Before(context.Background(), all, actor)
	})
}

// mayPass reports the failure of a server that is starting.
func mayPass(err error) bool {
	return wild.OneOf(
		strings.ToLower(err.Error()), "*refused*", "*starting*", "*no such file*", "*closed*", "*reset*", "*eof*",
		"*loading*", "*invalid connection*", "*bad connection*", "*is not running*")
}

// countConnection has one noted as the session's own, with each server that it may go to.
func (watch *Watch) countConnection(reach Reach) {
	r := &watch.reaching
	last := r.connecting[reach.PID]
	r.connecting[reach.PID] = reach
	// Some clients call again to learn how it went. One that is given localhost tries IPv4 once IPv6 has been refused.
	if reach.From != "" && reach.From == last.From || last.IsIPv6 && !reach.IsIPv6 && last.Port == reach.Port {
		return
	}
	isCounted := map[string]bool{}
	for _, a := range watch.databases.all() {
		if reach.goesTo(a) && !isCounted[a.Server()] {
			isCounted[a.Server()] = true
			watch.databases.client.NoteConnection(a.Server())
		}
	}
}

// target returns what all of a command's connections to one place have in common.
func (reach Reach) target() Reach {
	return Reach{Command: reach.Command, Port: reach.Port, Socket: reach.Socket}
}

func (reach Reach) goesTo(a database.Address) bool {
	switch {
	case reach.Socket != "":
		isUsualMySQL := a.Kind == database.MySQL &&
			a.IsBeside(database.Address{Kind: a.Kind, Host: reach.Socket}.Completed())
		return a.Host == reach.Socket || isUsualMySQL ||
			a.IsLoopback() && strings.HasSuffix(reach.Socket, fmt.Sprint("/.s.PGSQL.", a.Port))
	case reach.Port != 0:
		return reach.Port == cmp.Or(a.PublishedPort, a.Port) && a.IsLoopback()
	}
	return a.Container != ""
}

// AfterCommand saves what a command that has ended did to the databases, if it reached out at all.
func (watch *Watch) AfterCommand(command string) error {
	r := &watch.reaching
	if r.at == nil {
		return nil
	}
	r.Lock()
	defer r.Unlock()
	if r.commands[command] == nil {
		return nil
	}
	delete(r.commands, command)
	clear(r.processes)
	clear(r.connecting)
	clear(r.isHarmless)
	return watch.look(context.Background(), func(
		w resource.Watcher, all []resource.Resource,
	) (resource.Outcome, error) {
		return w.After(context.Background(), all, command)
	})
}

// LookLast saves the databases as they are left, and returns warnings. A first saving that no command has
// waited for is given up.
func (watch *Watch) LookLast(endsSession bool) (warnings []string) {
	r := &watch.reaching
	if r.at == nil {
		return nil
	}
	if r.giveUp != nil && !r.hasReached.Load() {
		r.giveUp()
	}
	r.Lock()
	defer r.Unlock()
	defer watch.databases.client.Close()
	if len(r.commands) == 0 && (r.wasGivenUp || !endsSession) {
		return nil
	}
	return instance.Unwritten(watch.look(context.Background(), func(
		w resource.Watcher, all []resource.Resource,
	) (resource.Outcome, error) {
		return w.After(context.Background(), all, "")
	}))
}
