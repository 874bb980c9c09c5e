package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh/internal/demo"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
)

func playDemo(*invocation) error {
	if caller.UnderRun() || probe.Gated() {
		return errors.New("the demo needs a session of its own, " +
			"and this shell is in one already; start it from another terminal")
	}
	self, err := procstat.Executable()
	if err != nil {
		return err
	}
	// The demo's folder is removed after Ctrl-C too, and when the reader of a pipe has gone.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT,
		syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	return demo.Play(ctx, self, os.Stdout)
}
