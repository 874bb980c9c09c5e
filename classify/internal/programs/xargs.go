package programs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
)

// itemsOf splits what a program reads into its items.
func itemsOf(proc *Process, input string, lines bool) []string {
	input = proc.Disk.Loaded(input, 1<<20)
	if proc.Disk.SetOf(strings.TrimSpace(input)) == nil && opaque.Whole(strings.TrimSpace(input)) {
		return []string{strings.TrimSpace(input)}
	}
	items := strings.FieldsFunc(input, func(r rune) bool { return r == '\n' || !lines && (r == ' ' || r == '\t') })
	proc.Disk.Spend(len(items))
	for i, item := range items {
		items[i] = strings.Trim(item, `'"`)
	}
	return items
}

func xargs(proc *Process, words []string) Status {
	p := args.Spec{
		Style: args.GNU, Ordered: true, Attached: []string{"-i", "-e", "-l"},
		Values: []string{
			"-a", "-d", "-E", "-I", "-J", "-L", "-n", "-P", "-s", "--arg-file", "--delimiter", "--max-args",
			"--max-procs", "--max-chars",
		},
	}.Parse(words)
	input := proc.Stdin()
	if name, ok := p.Value("-a", "--arg-file"); ok {
		input = proc.Disk.ContentOf(name)
	}
	if separator, _ := p.Value("-d", "--delimiter"); len(separator) == 1 && !opaque.In(input) {
		input = strings.ReplaceAll(input, separator, "\n")
	}
	placeholder, _ := p.Value("-I", "-J", "-i", "--replace")
	if p.Has("-i", "--replace") {
		placeholder = cmp.Or(placeholder, "{}")
	}
	command := p.Operands
	if len(command) == 0 {
		command = []string{"echo"}
	}
	size, _ := p.Value("-n", "-L", "--max-args")
	items := itemsOf(proc, input, placeholder != "" || p.Has("-0", "--null", "-d", "--delimiter"))
	return forItems(proc, items, placeholder != "" || size == "1", func(batch []string) Status {
		if placeholder == "" {
			return proc.Exec(slices.Concat(command, batch))
		}
		argv := slices.Clone(command)
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], placeholder, batch[0])
		}
		return proc.Exec(argv)
	})
}

func parallel(proc *Process, words []string) Status {
	p := args.Spec{
		Ordered: true,
		Values: []string{
			"-j", "-n", "-N", "-L", "-S", "-a", "-I", "--jobs",
			"--halt", "--joblog", "--delay", "--timeout", "--colsep",
		},
	}.Parse(words)
	command := p.Operands
	items := itemsOf(proc, proc.Stdin(), true)
	if i := slices.Index(command, ":::"); i >= 0 {
		command, items = command[:i], command[i+1:]
	}
	text := strings.Join(command, " ")
	return forItems(proc, items, true, func(item []string) Status {
		switch {
		case p.Has("--dry-run", "--help"):
			return either
		case text == "":
			return proc.Spawn(item[0])
		case strings.Contains(text, "{}"):
			return proc.Spawn(strings.ReplaceAll(text, "{}", opaque.Quote(item[0])))
		}
		return proc.Spawn(text + " " + opaque.Quote(item[0]))
	})
}

// forItems runs a command once for each item, or once for all.
func forItems(proc *Process, items []string, singly bool, run func(batch []string) Status) Status {
	proc.WithoutStdin(func() {
		if !singly {
			run(items)
			return
		}
		for batch := range slices.Chunk(items, 1) {
			run(batch)
		}
	})
	return either
}
