package interceptor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/backends"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/bwrap"
)

// Run governs a program and all that it starts. The arguments are hermes-sh's
// own flags, optionally "--", and the program with its arguments.
func Run(args []string) int {
	in, err := cmdline.Parse(append([]string{"hermes-sh", string(cmdline.Run)}, procstat.CopyArguments(args)...))
	if err == nil && in.Command != cmdline.Run {
		err = errors.New("see `hermes-sh run --help`")
	}
	if err != nil {
		return voice.Complain(voice.Usage, err)
	}
	e := enter(audit.Exec, in.Flags)
	e.Caller.IsAgent = true
	if policy := e.Config.Policy; policy.IsBroken {
		return voice.Fail(fmt.Errorf("%s\n%w", policy.Cite("is broken"), e.Config.Err))
	} else if e.Config.Err != nil {
		return voice.Fail(e.Config.Err)
	}
	program := in.Operands[0]
	cmd := exec.Command(program, in.Operands[1:]...)
	cmd.Env = environ.Without(os.Environ(), insideVar)
	if status := e.placeRun(in.Options, cmd.Path); status != 0 {
		return status
	}
	inSandbox := e.box != nil && !in.CommandsOnly
	if inSandbox && e.box.HasImage() {
		// It is looked for in the image instead.
		cmd.Path = program
		cmd.Err = nil
	}
	if cmd.Err != nil {
		return voice.Complain(voice.NotFound,
			fmt.Errorf("%s was not found on PATH; install it, or give its path", program))
	}
	if inSandbox && !e.box.HasImage() {
		if err := checkInSight(e.box.Reach, cmd.Path); err != nil {
			return voice.Fail(err)
		}
	}
	if probe.Gated() || caller.UnderRun() {
		return e.runNested(cmd, inSandbox)
	}
	if in.NoExecGate && e.Config.Policy.Locks(config.ExecGateKey) {
		voice.Warn(e.Config.Policy.Cite("rules out --no-exec-gate"))
		in.NoExecGate = false
	}
	if why := e.Config.WhyNothingIsSaved(); why != "" && !in.Flags.NoCheckpoints {
		voice.Warn("nothing that this agent does can be undone: " + why)
	}
	gateIsOff := in.NoExecGate || e.Config.ExecGate != nil && !*e.Config.ExecGate
	return e.supervise(cmd, supervision{
		gating:       session.Gating{Wanted: !gateIsOff, Program: filepath.Base(program)},
		isRun:        true,
		commandsOnly: in.CommandsOnly,
		ownTerminal:  true,
	})
}

// checkInSight names the folder that hides a program from a sandbox, if one does.
func checkInSight(box *sandbox.Reach, program string) error {
	absolute, err := filepath.Abs(program)
	if err != nil {
		return err
	}
	// A link that is mounted by itself brings its target with it.
	if slices.ContainsFunc(box.Mounts, func(m sandbox.Mount) bool { return m.Host == absolute }) {
		return nil
	}
	for _, path := range []string{absolute, project.Real(absolute)} {
		if _, isVisible := box.Inside(path); isVisible {
			continue
		}
		hidden := path
		for !slices.Contains(box.Hidden, hidden) && hidden != "/" {
			hidden = filepath.Dir(hidden)
		}
		return fmt.Errorf("%s cannot be started in the sandbox, which hides %s; install it in another folder, "+
			"or add --commands-only to keep it outside", path, hidden)
	}
	return nil
}

// runNested leaves a program to the outer run, since a second one could only be looser.
func (e *entry) runNested(cmd *exec.Cmd, inSandbox bool) int {
	if !inSandbox {
		return launch.Become(cmd)
	}
	defer e.box.Close()
	status, err := e.box.Run(cmd)
	if err != nil {
		return voice.Fail(err)
	}
	return status
}

// placeRun settles the run's platform and sandbox, and returns 0 if it can.
func (e *entry) placeRun(options cmdline.Options, path string) (status int) {
	program := filepath.Base(path)
	e.guard.Platform = toolset.Named(program)
	backend := e.Config.RunBackend
	if sandbox.IsLocal(backend) && options.Sandbox && e.guard.Flags.Backend == "" {
		backend = bwrap.Kind.Name
		e.guard.Flags.Backend = backend
	}
	if sandbox.IsLocal(backend) && (options.Sandbox || options.NoNetwork || options.CommandsOnly) {
		return voice.Complain(voice.Usage, errors.New("--sandbox, --no-network and --commands-only need a backend "+
			"other than local; use --sandbox without --backend local"))
	}
	site := sandbox.Site{Program: path}
	kind, _ := backends.All().Find(backend) // An unknown one is refused when it is planned.
	if kind.IsRemote && !options.CommandsOnly {
		return voice.Fail(fmt.Errorf("a whole agent cannot run on the %s backend; keep it here and move its commands, "+
			"with `hermes-sh run --commands-only`", kind.Name))
	}
	agent, nameErr := agents.Named(program)
	site.Keys = agent.Keys
	if nameErr == nil && kind.SharesHostDisk && !options.CommandsOnly {
		var err error
		if site.State, site.ReadOnly, err = agent.State(); err != nil {
			return voice.Fail(err)
		}
	}
	e.Config.Sandbox.NoNetwork = e.Config.Sandbox.NoNetwork || options.NoNetwork
	if err := e.chooseSandbox(backend, site); err != nil {
		return voice.Fail(err)
	}
	return 0
}
