package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
)

// stablePath prefers the name on PATH, which outlives an upgrade, to the file it leads to.
func stablePath() (string, error) {
	self, err := os.Executable()
	if onPath, notFound := exec.LookPath("hermes-sh"); notFound == nil && project.Real(onPath) == project.Real(self) {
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
	in.sayWhereLinksAre()
	return nil
}

// initInstalled sets up each agent that is on PATH.
func initInstalled(in *invocation) (err error) {
	var found []agents.Agent
	for _, agent := range agents.All {
		if _, missing := exec.LookPath(agent.Program); missing == nil {
			found = append(found, agent)
			fmt.Printf("found %s: its hook goes in %s\n", agent.Name, display.Text(agent.File()))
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
	fmt.Println()
	in.sayWhereLinksAre()
	fmt.Println("To test it all: hermes-sh doctor")
	return err
}

func (in *invocation) sayWhereLinksAre() {
	fmt.Printf("For SHELL or PATH, links named as the shells are in %s\n", display.Text(in.guard.Loader.Home.Own("bin")))
}

func setUp(in *invocation, agent agents.Agent) error {
	home := in.guard.Loader.Home
	if in.Remove {
		if err := errors.Join(agent.Install(""), os.RemoveAll(installedMark(home, agent))); err != nil {
			return err
		}
		fmt.Println("removed the hook from", display.Text(agent.File()))
		return nil
	}
	self, err := stablePath()
	if err = cmp.Or(err, agent.Install(self)); err != nil {
		return err
	}
	err = errors.Join(os.MkdirAll(home.Own("agents"), 0o700), os.MkdirAll(home.Own("bin"), 0o700),
		os.WriteFile(installedMark(home, agent), nil, 0o600))
	for _, name := range []string{"bash", "zsh"} {
		if _, missing := exec.LookPath(name); missing == nil {
			err = errors.Join(err, os.RemoveAll(home.Own("bin/"+name)), os.Symlink(self, home.Own("bin/"+name)))
		}
	}
	if err != nil {
		return err
	}
	fmt.Printf("installed the hook in %s\n%s", display.Text(agent.File()), strings.TrimPrefix(agent.Note+"\n", "\n"))
	fmt.Printf("For questions on screen, and to be able to undo all that it does: hermes-sh run -- %s\n", agent.Program)
	return nil
}
