package programs

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// hermes runs hermes-sh itself.
func hermes(proc *Process, words []string) Status {
	own, rest := shellargs.Own(words)
	setHere := func(name string) bool { return proc.SetByText(name) && !wild.OneOf(proc.Getenv(name), "", "0") }
	loosens := own.Yolo || own.NoCheckpoints || own.Mode == "off" || strings.EqualFold(own.Backend, "local") || setHere("HERMES_YOLO_MODE") ||
		setHere("HERMES_HOME") || own.Cron || setHere("HERMES_CRON_SESSION")
	p := args.Spec{}.Parse(rest)
	command := strings.Join(p.Operands[:min(2, len(p.Operands))], " ")
	subcommand := len(rest) > 0 && shellargs.IsSubcommand(rest[0])
	if subcommand {
		loosens = rest[0] == "run" && (loosens || slices.ContainsFunc(rest[:max(slices.Index(rest, "--"), 0)], func(w string) bool {
			return wild.OneOf(w, "--yolo", "off", "--mode=off", "--no-checkpoints", "--no-exec-gate", "local", "--backend=local")
		})) || wild.OneOf(command, "trust*", "approvals?approve", "checkpoints?clear", "checkpoints?forget") || rest[0] == "init" && p.Has("--remove") ||
			command == "approvals pending" && p.Has("--watch") || rest[0] == "tools" && !p.Has("--summary", "--json")
	}
	if loosens && (!subcommand || !p.Has("--help", "-h")) {
		proc.Raise(rules.GuardLoosen, report.Evidence{})
	}
	switch {
	case !subcommand:
		return proc.RunShell(NameOf(own.Shell), shellargs.Parse(NameOf(own.Shell), rest))
	case rest[0] == "run" && p.Dashes >= 0:
		return proc.Exec(p.From(p.Dashes))
	}
	return Ordinary(proc, nil)
}
