package resource

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// Watcher saves resources for a session, and finds out which command changes them.
type Watcher struct {
	Log
	// MaxBytes is the size of the largest dump.
	MaxBytes int64
	// AlwaysLooks says that even a save that has failed slowly is tried again at once.
	AlwaysLooks bool
}

// Actor is a command, and the process of it that is about to reach a resource.
type Actor struct {
	Command string
	PID     int
	// GoesTo are those that it is known to reach. It may reach any other through some server.
	GoesTo []Ref
}

// Outcome is what came of a look at some resources.
type Outcome struct {
	// Unsaved says of each one that is not saved as it is now, why not.
	Unsaved map[Ref]error
	// Saved has the version of each one that is.
	Saved map[Ref]*Version
	// Marks has what the probe said of each of those.
	Marks map[Ref]string
	// PruneDue says that versions have given way, whose space is yet to be freed.
	PruneDue bool
}

// Before saves some resources as they are, and notes that a command may write to them from now on. The
// actor may be the zero value. Of several ways to one resource, the first that works is used.
func (w Watcher) Before(ctx context.Context, resources []Resource, a Actor) (Outcome, error) {
	return w.each(resources, func(h *history, ways []Resource) error {
		err := w.look(ctx, h, ways, h.culprit(""))
		if a.Command == "" {
			return err
		}
		begin := entry{Op: opBegin, Command: a.Command, PID: a.PID, Watcher: os.Getpid()}
		if h.unsaved != nil && slices.Contains(a.GoesTo, h.Ref) {
			begin.Reason = h.unsaved.Reason
		}
		return errors.Join(err, w.write(h, begin))
	})
}

// After saves what has become of some resources, once a command that reached them has ended. With "" for the
// command, it is the session that has.
func (w Watcher) After(ctx context.Context, resources []Resource, command string) (Outcome, error) {
	return w.each(resources, func(h *history, ways []Resource) error {
		// What was never saved has been tried just before the command.
		if h.latest() == nil && h.unsaved != nil {
			return nil
		}
		return w.look(ctx, h, ways, h.culprit(command))
	})
}

// each calls f for each resource at once, while no other process of the session does.
func (w Watcher) each(resources []Resource, f func(*history, []Resource) error) (done Outcome, err error) {
	done = Outcome{Unsaved: map[Ref]error{}, Saved: map[Ref]*Version{}, Marks: map[Ref]string{}}
	if len(resources) == 0 {
		return done, nil
	}
	unlock, err := durable.Lock(filepath.Join(w.dir, lockName), durable.Exclusive)
	if err != nil {
		return done, err
	}
	defer unlock()
	all, _, err := w.read()
	if err != nil {
		return done, err
	}
	ways := map[Ref][]Resource{}
	for _, r := range resources {
		ways[r.Describe().Ref] = append(ways[r.Describe().Ref], r)
	}
	var mu sync.Mutex
	var looking sync.WaitGroup
	for ref := range ways {
		looking.Go(func() {
			h := historyOf(all, ways[ref][0].Describe())
			failure := f(h, ways[ref])
			hasThinned, thinErr := w.thin(h)
			mu.Lock()
			defer mu.Unlock()
			err, done.PruneDue = errors.Join(err, failure, thinErr), done.PruneDue || hasThinned
			if h.unsaved != nil {
				done.Unsaved[ref] = &Fixable{errors.New(h.unsaved.Reason), h.unsaved.Fix}
			} else if h.latest() == nil {
				done.Unsaved[ref] = errors.New("its saving was stopped")
			} else {
				done.Saved[ref], done.Marks[ref] = h.latest().Version, h.mark
			}
		})
	}
	looking.Wait()
	return done, err
}

// culprit returns whose doing a change would be: the command that has reached the resource since the last look,
// or else one that has just ended, or else one whose process reached it earlier and still runs.
func (h *history) culprit(ended string) string {
	if h.open != nil {
		return h.open.Command
	}
	for _, begin := range slices.Backward(h.begins) {
		if begin.Command == ended || isRunning(begin.PID) {
			return begin.Command
		}
	}
	return ""
}

func isRunning(pid int) bool { return pid > 0 && unix.Kill(pid, 0) == nil }

// A failure that has held a command up is not tried again for so many times as long.
const (
	slowFailure = 500 * time.Millisecond
	retryFactor = 100
)

