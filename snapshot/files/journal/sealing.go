package journal

import (
	"errors"
	"hash/maphash"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// To seal a path is to record how the session left it, so that a later change is known to
// be someone else's. The gate sees neither write nor close, so a goroutine looks at each
// path soon after its call, and again until no process has the file open for writing.

const (
	// firstLook and slowestLook bound the time between two looks.
	firstLook   = 8 * time.Millisecond
	slowestLook = 2 * time.Second
	// callGrace is how long a call that shows no effect may still be on its way.
	callGrace = time.Second
	// blindGrace is how long a file must stay the same where writers cannot be seen.
	blindGrace = 30 * time.Second
)

type sealing struct {
	open map[string]*unsealed
	// calls counts them, and latest has each thread's last one.
	calls  int
	latest map[int]lastCall
	// wake is nil while there is no goroutine, and done is closed when that has ended.
	wake, done chan struct{}
	// next is when that will look again, or zero while it waits for something to look at.
	next time.Time
	// failure is the first error of its.
	failure error
}

type lastCall struct {
	number int
	// recorded is when its last path was. Only then can it go on.
	recorded time.Time
}

// unsealed is the latest call on a path. Only its due changes.
type unsealed struct {
	atCall         disk.Info
	since, due     time.Time
	thread, number int
	// contested says that an earlier call of another thread may be on its way too.
	contested bool
	// lasting is as in [Actor].
	lasting bool
}

// begin notes that a thread makes a call, and so that its earlier ones are over.
func (s *sealing) begin(a Actor) {
	s.calls++
	s.latest[a.Thread] = lastCall{number: s.calls}
}

// watch has a path sealed after the call that is about to change it.
func (r *Recorder) watch(p Place, a Actor) {
	s := &r.sealing
	now := time.Now()
	// Other threads' calls may have begun since this one did, while it waited for a copy.
	number := s.latest[a.Thread].number
	call := &unsealed{
		atCall:  p.Info,
		since:   now,
		due:     now.Add(firstLook),
		thread:  a.Thread,
		number:  number,
		lasting: a.Lasting,
	}
	if earlier := s.open[p.Path]; earlier != nil {
		call.contested = earlier.contested ||
			earlier.thread != a.Thread && s.latest[earlier.thread].number == earlier.number && isAlive(earlier.thread)
	}
	s.open[p.Path] = call
	s.latest[a.Thread] = lastCall{number, now}
	if r.isUndo {
		return
	}
	if s.wake == nil {
		s.wake = make(chan struct{}, 1)
		s.done = make(chan struct{})
		go r.sealInBackground(s.wake, s.done)
	}
	if s.next.IsZero() || s.next.After(call.due) {
		s.rouse(call.due)
	}
}

func isAlive(thread int) bool { return thread != 0 && !errors.Is(unix.Kill(thread, 0), unix.ESRCH) }

func (s *sealing) rouse(at time.Time) {
	s.next = at
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// hasten has every path looked at now, since a command has ended.
func (s *sealing) hasten() {
	now := time.Now()
	for _, call := range s.open {
		call.due = now
	}
	if len(s.open) > 0 {
		s.rouse(now)
	}
}

// stop ends the goroutine. The mutex is the recorder's, and must not be held.
func (s *sealing) stop(mu *sync.Mutex) {
	mu.Lock()
	wake, done := s.wake, s.done
	s.wake = nil
	s.next = time.Time{}
	for _, call := range s.open {
		call.due = time.Time{}
	}
	mu.Unlock()
	if wake != nil {
		close(wake)
		<-done
	}
}

func (r *Recorder) sealInBackground(wake <-chan struct{}, done chan<- struct{}) {
	defer close(done)
	s := &r.sealing
	var alarm <-chan time.Time
	for {
		var err error
		select {
		case _, open := <-wake:
			if !open {
				return
			}
		case now := <-alarm:
			err = r.sweep(now, false)
		}
		r.mu.Lock()
		if s.failure == nil {
			s.failure = err
		}
		alarm = nil
		if !s.next.IsZero() {
			alarm = time.After(time.Until(s.next))
		}
		r.mu.Unlock()
	}
}

// look is one look at a path.
type look struct {
	path  string
	call  *unsealed
	state files.State
	// isOver says that the thread has ended, has made another call, or has had time enough.
	isOver, isFinal bool
	// isBlind says that the path cannot be looked at.
	isBlind bool
	// isEdit says that its command found a file at the path.
	isEdit bool
	// kept is the copy of how that was left, if one was made.
	kept copied
}

// sweep seals the paths that are due and have come to rest, or with all, every one.
func (r *Recorder) sweep(now time.Time, all bool) error {
	s := &r.sealing
	var looks []look
	r.mu.Lock()
	if all {
		looks = make([]look, 0, len(s.open))
	}
	for path, call := range s.open {
		if all || !call.due.After(now) {
			last := s.latest[call.thread]
			isOver := last.number > call.number || now.Sub(last.recorded) > callGrace
			looks = append(looks, look{
				path:   path,
				call:   call,
				isOver: isOver,
				isEdit: r.seen[maphash.String(r.seed, path)].hadContent,
			})
		}
	}
	r.mu.Unlock()
	// That a call is over must be known before its folder is opened, which it may move.
	hasEnded := map[int]bool{0: false}
	for i, l := range looks {
		if _, known := hasEnded[l.call.thread]; !known {
			hasEnded[l.call.thread] = !isAlive(l.call.thread)
		}
		looks[i].isOver = l.isOver && !l.call.lasting || hasEnded[l.call.thread]
	}
	slices.SortFunc(looks, func(a, b look) int { return strings.Compare(a.path, b.path) })
	take := func(from, to int) {
		var folder disk.Cursor
		defer folder.Close()
		for i := from; i < to; i++ {
			looks[i].take(&folder, now, all)
		}
	}
	// While a session runs, the other processors are its own.
	if r.isUndo {
		parallel.Parts(len(looks), take)
	} else {
		take(0, len(looks))
	}
	err := errors.Join(r.keepEdits(looks), r.addSums())

	r.mu.Lock()
	defer r.mu.Unlock()
	records := make([]history.Entry, 0, len(looks))
	for _, l := range looks {
		switch {
		case s.open[l.path] != l.call:
			continue // There has been another call since.
		case !l.isFinal:
			l.call.due = now.Add(min(max(now.Sub(l.call.since)/4, firstLook), slowestLook))
			continue
		}
		delete(s.open, l.path)
		err = errors.Join(err, r.separate(l.call.atCall.Identity))
		if l.isBlind {
			continue
		}
		key := maphash.String(r.seed, l.path)
		if seen, isKnown := r.seen[key]; isKnown {
			seen.left = r.stampOf(l.state.Info)
			r.seen[key] = seen
		}
		records = append(records, history.Entry{
			Op: history.OpAfter, Time: time.Now().UnixNano(),
			Path: files.Path(l.path), State: l.state, Copy: l.kept.name, Sum: l.kept.sum,
		})
	}
	if len(s.open) == 0 {
		clear(s.latest)
	}
	s.next = time.Time{}
	for _, call := range s.open {
		if s.next.IsZero() || call.due.Before(s.next) {
			s.next = call.due
		}
	}
	if soonest := now.Add(firstLook); !s.next.IsZero() && s.next.Before(soonest) {
		s.next = soonest
	}
	if len(records) > 0 && r.changes != nil {
		return errors.Join(err, r.addRecords(records...))
	}
	if len(looks) > 0 && r.changes != nil {
		// The log's time says until when an unsealed file was known to be the session's.
		err = errors.Join(err, os.Chtimes(r.changes.File.Name(), now, now))
	}
	return err
}

func (l *look) take(folder *disk.Cursor, now time.Time, isLast bool) {
	if l.call.lasting && !isLast && !l.isOver {
		return
	}
	waited := now.Sub(l.call.since)
	var info disk.Info
	err := folder.With(l.path, func(e disk.Entry) (err error) {
		if info, err = e.Stat(); err != nil {
			return err
		}
		l.isFinal = isLast || l.hasHappened(info, waited)
		if !l.isFinal || isLast || info.Kind != disk.File {
			return nil
		}
		busy, leaseErr := e.IsBeingWritten()
		if info, err = e.Stat(); err != nil {
			return err
		}
		l.isFinal = !busy && (leaseErr == nil || now.Sub(time.Unix(0, info.Changed)) > blindGrace)
		return nil
	})
	if err != nil {
		info = disk.Info{}
		l.isBlind = !disk.IsAbsent(err)
		l.isFinal = isLast || l.hasHappened(info, waited)
	}
	if l.isFinal {
		l.state = files.StateOf(l.path, info)
	}
}

// hasHappened reports whether the call is over, given what is at its path now.
func (l *look) hasHappened(now disk.Info, waited time.Duration) bool {
	c := l.call
	switch {
	case c.contested && waited < callGrace:
		return false
	case l.isOver:
		return true
	}
	// Staging a hard link changes the first two before the call, and the kernel the third at any time.
	now.Changed = c.atCall.Changed
	now.Names = c.atCall.Names
	now.Used = c.atCall.Used
	if now == c.atCall {
		return false
	}
	// A call's first effect may show before it is over, as when open has made a file and
	// not yet opened it. A thread that sleeps has moved on.
	thread, _ := procstat.Read(c.thread)
	return thread.Sleeping
}
