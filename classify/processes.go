package classify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

func (sh *shell) kill(words []string) outcome {
	signal := ""
	if len(words) > 0 && strings.HasPrefix(words[0], "-") && words[0] != "--" {
		signal, words = strings.ToUpper(words[0][1:]), words[1:]
		if wild.OneOf(signal, "S", "N", "-SIGNAL") && len(words) > 0 {
			signal, words = strings.ToUpper(words[0]), words[1:]
		}
	}
	if wild.OneOf(signal, "0", "L", "-LIST", "-HELP") {
		return sh.reader(nil)
	}
	reloads := wild.OneOf(signal, "*HUP", "*USR1", "*USR2")
	for _, pid := range words {
		switch {
		case pid == "-1" || pid == "1" && !reloads:
			sh.raise(rules.KillAll, evidence{})
		case !reloads && !sh.script && sh.hinted(pid, func(h hint) bool { return h.processes }):
			sh.raise(rules.KillByName, evidence{})
		}
	}
	return either
}

func (sh *shell) pgrep(words []string) outcome {
	if slices.Contains(words, "-P") || slices.Contains(words, "-p") {
		return sh.reader(nil)
	}
	sh.print(sh.ref(hint{processes: true}) + "\n")
	return either
}

func (sh *shell) crontab(words []string) outcome {
	p := args.Spec{Values: []string{"-u"}}.Parse(words)
	if p.Has("-l") {
		sh.print(sh.ref(hint{crontab: true}) + "\n")
	}
	if p.Has("-l", "-e", "-r", "-T", "-V", "--help") {
		return either
	}
	input := sh.contentOf(cmp.Or(p.Operand(0), "-"))
	if !sh.hinted(input, func(h hint) bool { return h.crontab }) {
		sh.raise(rules.CronReplace, evidence{detail: input})
	}
	table, _ := sh.bestGuess(input)
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) > 5 && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "@") {
			sh.spawn(strings.Join(f[5:], " "))
		} else if len(f) > 1 && strings.HasPrefix(line, "@") {
			sh.spawn(strings.Join(f[1:], " "))
		}
	}
	return either
}
