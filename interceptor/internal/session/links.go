package session

import (
	"cmp"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/lend"
)

// This file leads a program's shells to hermes-sh, and from there to their sandbox.

// LinkOnHost leads SHELL and PATH to hermes-sh. Agents take their shell from
// those, and only under its usual name.
//
// Build tools write down where they found bash. So the links are those that outlast the session,
// unless it has a sandbox, or they cannot be made or lead to another hermes-sh.
func (s *Supervisor) LinkOnHost(cmd *exec.Cmd, configured string, hasSandbox bool) error {
	links := s.Guard.Loader.Home.Own("bin")
	if hasSandbox || launch.LinkShells(links, "bash", "zsh") != nil || !launch.LeadsHere(links) {
		links = s.Dir + "/bin"
	}
	sh, err := realshell.Find("", s.Guard.Flags.Shell, configured)
	if sh.Kind != "zsh" {
		sh.Kind = "bash"
	}
	cmd.Env = environ.With(cmd.Env, "SHELL="+links+"/"+sh.Kind,
		"PATH="+links+":"+os.Getenv("PATH"), "HERMES_REAL_SHELL="+sh.Path)
	return errors.Join(err, launch.LinkShells(links, "bash", "zsh"))
}

// LinkInImage does the same with a copy of hermes-sh that the sandbox can see.
func (s *Supervisor) LinkInImage(cmd *exec.Cmd) error {
	program, err := os.ReadFile(realshell.Self())
	if err = errors.Join(err, os.Mkdir(s.Dir+"/bin", 0o755)); err != nil {
		return err
	}
	bash, err := s.Child.Box.Find("bash")
	if err = errors.Join(err, os.WriteFile(s.Dir+"/bin/hermes-sh", program, 0o755), s.expose()); err != nil {
		return err
	}
	links := s.Inside + "/bin"
	if out, err := sandbox.Output(s.Child.Box, `"$1" --version`,
		links+"/hermes-sh"); err != nil || out == "" && !isShellLine(cmd.Args) {
		return cmp.Or(err, errors.New("this hermes-sh cannot run in the sandbox's image, so the agent's commands "+
			"there could not be judged; "+
			"build it with CGO_ENABLED=0, or use --commands-only"))
	} else if out == "" {
		return nil // The one line has been judged.
	}
	inner := cmp.Or(bash, "/bin/sh")
	s.Child.Box.Bin = links
	cmd.Env = environ.With(cmd.Env, "SHELL="+links+"/"+filepath.Base(inner), "HERMES_REAL_SHELL="+inner)
	if bash != "" {
		err = os.Symlink("hermes-sh", s.Dir+"/bin/bash")
	}
	return errors.Join(err, os.Symlink("hermes-sh", s.Dir+"/bin/sh"))
}

// isShellLine reports whether a program is a shell with one line to run, which
// is then all that it runs.
func isShellLine(argv []string) bool {
	name := realshell.KindOf(argv[0])
	return realshell.IsReadable(name) && shellargs.Parse(name, argv[1:]).Source == shellargs.Command
}

// LentVar names the socket at which a run lends its sandbox to the agent's shells.
const LentVar = "HERMES_SH_SANDBOX"

// Lend has the agent's shells send their commands here, to be run in the sandbox.
// Started by the agent itself, an engine would be behind the exec gate.
func (s *Supervisor) Lend(box *launch.Box, cmd *exec.Cmd) error {
	socket := s.Dir + "/sandbox"
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	s.lent = box.Reach
	cmd.Env = environ.With(cmd.Env, LentVar+"="+socket)
	backend := box.Backend
	go func() { warnIfFailed(lend.Serve(backend, listener)) }()
	return launch.LinkShells(s.Dir+"/bin", "sh")
}
