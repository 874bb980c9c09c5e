package agents

import (
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// housekeeping tells what an agent runs for itself from what its model has sent. The zero value
// takes all to be the model's.
type housekeeping struct {
	// wrapsAll says that each of the model's commands has a wrapper.
	wrapsAll bool
	// programs are those that it starts for itself, without a shell.
	programs wild.Set
	// shells run only its own lines, and lines are its own in any shell.
	shells, lines wild.Set
}

var (
	everyProgram = wild.Set{"*"}
	// A model's commands go to bash or the user's shell. An agent's own go to its runtime's default.
	plainShell = wild.Set{"sh"}
	clineHooks = wild.Set{"sh /*/hooks/PreToolUse.sh", "sh /*/hooks/" + clinePromptScript}
)

// StartsForItself reports whether a program that the agent starts without a shell is its own
// housekeeping. The line is that program with its arguments.
func (a Agent) StartsForItself(program, line string) bool {
	return a.housekeeping.programs.Has(program) || a.housekeeping.lines.Has(line)
}

// SendsForItself reports whether a line with no wrapper, for a shell of some name, is the agent's own housekeeping.
func (a Agent) SendsForItself(shell, line string) bool {
	own := a.housekeeping
	return own.wrapsAll || own.shells.Has(shell) || own.lines.Has(line)
}
