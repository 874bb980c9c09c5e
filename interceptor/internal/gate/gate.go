// Package gate stops each exec, signal and connection of a process tree until the guard has decided
// it, and each change to a file until the journal has saved what that would hit.
//
// A shell that is given text or a script, with no such shell above it, starts a line,
// and is judged as hermes-sh would judge it. Everything beneath it belongs to that line:
// what was approved there is not asked again, and the rest is judged as a script's
// commands are.
package gate

import (
	"fmt"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Options say what a gate governs.
type Options struct {
	Guard *guard.Guard
	// At is where the session began.
	At project.Place
	// Off asks for a monitor alone, so that the program can be suspended.
	Off bool
	// Program is the name of an agent's program. What it starts under that name is still the agent.
	Program string
	// Sandbox is where the program runs, or nil on the host.
	Sandbox *sandbox.Reach
	// CommandsOnly says that the program's shells belong in a run's sandbox.
	CommandsOnly bool
	// RootPasses lets the program's own exec through. First is its line, if it has one.
	RootPasses bool
	First      *judgement.Line
	// Standby, if not nil, is to be the program's monitor.
	Standby *Standby
	// Running, if not nil, returns the line that the program is running, as a shell.
	Running func() *judgement.Line
}

func warnUnavailable(why error) {
	voice.Warn(fmt.Sprintf("the exec gate is not available (%v): only commands that come through $SHELL, "+
		"a bash or zsh on PATH, or an agent's hook are governed, "+
		"and outside the project only what their text names is saved", why))
}
