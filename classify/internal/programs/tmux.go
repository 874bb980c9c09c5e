package programs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// tmuxServerChooser returns the pgrep command that finds the server which tmux's arguments name by -L or -S.
// A server keeps the arguments of the command that started it. For the user's default server it returns nil.
func tmuxServerChooser(words []string) []string {
	global := tmuxOptions.Parse(words)
	socket, isNamed := global.Value("-S")
	if !isNamed {
		socket, isNamed = global.Value("-L")
	}
	name := path.Base(socket)
	if !isNamed || name == "default" {
		return nil
	}
	// Either flag may have named the same socket.
	return []string{"pgrep", "-f", `^[^ ]*tmux (.* )?-[A-Za-z0-9]*[LS] ?([^ ]*/)?` + regexp.QuoteMeta(name) + `( |$)`}
}

var tmuxOptions = args.Spec{Ordered: true, Values: []string{"-L", "-S", "-f", "-c", "-T"}}

func tmux(proc *Process, words []string) Status {
	global := tmuxOptions.Parse(words)
	for rest := global.Operands; len(rest) > 0; {
		end := slices.Index(rest, ";")
		if end < 0 {
			end = len(rest)
		}
		if end > 0 {
			tmuxCommand(proc, rest[0], rest[1:end])
		}
		rest = rest[min(end+1, len(rest)):]
	}
	return Reader(proc, nil)
}

func tmuxCommand(proc *Process, verb string, words []string) {
	switch {
	case wild.OneOf(verb, "send", "send-k*"):
		var text strings.Builder
		for _, k := range (args.Spec{Ordered: true, Values: []string{"-t", "-N", "-c"}}).Parse(words).Operands {
			switch {
			case wild.OneOf(strings.ToLower(k), "enter", "c-m", "c-j", "kpenter", "c-c", "c-u"):
				k = "\n"
			case k == "Space":
				k = " "
			}
			text.WriteString(k)
		}
		typeIntoShell(proc, text.String())
	case wild.OneOf(verb, "new", "new-s*", "new-w*", "neww", "split*", "respawn*"),
		wild.OneOf(verb, "run", "run-shell", "popup", "display-popup"):
		p := args.Spec{
			Ordered: true,
			Values:  []string{"-t", "-s", "-n", "-c", "-e", "-F", "-x", "-y", "-l", "-p"},
		}.Parse(words)
		proc.Subshell(func() Status {
			if dir, ok := p.Value("-c"); ok {
				proc.Chdir(dir)
			}
			if len(p.Operands) == 1 {
				return proc.Spawn(p.Operands[0])
			}
			return proc.Exec(p.Operands)
		})
	}
}
