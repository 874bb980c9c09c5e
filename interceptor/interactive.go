package interceptor

import (
	"fmt"
	"os"
	"syscall"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/lines"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/shellinit"
)

// interactive runs a hooked shell on a pseudo-terminal.
func (s *standIn) interactive() int {
	if err := s.box.Open(); err != nil {
		return s.withoutSandbox(err)
	}
	kind := s.shell.Kind
	if s.shell.InImage {
		path, err := s.box.Find(kind)
		if err != nil {
			return s.withoutSandbox(err)
		}
		if path == "" {
			return s.ungoverned(fmt.Errorf("the sandbox's image has no %s to hook, "+
				"so only the sandbox holds what you type",
				kind))
		}
	}
	hooked, ok := shellinit.Named(kind)
	if !ok {
		return s.unhooked()
	}
	if s.Config.Err != nil {
		voice.Warn(fmt.Sprintf("the configuration is broken, so this session is in manual mode: %v", s.Config.Err))
	}
	parent := s.inherit()
	s.guard.Platform = parent.Platform
	s.guard.Begin(parent.Mode, parent.Yolo, parent.Grants...)
	s.guard.NoteRunning(s.guard.Session.ID(), os.Getpid())
	if !s.Config.Quiet && !caller.InSession() {
		fmt.Fprintf(os.Stderr, "hermes-sh: this %s is governed, in %s mode; /help lists its commands\n",
			kind, parent.Mode)
	}
	ended, err := s.runHooked(hooked, parent.Decides)
	switch {
	case err != nil && s.box != nil:
		return s.withoutSandbox(err)
	case err != nil:
		return s.ungoverned(err)
	}
	s.box.Close()
	return launch.EndAs(ended)
}

// ungoverned opens the shell without a hook, since a login must always be possible.
func (s *standIn) ungoverned(why error) int {
	voice.Warn(fmt.Sprintf("this shell is not governed: %v", why))
	return s.becomeShell()
}

// unhooked opens a shell that has no hook, behind the exec gate if that is set.
func (s *standIn) unhooked() int {
	why := fmt.Errorf("%s cannot be hooked; bash, zsh and fish can (see --shell)", s.shell.Kind)
	if !s.needsOwnGate() {
		return s.ungoverned(why)
	}
	voice.Warn(fmt.Sprintf("only the programs that this shell starts are governed: %v", why))
	return s.supervise(s.shell.Command(),
		supervision{gating: session.Gating{Wanted: true, RootPasses: true}, ownTerminal: true})
}

// inherit returns what a shell starts from. A nested one carries on from its parent, and
// under run is never looser.
func (s *standIn) inherit() session.Greeting {
	own := session.Greeting{Mode: s.Config.Mode, Yolo: s.guard.Flags.Yolo}
	if !caller.InSession() {
		return own
	}
	_, parent := session.Join(s.Caller)
	switch {
	case parent.Mode != "":
		parent.Mode = mode.Stricter(parent.Mode, own.Mode)
		parent.Yolo = parent.Yolo && s.Caller.Limits.Mode != mode.Manual || own.Yolo && !parent.Decides
		return parent
	case caller.UnderRun():
		return session.Greeting{Mode: mode.Manual, Decides: true}
	}
	return own
}

func (s *standIn) runHooked(hooked shellinit.Shell, underRun bool) (syscall.WaitStatus, error) {
	running, err := session.Open(s.guard, session.OfPerson, s.At, s.box)
	if err != nil {
		return 0, err
	}
	defer running.Close()
	running.Sweep()
	if err := running.OpenTerminal(); err != nil {
		return 0, err
	}
	server, err := lines.Open(running, hooked, underRun)
	if err != nil {
		return 0, err
	}
	folder := shellinit.Folder{Path: running.Dir, Inside: running.Inside, Scratch: running.Dir + "/"}
	if s.box != nil {
		folder.Scratch = "/dev/shm/hermes-sh-" + s.guard.Session.ID() + "-"
	}
	inner := s.shell
	words, env, err := hooked.Launch(folder, inner.Words, inner.Login, hooked.Remind(server.Reminder()))
	if err != nil {
		return 0, err
	}
	inner.Words = words
	cmd := inner.Command()
	// The session holds YOLO from here on, so that /yolo and /new can end it.
	cmd.Env = environ.With(environ.Without(cmd.Env, "HERMES_YOLO_MODE"), env...)
	argv := cmd.Args
	if err := running.Start(cmd, session.Gating{Wanted: s.gateIsSet(), RootPasses: true}); err != nil {
		return 0, err
	}
	go server.Serve(argv)
	return running.Wait(func(sig syscall.Signal) syscall.Signal {
		// An interactive shell ignores TERM and QUIT, so ending the session takes a hang-up.
		if sig != syscall.SIGTERM && sig != syscall.SIGQUIT && sig != syscall.SIGHUP {
			return sig
		}
		running.Child.Relay.HangUp()
		return syscall.SIGHUP
	}, true), nil
}
