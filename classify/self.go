package classify

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// hermes runs hermes-sh itself.
func (sh *shell) hermes(words []string) outcome {
	own, rest := shellargs.Own(words)
	loosens := own.Yolo || own.NoCheckpoints || own.Mode == "off" || strings.EqualFold(own.Backend, "local") || sh.setHere("HERMES_YOLO_MODE") ||
		sh.setHere("HERMES_HOME") || own.Cron || sh.setHere("HERMES_CRON_SESSION")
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
		sh.raise(rules.GuardLoosen, evidence{})
	}
	switch {
	case !subcommand:
		return sh.runShell(DialectOf(programName(own.Shell)), shellargs.Parse(programName(own.Shell), rest))
	case rest[0] == "run" && p.Dashes >= 0:
		return sh.wrapped(p.From(p.Dashes))
	}
	return sh.ordinary(nil)
}

// setHere reports whether the text gave a variable another value than it had.
func (sh *shell) setHere(name string) bool {
	now, before := sh.one(key{variables, name}).first(), ""
	if sh.in.Var != nil {
		if v, _ := sh.in.Var(name); len(v.Values) > 0 {
			before = v.Values[0]
		}
	}
	return now != before && now != "" && now != "0"
}
