// Package session is the supervisor of an interactive shell or a run: its private folder,
// its program, and the socket at which every hermes-sh beneath it has its commands
// decided. [Join] is the other end of that socket.
package session

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/gate"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/accept"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/terminal"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Kind is whom a session governs.
type Kind uint8

// The kinds.
const (
	// OfPerson is an interactive shell.
	OfPerson Kind = iota
	// OfProgram is a run, or a command with an exec gate of its own.
	OfProgram
)

// Supervisor supervises one program.
type Supervisor struct {
	Guard *guard.Guard
	// Child is the program. Its Box is the sandbox that it is in, if any.
	Child *launch.Child
	// Dir is private, and holds the socket, the hooks and the links. The program knows
	// it as Inside.
	Dir, Inside string
	// Running is the line that the program, as a shell, is running.
	Running atomic.Pointer[judgement.Line]

	kind Kind
	at   project.Place
	// ending is known once the program has ended.
	ending   guard.Ending
	listener net.Listener
	gate     *gate.Gate
	// lent is a sandbox that only the program's shells use.
	lent *sandbox.Reach
}

// Open makes a session's folder and socket. The box is nil on the host.
func Open(g *guard.Guard, kind Kind, at project.Place, box *launch.Box) (*Supervisor, error) {
	s := &Supervisor{Guard: g, Child: launch.NewChild(box), kind: kind, at: at}
	listen := s.listenOnHost
	if box != nil {
		listen = s.listenForSandbox
	}
	if err := listen(); err != nil {
		s.Child.Close()
		return nil, err
	}
	return s, nil
}

// maxSocketDir keeps the socket's path within what the kernel accepts.
const maxSocketDir = 60

func (s *Supervisor) listenOnHost() (errs error) {
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), os.TempDir(), "/tmp", "/dev/shm"} {
		if parent == "" || len(parent) > maxSocketDir {
			continue
		}
		dir, err := os.MkdirTemp(parent, folderPrefix)
		if err != nil {
			errs = errors.Join(errs, err)
			continue
		}
		if s.listener, err = net.Listen("unix", dir+"/socket"); err == nil {
			s.Dir = dir
			s.Inside = dir
			return nil
		}
		errs = errors.Join(errs, err, os.Remove(dir))
	}
	return errs
}

// listenForSandbox puts the session's folder where its sandbox sees it.
func (s *Supervisor) listenForSandbox() (err error) {
	if s.Dir, s.Inside, err = s.Child.Box.Share(); err != nil {
		return err
	}
	// The folder's own path may be too long for a socket's.
	dir, err := os.Open(s.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/socket", dir.Fd())})
	if err == nil {
		listener.SetUnlinkOnClose(false)
		s.listener = listener
	}
	return err
}

// expose opens the session's files to an image's user, who need not be ours.
func (s *Supervisor) expose() error {
	if !s.Child.Box.HasImage() {
		return nil
	}
	return filepath.WalkDir(s.Dir, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || e.Type() == fs.ModeSymlink:
			return err
		case e.IsDir() || e.Type().IsRegular():
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o666)
	})
}

// Sandbox returns what the program can touch, or nil on the host.
func (s *Supervisor) Sandbox() *sandbox.Reach {
	if s.Child.Box == nil {
		return nil
	}
	return s.Child.Box.Reach
}

// OpenTerminal gives the program a pseudo-terminal, and has questions asked on the real one.
func (s *Supervisor) OpenTerminal() (err error) {
	if s.Child.Relay, err = terminal.Open(); err != nil {
		return err
	}
	s.Guard.Console = approve.Screen{Relay: s.Child.Relay}
	return nil
}

// Gating says whether a program is put behind the exec gate, and how it starts there.
type Gating struct {
	Wanted bool
	// RootPasses, First and Standby are as in [gate.Options].
	Standby    *gate.Standby
	RootPasses bool
	First      *judgement.Line
	// Program is the agent's name, under run.
	Program string
}

// Start starts the program, and serves its clients.
func (s *Supervisor) Start(cmd *exec.Cmd, gating Gating) (err error) {
	cmd.Env = environ.With(cmd.Env, caller.SessionVar+"="+s.Inside+"/socket",
		caller.SessionIDVar+"="+s.Guard.Session.ID())
	if s.kind == OfProgram {
		cmd.Env = environ.With(cmd.Env, caller.RunVar+"=1")
	}
	if err := s.expose(); err != nil {
		return err
	}
	// No gate sees into a container, and a process can be behind only one.
	isGated := gating.Wanted && !probe.Gated()
	needsMonitor := isGated || gating.Program != "" && s.Child.Relay != nil
	if !needsMonitor || s.Child.Box.HasImage() {
		err = s.Child.Start(cmd)
	} else {
		s.gate, err = gate.Start(s.Child, cmd, gate.Options{
			Guard:        s.Guard,
			At:           s.at,
			Off:          !isGated,
			Program:      gating.Program,
			Sandbox:      s.Sandbox(),
			CommandsOnly: s.lent != nil,
			RootPasses:   gating.RootPasses,
			First:        gating.First,
			Standby:      gating.Standby,
			Running:      s.Running.Load,
		})
		if err == nil && isGated && s.gate == nil && gating.First != nil {
			const gap = "a command's gate did not start, so only what its text names was saved"
			if s.Recorder().NoteGap(gap) != nil {
				voice.Warn(gap)
			}
		}
	}
	if err == nil {
		go func() { warnIfFailed(accept.Each(s.listener, accept.Patience, s.converse)) }()
	}
	return err
}

// Watches reports whether the journal gets the system calls of the program.
func (s *Supervisor) Watches() bool { return s.gate != nil && s.Guard.Config(s.at).Checkpoints.Enabled }

// Recorder returns the session's.
func (s *Supervisor) Recorder() *journal.Recorder { return s.Guard.Recorder(s.at) }

// Wait is [launch.Child.Wait]. EndsSession is false when the agent may send more.
func (s *Supervisor) Wait(translate func(syscall.Signal) syscall.Signal, endsSession bool) syscall.WaitStatus {
	ended := s.Child.Wait(translate)
	s.ending = guard.Ending{EndsSession: endsSession, Status: launch.StatusOf(ended)}
	return ended
}

// HasSurvivors reports, once the program has ended, whether its gate still has processes.
func (s *Supervisor) HasSurvivors() bool { return s.gate.HasSurvivors() }

func warnIfFailed(err error) {
	if err != nil {
		voice.Warn(fmt.Sprintf("this session takes no more commands from its programs (%v); start it again", err))
	}
}

// Close must be called once the program has ended, or has failed to start.
func (s *Supervisor) Close() {
	if !s.gate.Finish(s.ending) {
		_, warnings := s.Guard.CloseJournal(s.ending)
		for _, warning := range warnings {
			voice.Warn(warning)
		}
	}
	_ = s.listener.Close() // It may have been closed after a failure.
	err := os.RemoveAll(s.Dir)
	// This waits for the monitor, which has been ending meanwhile.
	s.Child.Close()
	if err != nil {
		voice.Warn("the session's folder was left behind: " + err.Error())
	}
}
