package programs

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
)

func ssh(proc *Process, words []string) Status {
	spec := args.Spec{
		Ordered: true,
		Values: []string{
			"-b", "-B", "-c", "-D", "-E", "-e", "-F", "-I", "-i", "-J", "-L", "-l", "-M", "-m", "-O", "-o", "-p", "-Q",
			"-R", "-S", "-W", "-w",
		},
	}
	first := spec.Parse(words)
	p := spec.Parse(first.From(1))
	if strings.Contains(proc.Stdin()+strings.Join(p.Operands, ""), opaque.Secret) &&
		!effects.IsLoopback(first.Operand(0)) {
		proc.Raise(rules.SendSecret, report.Evidence{})
	}
	proc.Capture(func() {
		proc.Start(Child{Place: vfs.OtherHost, Host: sshHost(first.Operand(0))}, func(remote *Process) Status {
			if len(p.Operands) == 0 {
				return remote.EvalStdin()
			}
			return remote.Eval(strings.Join(p.Operands, " "))
		})
	})
	proc.Disk.Fetched = opaque.QuoteAll(proc.Argv)
	proc.Print(opaque.Remote)
	return either
}

// typeIntoShell runs text in another shell of this user, whose state is unknown.
func typeIntoShell(proc *Process, text string) Status {
	// The keys may be meant for any program, so they need not be shell code.
	proc.Report.Ignoring([]rules.ID{rules.Unparsed}, func() {
		proc.Start(Child{UnknownEnv: true}, func(shell *Process) Status {
			shell.Chdir(opaque.Input)
			return shell.Eval(text)
		})
	})
	return either
}

func screen(proc *Process, words []string) Status {
	p := args.Spec{Ordered: true, Values: []string{"-S", "-p", "-c", "-t"}}.Parse(words)
	switch {
	case p.Operand(0) == "stuff":
		return typeIntoShell(proc,
			strings.NewReplacer(`\n`, "\n", `\r`, "\n", "^M", "\n", "\r", "\n").Replace(p.Operand(1)))
	case p.Has("-X", "-r", "-x", "-l"):
		return either
	}
	return proc.Exec(p.Operands)
}

// sshHost returns the host of a destination such as user@host.
func sshHost(destination string) string {
	host := strings.TrimPrefix(destination, "ssh://")
	return host[strings.LastIndexByte(host, '@')+1:]
}
