package interceptor

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/sys/terminal"
	"github.com/hermes-sh/hermes-sh/shellinit"
)

// ungoverned opens the shell without a hook, since a login must always be possible.
func (s *start) ungoverned(sh realShell, why error) int {
	display.Warn(fmt.Sprintf("this shell is not governed: %v", why))
	return s.handOver(sh)
}

// interactive runs a hooked shell on a pseudo-terminal.
func (s *start) interactive(sh realShell) int {
	if err := s.box.open(); err != nil {
		return s.noSandbox(sh, err)
	}
	if sh.inImage {
		if path, err := s.box.find(sh.name); err != nil {
			return s.noSandbox(sh, err)
		} else if path == "" {
			return s.ungoverned(sh, fmt.Errorf("the sandbox's image has no %s to hook, so only the sandbox holds what you type", sh.name))
		}
	}
	hooked, ok := shellinit.Named(sh.name)
	if !ok {
		return s.ungoverned(sh, fmt.Errorf("%s cannot be hooked; bash, zsh and fish can (see --shell)", sh.name))
	}
	if s.config.Err != nil {
		display.Warn(fmt.Sprintf("the configuration is broken, so this session is in manual mode: %v", s.config.Err))
	}
	parent := greeting{Mode: s.config.Mode, Yolo: s.guard.Flags.Yolo}
	if os.Getenv(sessionVar) != "" {
		// A nested shell carries on from its parent, and under run is never looser.
		if _, hello := join(origin{Way: audit.Interactive}); hello.Mode != "" {
			hello.Mode, hello.Yolo = config.Stricter(hello.Mode, parent.Mode), hello.Yolo || parent.Yolo && !hello.Decides
			parent, s.guard.Platform = hello, hello.Platform
		} else if os.Getenv(runVar) != "" {
			parent = greeting{Mode: config.Manual, Decides: true}
		}
	}
	s.guard.Begin(parent.Mode, parent.Yolo, parent.Grants...)
	session, err := openSession(s.guard, false, s.box)
	if err != nil && s.box != nil {
		return s.noSandbox(sh, err)
	} else if err != nil {
		return s.ungoverned(sh, err)
	}
	status, err := session.runShell(sh, hooked, parent.Decides, s.config.ExecGate)
	if err != nil && s.box != nil {
		return s.noSandbox(sh, err)
	} else if err != nil {
		return s.ungoverned(sh, err)
	}
	s.box.close()
	return endAs(status)
}

func (s *session) runShell(sh realShell, hooked shellinit.Shell, underRun bool, gated *bool) (status syscall.WaitStatus, err error) {
	defer s.close()
	lines := &lineServer{session: s, shell: hooked, dialect: sh.dialect(), underRun: underRun}
	folder := shellinit.Folder{Path: s.dir, Inside: s.inside, Scratch: s.dir + "/"}
	if s.box != nil {
		folder.Scratch = "/dev/shm/hermes-sh-" + s.guard.Session.ID + "-"
	}
	words, env, err := hooked.Launch(folder, sh.words, sh.login, hooked.Remind(lines.reminder()))
	if err = errors.Join(err, lines.open(), linkShells(s.dir+nestedLinks, "bash", "zsh", "fish")); err != nil {
		return 0, err
	}
	if s.relay, err = terminal.Open(); err != nil {
		return 0, err
	}
	sh.words = words
	cmd := sh.command()
	// The session holds YOLO from here on, so that /yolo and /new can end it.
	cmd.Env = s.environ(environ.Without(cmd.Env, "HERMES_YOLO_MODE"), env...)
	s.guard.Person, s.relay.OnEnter = s.relay, lines.onEnter
	argv := cmd.Args
	c, finish, err := s.start(cmd, gated != nil && *gated, nil)
	if err != nil {
		return 0, err
	}
	defer finish()
	if s.box == nil {
		lines.watch.began(c.pid, argv)
	}
	go s.serve()
	go lines.serve()
	// An interactive shell ignores these, so ending the session takes a hang-up.
	return c.wait(func(sig syscall.Signal) syscall.Signal {
		if sig == syscall.SIGTERM || sig == syscall.SIGQUIT {
			return syscall.SIGHUP
		}
		return sig
	}), nil
}
