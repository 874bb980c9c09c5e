package ssh

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// session is one ssh process, whose far end has said that it is ready.
type session struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

// errNoGreeting says that the machine was reached, and the line did not start.
var errNoGreeting = errors.New("did not start")

// connect runs a line, which may be given its first input, and returns the rest of its greeting.
// If it fails, no job has begun. Stderr may be nil.
func (m *machine) connect(line, first string, stderr *os.File) (s *session, rest string, err error) {
	s = &session{cmd: exec.Command(m.ssh, m.args(line)...)}
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.cmd.WaitDelay = 100 * time.Millisecond
	s.cmd.Stderr = &s.stderr
	if stderr != nil {
		s.cmd.Stderr = stderr
	}
	if s.in, err = s.cmd.StdinPipe(); err != nil {
		return nil, "", err
	}
	out, err := s.cmd.StdoutPipe()
	if err = errors.Join(err, s.cmd.Start()); err != nil {
		return nil, "", err
	}
	s.out = bufio.NewReader(out)
	_, err = io.WriteString(s.in, first)
	for err == nil {
		rest, err = s.out.ReadString('\n')
		if before, isGreeting := strings.CutSuffix(rest, greeting); isGreeting {
			return s, before, nil
		}
	}
	if s.end() == ownFailure {
		return nil, "", m.unreachable(s.stderr.String())
	}
	return nil, "", fmt.Errorf("the command %w on %s: %s", errNoGreeting, m.Reach.Machine, lastLines(s.stderr.String()))
}

// end waits for ssh, and returns its status.
func (s *session) end() int {
	_ = s.in.Close() // It may be closed already.
	status, err := sandbox.ExitStatus(s.cmd)
	if err != nil {
		return ownFailure
	}
	return status
}

func (m *machine) lost() error {
	return sandbox.Interrupted{Cause: fmt.Errorf("the connection to %s was lost", m.Reach.Machine)}
}
