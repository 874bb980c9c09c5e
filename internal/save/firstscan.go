package save

import (
	"cmp"
	"context"
	"errors"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/instance"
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
func (saver *Saver) BeginScan(at project.Place) {
	settings := saver.Config(at).Checkpoints
	session := saver.Session.ID()
	if at.Project == "" || !settings.Enabled || checkpoint.In(saver.Store()).HasScan(session) {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	scan := &firstScan{done: make(chan struct{}), cancel: cancel}
	saver.scan = scan
	go func() {
		defer close(scan.done)
		scan.warnings = saver.scanProject(ctx, session, at.Project, settings, checkpoint.InBackground)
	}()
}

// AwaitScan returns once the session may ask something of another process.
func (saver *Saver) AwaitScan() {
	if saver.scan != nil {
		<-saver.scan.done
	}
}

func (saver *Saver) scanProject(
	ctx context.Context, session, root string, settings config.Checkpoints, pace checkpoint.Pace,
) (warnings []string) {
	checkpoints := checkpoint.In(saver.StoreFor(settings))
	if checkpoints.HasScan(session) {
		return nil
	}
	pruneDue, err := checkpoints.ScanProject(ctx, session, root, pace)
	switch {
	case ctx.Err() != nil, durable.IsUnwritable(err):
		// The first can have asked nothing of anyone, and the second is said when the journal fails too.
	case err != nil:
		recorder := saver.Journal().Record(session,
			journal.Header{Agent: string(saver.Platform), Project: files.Path(root)})
		err = recorder.NoteRemark("the project was not scanned, " +
			"so what something else changed there is not known: " + err.Error())
		_, failure := recorder.Close(false)
		return instance.Unwritten(cmp.Or(err, failure))
	case pruneDue:
		return saver.PruneStore()
	}
	return nil
}

// EndScan lets the first scan finish. At a session's end it looks for what something else has changed.
func (saver *Saver) EndScan(r *journal.Recorder, endsSession bool) (warnings []string) {
	if saver.scan == nil {
		return nil
	}
	if endsSession {
		saver.scan.cancel()
	}
	saver.AwaitScan()
	if !endsSession || r == nil {
		return saver.scan.warnings
	}
	err := checkpoint.In(saver.Store()).EndScan(r.ID(), r.IsOwnWork())
	// The review says so.
	if errors.Is(err, checkpoint.ErrScanIsGone) {
		err = nil
	}
	return append(saver.scan.warnings, instance.Unwritten(err)...)
}
