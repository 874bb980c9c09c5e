package interceptor

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/ask/mailbox"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
)

// attendance keeps a run in touch with the channels: they can list it and stop it, and get
// its summary. A nil one does nothing.
type attendance struct {
	channels approve.Channels
	began    time.Time
	leave    func() error
	cancel   context.CancelFunc
}

// stopGrace is how long a program has to end by itself, once it has been told to stop.
const stopGrace = 10 * time.Second

// attend returns nil if no channel is set, or none can be used.
func (e *entry) attend(child *launch.Child) *attendance {
	if len(e.Config.Via) == 0 {
		return nil
	}
	a := &attendance{began: time.Now()}
	var err error
	a.channels, err = e.guard.Channels(e.Config, e.At, string(e.guard.Platform), e.guard.Session.ID())
	if err == nil {
		a.leave, err = a.channels.Box.Announce(mailbox.Run{Origin: a.channels.Origin, Began: a.began})
	}
	if err != nil {
		voice.Warn("questions will not reach your phone: " + err.Error())
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	a.cancel = cancel
	go a.watch(ctx, child)
	return a
}

func (a *attendance) watch(ctx context.Context, child *launch.Child) {
	for tick := time.Tick(time.Second); a.stoppedBy() == ""; {
		_ = a.channels.StartRelay() // A failure is told with the question that it keeps from a person.
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
	child.Send(syscall.SIGTERM)
	select {
	case <-ctx.Done():
	case <-time.After(stopGrace):
		child.Send(syscall.SIGKILL)
	}
}

func (a *attendance) stoppedBy() string { return a.channels.Box.StoppedBy(a.channels.Origin.Session) }

// end sends the run's summary.
func (a *attendance) end(status int, summary string) {
	if a == nil {
		return
	}
	a.cancel()
	how := fmt.Sprintf("it ran for %v, and exited %d", time.Since(a.began).Round(time.Second), status)
	if who := a.stoppedBy(); who != "" {
		how += "; " + who + " stopped it"
		voice.Warn("this run was stopped by " + who)
	}
	c := a.channels
	note := mailbox.Letter{
		Origin:  c.Origin,
		Expires: time.Now().Add(c.Lasts),
		Title:   "A run has ended",
		Note:    how + "\n" + summary,
	}
	_, err := c.Box.Post("", note)
	if err = errors.Join(err, a.leave(), c.StartRelay()); err != nil {
		voice.Warn("the summary was not sent: " + err.Error())
	}
}
