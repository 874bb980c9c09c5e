package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// stablePath prefers the name on PATH, which outlives an upgrade, to the file it leads to.
func stablePath() (string, error) {
	self, err := procstat.Executable()
	if onPath, lookupErr := exec.LookPath("hermes-sh"); lookupErr == nil && project.Real(onPath) == project.Real(self) {
		return onPath, nil
	}
	return self, err
}

// installedMark records that init ran, so that doctor can tell a removed hook
// from one that was never wanted.
func installedMark(home config.Home, a agents.Agent) string { return home.Own("agents/" + a.Name) }

func initAgent(in *invocation) error {
	if in.Operand(0) == "" && !in.Remove {
		return initInstalled(in)
	}
	if service := config.Service(strings.ToLower(in.Operand(0))); slices.Contains(config.Services, service) {
		return initChannel(in, service)
	}
	agent, err := agents.Named(in.Operand(0))
	if err != nil {
		return usageError{err}
	}
	if err := setUp(in, agent); err != nil || in.Remove {
		return err
	}
	in.sayWhatIsToDo([]agents.Agent{agent})
	return nil
}

// initInstalled sets up each agent that is on PATH.
func initInstalled(in *invocation) (err error) {
	var found []agents.Agent
	for _, agent := range agents.All {
		if _, lookupErr := exec.LookPath(agent.Program); lookupErr == nil && agent.File(in.scope()) != "" {
			found = append(found, agent)
			fmt.Printf("found %s: its hook goes in %s\n", agent.Name, display.Text(agent.File(in.scope())))
		}
	}
	if len(found) == 0 {
		return fmt.Errorf("none of the agents %s is on PATH; name one to set it up anyway, "+
			"or govern any program with `hermes-sh run -- PROGRAM`", strings.Join(agents.Names(), ", "))
	}
	for _, agent := range found {
		fmt.Println()
		err = errors.Join(err, setUp(in, agent))
	}
	in.sayWhatIsToDo(found)
	return err
}

// sayWhatIsToDo ends the setting up of some agents.
func (in *invocation) sayWhatIsToDo(all []agents.Agent) {
	if !in.System {
		fmt.Printf("\nFor SHELL or PATH, links named as the shells are in %s\n",
			display.Text(in.guard.Loader.Home.Own("bin")))
	}
	fmt.Println("\nLeft to do:")
	for _, agent := range all {
		// What cannot be told is still to be done, as far as is known. Doctor says why.
		toDo, _ := agent.LeftToDo(in.scope(), in.at)
		if toDo = cmp.Or(agent.WhyOff(in.scope(), in.at), toDo); toDo != "" {
			fmt.Printf("  %s is not governed yet: %s\n", agent.Name, display.Text(toDo))
		}
	}
	if toDo := launchersToDo(in.guard.Loader.Home, all); toDo != "" && !in.System {
		fmt.Println("  " + toDo)
	}
	fmt.Println("  test it all, in your project: hermes-sh doctor")
}

func setUp(in *invocation, agent agents.Agent) error {
	home := in.guard.Loader.Home
	if in.Remove {
		return in.removeHook(agent, in.scope())
	}
	self, err := stablePath()
	if err != nil {
		return err
	} else if in.System {
		return setUpForEveryone(agent, self)
	} else if err := agent.Install(agents.ForUser, self); err != nil {
		return err
	}
	err = errors.Join(os.RemoveAll(filepath.Join(config.UserHome(), agents.Waiver)),
		os.MkdirAll(home.Own("agents"), 0o700), os.MkdirAll(home.Own("bin"), 0o700),
		os.WriteFile(installedMark(home, agent), nil, 0o600))
	for _, name := range []string{"bash", "zsh"} {
		if _, lookupErr := exec.LookPath(name); lookupErr == nil {
			err = errors.Join(err, os.RemoveAll(home.Own("bin/"+name)), os.Symlink(self, home.Own("bin/"+name)))
		}
	}
	if err != nil {
		return err
	}
	fmt.Printf("installed the hook in %s\n%s",
		display.Text(agent.File(in.scope())), strings.TrimPrefix(agent.Note+"\n", "\n"))
	if agent.HasOurShell() {
		fmt.Println("Its shell is now hermes-sh, so you do not need `hermes-sh run`: start it as you always do.")
		return os.RemoveAll(launcherOf(home, agent))
	}
	fmt.Printf("Start it with `hermes-sh run -- %s`, or put its launcher on PATH, which does that for you.\n",
		agent.Program)
	return writeLauncher(home, agent, self)
}

func (in *invocation) scope() agents.Scope { return agents.Scope(in.System) }

func (in *invocation) removeHook(agent agents.Agent, scope agents.Scope) error {
	file := agent.File(scope)
	err := agent.Install(scope, "")
	if err == nil && scope == agents.ForUser {
		home := in.guard.Loader.Home
		err = errors.Join(os.RemoveAll(installedMark(home, agent)), os.RemoveAll(launcherOf(home, agent)))
	}
	if err == nil {
		fmt.Println("removed the hook from", display.Text(file))
	}
	return asRoot(scope, err)
}

func asRoot(scope agents.Scope, err error) error {
	if scope == agents.ForEveryone && errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%w; --system needs root", err)
	}
	return err
}

func setUpForEveryone(agent agents.Agent, self string) error {
	if home := config.UserHome(); home != "/" && paths.Within(self, home) {
		return fmt.Errorf("%s is in a home folder, "+
			"where other users cannot rely on it; install it for everyone first", self)
	}
	if err := agent.Install(agents.ForEveryone, self); err != nil {
		return asRoot(agents.ForEveryone, err)
	}
	fmt.Println("installed the hook for every user, in", display.Text(agent.File(agents.ForEveryone)))
	return nil
}
