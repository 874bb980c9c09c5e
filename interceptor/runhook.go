package interceptor

import (
	"fmt"
	"os/exec"
	"slices"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
)

// This file has a run bring the agent's hook with it, so that no `init` is needed first.

// unseenWithoutHook is what only a hook can tell.
const unseenWithoutHook = "its MCP and web calls are not judged or listed, and its prompts are not known"

// bringHook starts an agent so that it calls the hook. If it will not, the person is told now, and the review says so.
func (e *entry) bringHook(running *session.Supervisor, cmd *exec.Cmd) {
	folder := agents.RunFolder{Path: running.Dir, Inside: running.Inside, Program: realshell.Self()}
	hasImage := running.Child.Box.HasImage()
	if hasImage {
		folder.Program = running.Inside + "/bin/hermes-sh"
	}
	unheard := ""
	if agent, nameErr := agents.Named(string(e.guard.Platform)); nameErr != nil {
		handToAnyAgent(folder, cmd, hasImage)
	} else if why := e.handTo(agent, folder, cmd, hasImage); why != "" {
		unheard = why
		voice.Warn(fmt.Sprintf("%s runs without its hook, so %s: %s", agent.Name, unseenWithoutHook, why))
	} else {
		unheard = "the agent has not called its hook; one of its flags may turn hooks off"
	}
	// A journal that cannot be written has been warned of as the session began.
	_ = e.guard.ExpectHook(e.At, unheard)
}

// handTo gives a known agent its hook, unless it has one. It returns why the agent will call none, or "".
func (e *entry) handTo(agent agents.Agent, folder agents.RunFolder, cmd *exec.Cmd, hasImage bool) (whyNot string) {
	scope := agents.ForUser
	if agent.Installed(agents.ForEveryone).Command != "" {
		scope = agents.ForEveryone
	}
	if why := agent.WhyOff(scope, e.At); why != "" {
		return why
	}
	// An image has settings of its own.
	if !hasImage && agent.HasOwnHook(cmd.Args) {
		return ""
	}
	if !agent.CanBeHanded() {
		return "this agent takes a hook only from its settings, so run `hermes-sh init " + agent.Name + "` once"
	}
	handed, err := agent.Hand(folder)
	if err != nil {
		return err.Error()
	}
	cmd.Env = environ.With(cmd.Env, handed.Env...)
	cmd.Args = slices.Insert(cmd.Args, 1, handed.Flags...)
	return ""
}

// handToAnyAgent serves the agents that a script or a launcher such as npx may start,
// as far as a variable reaches them.
func handToAnyAgent(folder agents.RunFolder, cmd *exec.Cmd, hasImage bool) {
	for _, agent := range agents.All {
		if !agent.CanBeHanded() || !hasImage && agent.HasOwnHook(nil) {
			continue
		}
		handed, err := agent.Hand(folder)
		if err != nil {
			voice.Warn(fmt.Sprintf("should this start %s, %s: %v", agent.Name, unseenWithoutHook, err))
			continue
		}
		cmd.Env = environ.With(cmd.Env, handed.Env...)
	}
}
