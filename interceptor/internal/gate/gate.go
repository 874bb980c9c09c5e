// Package gate stops each exec of a process tree until the guard has decided it.
//
// A shell that is given text or a script, with no such shell above it, starts a line,
// and is judged as hermes-sh would judge it. Everything beneath it belongs to that line:
// what was approved there is not asked again, and the rest is judged as a script's
// commands are.
package gate

import (
	"fmt"

	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/voice"
)

// Options say what a gate governs.
type Options struct {
	Guard *guard.Guard
	// Sandbox is where the program runs, or nil on the host.
	Sandbox *sandbox.Reach
	// CommandsOnly says that the program's shells belong in a run's sandbox.
	CommandsOnly bool
	// RootPasses lets the program's own exec through. First is its line, if it has one.
	RootPasses bool
	First      *guard.Line
	// Running, if not nil, returns the line that the program is running, as a shell.
	Running func() *guard.Line
}

func warnUnavailable(why error) {
	voice.Warn(fmt.Sprintf("the exec gate is not available (%v): only commands that come through $SHELL, "+
		"a bash or zsh on PATH, or an agent's hook are governed", why))
}
