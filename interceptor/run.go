package interceptor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/bwrap"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

// runOptions are those that only run takes.
type runOptions struct{ noGate, sandbox, noNetwork, commandsOnly bool }

func parseRun(args []string) (flags shellargs.Flags, options runOptions, argv []string) {
	switches := map[string]*bool{
		"--no-exec-gate": &options.noGate, "--sandbox": &options.sandbox, "--no-network": &options.noNetwork, "--commands-only": &options.commandsOnly,
	}
	flags, argv = shellargs.Own(args)
	for ; len(argv) > 0 && strings.HasPrefix(argv[0], "-") && argv[0] != "--"; argv = argv[1:] {
		if given := switches[argv[0]]; given != nil {
			*given = true
		} else {
			flags.Err = fmt.Errorf("run has no option %s; see `hermes-sh run --help`", argv[0])
		}
	}
	if len(argv) > 0 && argv[0] == "--" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		flags.Err = cmp.Or(flags.Err, errors.New("run needs a program, as in `hermes-sh run -- claude`"))
	}
	return flags, options, argv
}

// Run governs a program and all that it starts. The arguments are hermes-sh's
// own flags, optionally "--", and the program with its arguments.
func Run(args []string) int {
	flags, options, argv := parseRun(args)
	s, err := begin(flags)
	if err != nil {
		return complain(usageStatus, err)
	}
	if s.config.Err != nil {
		return refuse(guard.Failure(s.config.Err))
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	if status := s.chooseForRun(options, cmd.Path); status != 0 {
		return status
	}
	how := supervision{isRun: true, gate: !options.noGate && (s.config.ExecGate == nil || *s.config.ExecGate), commandsOnly: options.commandsOnly}
	if cmd.Env = os.Environ(); s.box.hasImage() && !how.commandsOnly {
		cmd.Path, cmd.Err = argv[0], nil
	}
	switch nested := gated() || os.Getenv(runVar) != ""; {
	case cmd.Err != nil:
		return complain(notFoundStatus, fmt.Errorf("%s was not found on PATH; install it, or give its path", argv[0]))
	case nested && (s.box == nil || how.commandsOnly):
		// The outer run governs it, and a second one could only be looser.
		return become(cmd)
	case nested:
		status, err := s.box.run(cmd)
		if s.box.close(); err != nil {
			return refuse(guard.Failure(err))
		}
		return status
	}
	return s.supervise(cmd, how)
}

// chooseForRun settles the run's platform and sandbox, and returns 0 if it can.
func (s *start) chooseForRun(options runOptions, path string) (status int) {
	program := filepath.Base(path)
	s.guard.Platform = toolset.Named(program)
	backend := s.config.RunBackend
	var err error
	if sandbox.IsLocal(backend) && options.sandbox && s.guard.Flags.Backend == "" {
		backend, s.guard.Flags.Backend = bwrap.Kind.Name, bwrap.Kind.Name
	}
	if sandbox.IsLocal(backend) && (options.sandbox || options.noNetwork || options.commandsOnly) {
		return complain(usageStatus, errors.New("--sandbox, --no-network and --commands-only need a backend other than local; use --sandbox without --backend local"))
	}
	site := sandbox.Site{Program: path}
	if agent, unknown := agents.Named(program); unknown == nil && strings.EqualFold(backend, bwrap.Kind.Name) && !options.commandsOnly {
		site.State, site.ReadOnly, err = agent.State()
	}
	s.config.Sandbox.NoNetwork = s.config.Sandbox.NoNetwork || options.noNetwork
	if err == nil {
		err = s.choose(backend, s.guard.Platform, site)
	}
	if err != nil {
		return refuse(guard.Failure(err))
	}
	return 0
}

// admit finds a run's program in the image and judges it, since no exec gate sees
// into a container.
func (s *start) admit(cmd *exec.Cmd) (status int) {
	path, err := s.box.find(cmd.Path)
	if err != nil {
		return refuse(guard.Failure(err))
	} else if path == "" {
		return complain(notFoundStatus, fmt.Errorf("%s is not in the sandbox's image; install it there, or keep it on the host and "+
			"move only its commands with `hermes-sh run --commands-only`", cmd.Path))
	}
	result := classify.Argv(cmd.Args, s.guard.Surroundings(s.dir, s.at, os.LookupEnv))
	v := s.guard.Decide(context.Background(), guard.Request{Way: audit.Exec, Text: display.Words(cmd.Args), At: s.at, Result: result, Agent: true})
	if !v.Allowed {
		return refuse(v)
	}
	fmt.Fprint(os.Stderr, v.Message)
	cmd.Path = path
	return 0
}

// isShellLine reports whether a program is a shell with one line to run, which
// is then all that it runs.
func isShellLine(argv []string) bool {
	name := kindOf(argv[0])
	return shellNames.Has(name) && shellargs.Parse(name, argv[1:]).Source == shellargs.Command
}
