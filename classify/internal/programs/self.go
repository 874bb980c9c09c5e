package programs

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// looseningVariables change hermes-sh's policy, or where it reads that from.
var looseningVariables = []string{"HERMES_YOLO_MODE", "HERMES_CRON_SESSION", "HERMES_HOME", "HERMES_SH_NEAR"}

// hermes runs hermes-sh itself, and reads its arguments as it would.
func hermes(proc *Process, words []string) Status {
	in, err := cmdline.Parse(append([]string{"hermes-sh"}, words...))
	governs := in.Command == cmdline.Shell || in.Command == cmdline.Run
	isSet := func(name string) bool { return proc.SetByText(name) && !wild.OneOf(proc.Getenv(name), "", "0") }
	switch {
	case in.Loosens(), governs && slices.ContainsFunc(looseningVariables, isSet):
		proc.Raise(rules.GuardLoosen, report.Evidence{})
	case mayLoosen(in, err) && !proc.InScript():
		proc.Raise(rules.GuardLoosen, report.Evidence{Note: "possibly, since not all of its arguments are known"})
	}
	switch in.Command {
	case cmdline.Shell:
		name := NameOf(in.Flags.Shell)
		return proc.RunShell(name, shellargs.Parse(name, in.Operands))
	case cmdline.Run:
		return proc.Exec(in.Operands)
	}
	return Ordinary(proc, nil)
}

// mayLoosen reports whether an unknown word stands where it could be an option, an
// option's value or a subcommand that loosens.
func mayLoosen(in cmdline.Invocation, err error) bool {
	switch in.Command {
	case cmdline.Shell:
		if opaque.Whole(in.Operand(0)) {
			return true
		}
	case cmdline.Run, cmdline.Approvals, cmdline.Checkpoints, cmdline.Init, cmdline.Tools:
	default:
		return false
	}
	return opaque.In(in.Flags.Backend) || err != nil && slices.ContainsFunc(in.Args, opaque.In)
}
