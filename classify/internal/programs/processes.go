package programs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Kill runs kill, as a builtin or a program.
func Kill(proc *Process, words []string) Status {
	signal := ""
	if len(words) > 0 && strings.HasPrefix(words[0], "-") && words[0] != "--" {
		signal = strings.ToUpper(words[0][1:])
		words = words[1:]
		if wild.OneOf(signal, "S", "N", "-SIGNAL") && len(words) > 0 {
			signal = strings.ToUpper(words[0])
			words = words[1:]
		}
	}
	if wild.OneOf(signal, "0", "L", "-LIST", "-HELP") {
		return Reader(proc, nil)
	}
	reloads := wild.OneOf(signal, "*HUP", "*USR1", "*USR2")
	var numbers []string
	for _, pid := range words {
		_, numberErr := strconv.Atoi(pid)
		switch {
		case pid == "-1" || pid == "1" && !reloads:
			proc.Raise(rules.KillAll, report.Evidence{})
		case !reloads && !proc.InScript() && proc.Disk.Hinted(pid, func(h vfs.Hint) bool { return h.Processes }):
			proc.Raise(rules.KillByName, report.Evidence{Chooser: chooserOf(proc, pid)})
		case numberErr == nil && proc.Disk.Place == vfs.Here:
			numbers = append(numbers, pid)
		}
	}
	if numbers != nil {
		proc.Raise(rules.KillOther, report.Evidence{Chooser: append([]string{"kill"}, numbers...)})
	}
	return either
}

func pgrep(proc *Process, words []string) Status {
	if slices.Contains(words, "-P") || slices.Contains(words, "-p") {
		return Reader(proc, nil)
	}
	hint := vfs.Hint{Processes: true}
	if proc.Name != "ps" && proc.Disk.Place == vfs.Here {
		hint.Chooser = slices.Concat([]string{proc.Name}, words)
	}
	proc.Print(proc.Disk.Ref(hint) + "\n")
	return either
}

// chooserOf returns the one command that some process ids came from, or nil.
func chooserOf(proc *Process, ids string) (chooser []string) {
	sources := 0
	proc.Disk.Hinted(ids, func(h vfs.Hint) bool {
		if h.Processes {
			sources++
			chooser = h.Chooser
		}
		return false
	})
	if sources != 1 {
		return nil
	}
	return chooser
}

func crontab(proc *Process, words []string) Status {
	p := args.Spec{Values: []string{"-u"}}.Parse(words)
	if p.Has("-l") {
		proc.Print(proc.Disk.Ref(vfs.Hint{Crontab: true}) + "\n")
	}
	if p.Has("-l", "-e", "-r", "-T", "-V", "--help") {
		return either
	}
	input := proc.Disk.ContentOf(cmp.Or(p.Operand(0), "-"))
	if !proc.Disk.Hinted(input, func(h vfs.Hint) bool { return h.Crontab }) {
		proc.Raise(rules.CronReplace, report.Evidence{Detail: input})
	}
	table, _ := proc.Disk.BestGuess(input)
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) > 5 && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "@") {
			proc.Spawn(strings.Join(f[5:], " "))
		} else if len(f) > 1 && strings.HasPrefix(line, "@") {
			proc.Spawn(strings.Join(f[1:], " "))
		}
	}
	return either
}

// pgCtl stops a server by a signal. In immediate mode that is a crash, which matters if the server is someone else's.
func pgCtl(proc *Process, words []string) Status {
	p := args.Spec{
		Style:  args.GNU,
		Values: wild.Set{"-D", "--pgdata", "-m", "--mode", "-l", "--log", "-o", "--options", "-t", "--timeout"},
	}.Parse(words)
	mode, _ := p.Value("-m", "--mode")
	if !wild.OneOf(p.Operand(0), "stop", "restart") || !wild.OneOf(mode, "i", "immediate") {
		return Ordinary(proc, words)
	}
	data, _ := p.Value("-D", "--pgdata")
	pid, _, _ := strings.Cut(proc.Disk.Peek(cmp.Or(data, proc.Getenv("PGDATA"))+"/postmaster.pid"), "\n")
	e := report.Evidence{Reason: "crashes a database server, with no clean shutdown", Safer: "pg_ctl stop -m fast"}
	if _, err := strconv.Atoi(pid); err == nil && proc.Disk.Place == vfs.Here {
		e.Chooser = []string{"kill", pid}
	} else if proc.Disk.Dirty && proc.Disk.Place == vfs.Here &&
		(data != "" || proc.Getenv("PGDATA") != "") && pid == "" {
		// None is running there yet, so it is one that this text starts.
		return either
	}
	proc.Raise(rules.KillByName, e)
	return either
}
