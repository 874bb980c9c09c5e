package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// screen is a shell on a pseudo-terminal, at its prompt.
type screen struct {
	cmd    *exec.Cmd
	master *os.File
	buf    []byte
	// unread is what came after the last text that was waited for.
	unread []byte
}

const prompt = "ready> "

func (l *lab) open(argv ...string) (s *screen, err error) {
	s = &screen{cmd: l.command(argv...), buf: make([]byte, 64<<10)}
	if s.master, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 40, Cols: 160}); err != nil {
		return nil, err
	}
	return s, s.await(prompt)
}

func (s *screen) close() {
	if s != nil {
		_, _ = s.master.WriteString("exit\r")
		_ = s.await("\x00the end")
		_, _ = s.cmd.Wait(), s.master.Close()
	}
}

func (s *screen) await(text string) error {
	stuck := time.AfterFunc(time.Minute, func() { _ = s.cmd.Process.Signal(syscall.SIGKILL) })
	defer stuck.Stop()
	for {
		if _, after, found := bytes.Cut(s.unread, []byte(text)); found {
			s.unread = bytes.Clone(after)
			return nil
		}
		n, err := s.master.Read(s.buf)
		if err != nil {
			return fmt.Errorf("%s never showed %q: %w", s.cmd.Args[0], text, err)
		}
		s.unread = append(s.unread[:copy(s.unread, s.unread[max(0, len(s.unread)-len(text)):])], s.buf[:n]...)
	}
}

// entering types a line, and times it from Enter until it has printed a last word.
func (s *screen) entering(line string) trial {
	return func() (time.Duration, error) {
		if _, err := s.master.WriteString(line + "echo fini''shed"); err != nil {
			return 0, err
		}
		time.Sleep(20 * time.Millisecond) // The editor draws the line.
		began := time.Now()
		if _, err := s.master.WriteString("\r"); err != nil {
			return 0, err
		}
		if err := s.await("finished\r"); err != nil {
			return 0, err
		}
		return time.Since(began), s.await(prompt)
	}
}
