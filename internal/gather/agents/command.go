package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// Waiver, under the home folder, lets calls pass a hook whose program is gone. Making it
// is something that a person can do without that program.
const Waiver = ".hermes/sh/uninstalled"

const goneMessage = "hermes-sh: blocked: the program of this hook is gone. " +
	"Install it again, or go on without it: mkdir -p ~/" + Waiver

// command is what the agent runs. Should the program crash or be gone, the status must
// still be the one that blocks. It means the same in fish.
func (a Agent) command(program string) string {
	return fmt.Sprintf("%[1]s hook %[2]s && exit 0; test -e %[1]s && exit 2; "+
		"test -e ~/%[3]s && exit 0; echo '%[4]s' >&2; exit 2",
		display.Words([]string{program}), a.Name, Waiver, goneMessage)
}

// firstCommand is what the first release installed.
func (a Agent) firstCommand(program string) string {
	return display.Words([]string{program, "hook", a.Name}) + " || exit 2"
}

// IsHook reports whether a line of shell is exactly what an agent runs for a hook
// of a program that ours accepts.
func IsHook(line string, ours func(program string) bool) bool {
	quoted, rest, _ := strings.Cut(line, " hook ")
	program := strings.Trim(quoted, "'")
	return slices.ContainsFunc(All, func(a Agent) bool {
		return strings.HasPrefix(rest, a.Name) && (a.command(program) == line || a.firstCommand(program) == line)
	}) && ours(program)
}

func (a Agent) isOurs(command string) bool {
	return strings.Contains(command, " hook "+a.Name) && strings.Contains(command, "hermes")
}
