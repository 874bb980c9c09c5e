package notify

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// Notice is what the user's notify command is told.
type Notice struct {
	Event, Request, Command, Dir, Reason string
	Rule                                 classify.RuleID
}

// Send starts a notify command. The notice reaches that only through variables, so nothing in it is ever run.
func (n Notice) Send(notifier string) error {
	cmd := exec.Command("/bin/sh", "-c", notifier)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(os.Environ(),
		"HERMES_EVENT="+n.Event,
		"HERMES_REQUEST_ID="+n.Request,
		"HERMES_COMMAND="+display.Line(n.Command, 400),
		"HERMES_DIR="+display.Line(n.Dir, 400),
		"HERMES_RULE="+string(n.Rule),
		"HERMES_REASON="+display.Line(n.Reason, 400),
	)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("the notify command did not start: %w", err)
	}
	go func() { _ = cmd.Wait() }() // Nothing depends on how it ends.
	return nil
}
