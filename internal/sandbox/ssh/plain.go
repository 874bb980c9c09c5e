package ssh

import (
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// plain is a job on a machine without hermes-sh. It has no terminal there.
type plain struct {
	*machine
	session *session
	streams *sandbox.Attachment
	group   int
	killer  *sandbox.Watcher
}

// readsOneLine takes the job from stdin, where no other user can see it and no login shell reads it.
const readsOneLine = `exec sh -c 'IFS= read -r line && eval "$line"'`

// oneLine returns the job as a line of sh. It greets with its process group, which sshd has made.
func (m *machine) oneLine(j sandbox.Job) string {
	// This shell outlives the signals, so that the status says which one ended the job.
	line := fmt.Sprintf(
		`trap : HUP INT QUIT TERM USR1 USR2 PIPE; exec 9>&2; cd %s || exit; printf '\n%%s' $$; echo %s; exec 2>/dev/null; (exec env %s %s 2>&9 9>&-); exit`,
		sandbox.Quote(workdir(m.Spec)),
		strings.TrimSpace(greeting), sandbox.Quote(m.variables(j)...),
		sandbox.Quote(append([]string{j.Path}, j.Args[1:]...)...))
	return `n=$(printf '\nx'); n=${n%x}; ` + strings.ReplaceAll(line, "\n", `'"$n"'`) + "\n"
}

func (m *machine) startPlain(j sandbox.Job) (_ sandbox.Process, err error) {
	p := &plain{machine: m}
	var pid string
	if p.session, pid, err = m.connect(readsOneLine, m.oneLine(j), j.Stdio()[2]); err != nil {
		return nil, err
	}
	j.Terminal = false
	if p.group, err = strconv.Atoi(pid); err == nil && p.group <= 1 {
		err = fmt.Errorf("%s gave %d as the command's process", m.Reach.Machine, p.group)
	}
	if err == nil {
		p.killer, err = sandbox.Watch(append([]string{m.ssh}, p.signalling(syscall.SIGKILL)...)...)
	}
	if err == nil {
		p.streams, err = sandbox.Attach(j, m.Timeout, func() { p.Signal(syscall.SIGKILL) })
	}
	if err != nil {
		return nil, sandbox.Interrupted{Cause: errors.Join(err, p.session.cmd.Process.Kill())}
	}
	go p.streams.Feed(func(chunk []byte) bool {
		if len(chunk) == 0 {
			return p.session.in.Close() == nil
		}
		_, err := p.session.in.Write(chunk)
		return err == nil
	})
	return p, nil
}

func (p *plain) signalling(sig syscall.Signal) []string {
	return p.args(fmt.Sprintf("sh -c 'kill -s %s -- -%d'", sandbox.SignalName(sig), p.group), "-o", "BatchMode=yes")
}

// Signal fails only if the job or the connection has ended, which Wait reports.
func (p *plain) Signal(sig syscall.Signal) { _ = exec.Command(p.ssh, p.signalling(sig)...).Run() }

func (p *plain) Wait() (int, error) {
	for buf := make([]byte, 64<<10); ; {
		n, err := p.session.out.Read(buf)
		if !p.streams.Write(1, buf[:n]) {
			p.Signal(syscall.SIGPIPE)
		}
		if err != nil {
			break
		}
	}
	ended, err := sandbox.ExitStatus(p.session.cmd)
	status := p.streams.Close(ended)
	if err != nil || ended == ownFailure && exec.Command(p.ssh, p.args("", "-O", "check")...).Run() != nil {
		p.killer.Fire()
		return 0, p.lost()
	}
	p.killer.Cancel()
	return status, nil
}
