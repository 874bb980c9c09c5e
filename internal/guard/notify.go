package guard

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// notice is what the user's notify command is told.
type notice struct {
	event, request, command, dir, reason string
	rule                                 classify.RuleID
}

// notify tells of a command that is asked about or blocked, if the user has a notify command.
func notify(m assessed, first policy.Finding, event, requestID string) (warnings []string) {
	if m.Config.NotifyCommand == "" {
		return nil
	}
	n := notice{event: event, request: requestID, command: audit.Text(m.shown.text), dir: m.At.Dir, reason: first.Reason, rule: first.Rule}
	if err := n.send(m.Config.NotifyCommand); err != nil {
		return []string{err.Error()}
	}
	return nil
}

// send starts a notify command. The notice reaches that only through variables, so nothing in it is ever run.
func (n notice) send(notifier string) error {
	cmd := exec.Command("/bin/sh", "-c", notifier)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(os.Environ(),
		"HERMES_EVENT="+n.event,
		"HERMES_REQUEST_ID="+n.request,
		"HERMES_COMMAND="+display.Line(n.command, 400),
		"HERMES_DIR="+display.Line(n.dir, 400),
		"HERMES_RULE="+string(n.rule),
		"HERMES_REASON="+display.Line(n.reason, 400),
	)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("the notify command did not start: %w", err)
	}
	go func() { _ = cmd.Wait() }() // Nothing depends on how it ends.
	return nil
}