// look saves a resource if it has changed. It returns only an error of the log's.
func (w Watcher) look(ctx context.Context, h *history, ways []Resource, culprit string) error {
	if !w.AlwaysLooks && h.unsaved != nil && time.Now().UnixNano() < h.unsaved.RetryAt {
		return nil
	}
	began := time.Now()
	var failure error
	for _, r := range ways {
		err := w.saveIfChanged(ctx, h, r, culprit)
		if err == nil || ctx.Err() != nil {
			return nil
		}
		failure = cmp.Or(failure, err)
	}
	e := entry{Op: opUnsaved, Description: ways[0].Describe(), Command: culprit, Reason: failure.Error()}
	e.Fix = FixFor(failure)
	if took := time.Since(began); took > slowFailure {
		e.RetryAt = time.Now().Add(retryFactor * took).UnixNano()
	}
	if h.unsaved != nil && h.unsaved.Reason == e.Reason && h.unsaved.Command == culprit && e.RetryAt == 0 {
		return nil
	}
	return w.write(h, e)
}

func (w Watcher) saveIfChanged(ctx context.Context, h *history, r Resource, culprit string) error {
	ctx, cancel := context.WithTimeout(ctx, w.store.Budget)
	defer cancel()
	err := w.saveOnce(ctx, h, r, culprit)
	room := min(w.MaxBytes, w.store.MaxBytes) / 4
	mayMakeRoom := !r.Describe().IsBystander && w.store.MakeRoom != nil
	if errors.Is(err, gitobj.ErrLimit) && mayMakeRoom && w.store.MakeRoom(room) == nil {
		err = w.saveOnce(ctx, h, r, culprit)
	}
	return explainTimeout(ctx, err)
}

func (w Watcher) saveOnce(ctx context.Context, h *history, r Resource, culprit string) error {
	e := entry{Description: r.Describe(), Command: culprit}
	d, isDatabase := r.(Database)
	if !isDatabase {
		_, err := w.saveWhole(ctx, h, r.(Whole), e, w.MaxBytes)
		return err
	}
	status, err := d.Probe(ctx)
	switch {
	case err != nil:
		return err
	case status.Mark == "" || status.Mark != h.mark:
		e.Mark, e.Witness = status.Mark, status.Witness
		return w.saveDatabase(ctx, h, d, e)
	case h.open == nil && h.unsaved == nil && status.Witness == h.witness:
		return nil
	}
	return w.write(h, entry{Op: opSame, Mark: status.Mark, Witness: status.Witness})
}

func explainTimeout(ctx context.Context, err error) error {
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &Fixable{
			errors.New("saving it takes longer than checkpoints.time_budget"), "raise checkpoints.time_budget",
		}
	}
	return err
}

// Try returns the summary of a resource, or why it could not be saved. It stores nothing.
func (w Watcher) Try(ctx context.Context, r Resource) (Summary, error) {
	ctx, cancel := context.WithTimeout(ctx, w.store.Budget)
	defer cancel()
	d, isDatabase := r.(Database)
	if !isDatabase {
		s, err := dump(ctx, r.(Whole), io.Discard, w.MaxBytes)
		return s, explainTimeout(ctx, err)
	}
	if _, err := d.Probe(ctx); err != nil {
		return Summary{}, explainTimeout(ctx, err)
	}
	reading, err := d.Read(ctx, Reading{MaxBytes: w.MaxBytes})
	return reading.Summary, explainTimeout(ctx, err)
}

// longestLookDelay is how long a watcher may take to begin its look, once a command has ended.
const longestLookDelay = 3 * time.Second

// isLookDue reports whether a client has ended since its resource was last looked at, by a watcher that is still there.
func (l Log) isLookDue() bool {
	all, _, _ := l.read() // A log that cannot be read is reported by whoever needs its content.
	for _, h := range all {
		if h.open != nil && h.latest() != nil && !isRunning(h.open.PID) && isRunning(h.open.Watcher) {
			return true
		}
	}
	return false
}

// AwaitLook returns once no process of the session is saving a resource, or is about to.
func (l Log) AwaitLook() error {
	path := filepath.Join(l.dir, lockName)
	// The client's command may go on for long, so this wait has an end.
	for began := time.Now(); !durable.IsLocked(path) && l.isLookDue() && time.Since(began) < longestLookDelay; {
		time.Sleep(20 * time.Millisecond)
	}
	if !durable.IsLocked(path) {
		return nil
	}
	unlock, err := durable.Lock(path, durable.Shared)
	if err == nil {
		unlock()
	}
	return err
}
