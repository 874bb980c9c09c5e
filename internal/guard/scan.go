package guard

import (
	"cmp"
	"context"
	"errors"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// firstScan is the scan of a session's project as the session begins.
type firstScan struct {
	// done is closed once warnings has been set.
	done     chan struct{}
	warnings []string
	cancel   func()
}

// BeginScan saves the project of the guard's own session in the background, unless that has been done.
// It must be called before the guard is used concurrently.
func (g *Guard) BeginScan(at project.Place) {
	settings := g.Config(at).Checkpoints
	session := g.Session.ID()
	if at.Project == "" || !settings.Enabled || checkpoint.In(g.Store()).HasScan(session) {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	scan := &firstScan{done: make(chan struct{}), cancel: cancel}
	g.scan = scan
	go func() {
		defer close(scan.done)
		scan.warnings = g.scanProject(ctx, session, at.Project, settings)
	}()
}

// IsScanning reports whether [Guard.AwaitScan] would wait.
func (g *Guard) IsScanning() bool {
	if g.scan == nil {
		return false
	}
	select {
	case <-g.scan.done:
		return false
	default:
		return true
	}
}

// AwaitScan returns once the session may ask something of another process.
func (g *Guard) AwaitScan() {
	if g.scan != nil {
		<-g.scan.done
	}
}

func (g *Guard) scanProject(ctx context.Context, session, root string, settings config.Checkpoints) (warnings []string) {
	checkpoints := checkpoint.In(g.StoreFor(settings))
	if checkpoints.HasScan(session) {
		return nil
	}
	pruneDue, err := checkpoints.ScanProject(ctx, session, root)
	switch {
	case ctx.Err() != nil, durable.IsUnwritable(err):
		// The first can have asked nothing of anyone, and the second is said when the journal fails too.
	case err != nil:
		recorder := g.Journal().Record(session, journal.Header{Agent: string(g.Platform), Project: files.Path(root)})
		err = recorder.NoteRemark("the project was not scanned, so what something else changed there is not known: " + err.Error())
		_, failure := recorder.Close(false)
		return unwritten(cmp.Or(err, failure))
	case pruneDue:
		return g.prune()
	}
	return nil
}

// endScan lets the first scan finish. At a session's end it looks for what something else has changed.
func (g *Guard) endScan(r *journal.Recorder, endsSession bool) (warnings []string) {
	if g.scan == nil {
		return nil
	}
	if endsSession {
		g.scan.cancel()
	}
	g.AwaitScan()
	if !endsSession || r == nil {
		return g.scan.warnings
	}
	err := checkpoint.In(g.Store()).EndScan(r.ID(), r.IsOwnWork())
	// The review says so.
	if errors.Is(err, checkpoint.ErrScanIsGone) {
		err = nil
	}
	return append(g.scan.warnings, unwritten(err)...)
}
