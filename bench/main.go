// Command bench measures what hermes-sh adds to a shell, beside what each target
// compares it with, and prints the table of docs/performance.md. Run it from the
// repository's root, on a quiet Linux machine with npm and util-linux's script:
//
//	go run ./bench
//
// Arguments pick some of its rows by name, such as start, hook or make.
//
// With the argument week, and the names of some jobs if not all are wanted, it instead does a
// developer's ordinary work bare and under `hermes-sh run`, and lists the differences.
//
// The comparisons of checkpoints, undo and databases are this package's Go benchmarks.
package main

import (
	"fmt"
	"os"
	"slices"
)

// row is one line of the table.
type row struct {
	work, ours, theirs, result, target string
	met                                bool
	// floor is the result of bench/floor, if that was measured too.
	floor string
}

func (r row) verdict() string {
	switch {
	case r.target == "":
		return ""
	case r.met:
		return "yes"
	}
	return "no"
}

func main() {
	work := func() error { return printTable(os.Args[1:]) }
	if len(os.Args) > 1 && os.Args[1] == "week" {
		work = func() error { return printWeek(os.Args[2:]) }
	}
	if err := work(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// measurement gives some rows of the table.
type measurement struct {
	name    string
	measure func(*lab) ([]row, error)
}

// pick returns the measurements with some names, or with none, all of them.
func pick(names []string) ([]measurement, error) {
	all := []measurement{
		{"start", (*lab).startUp}, {"hook", (*lab).hook}, {"mcp", (*lab).mcpHook},
		{"enter", (*lab).enter}, {"output", (*lab).throughput}, {"idle", (*lab).idle},
	}
	for _, j := range jobs {
		all = append(all, measurement{j.name, j.measure})
	}
	for _, name := range names {
		if !slices.ContainsFunc(all, func(m measurement) bool { return m.name == name }) {
			return nil, fmt.Errorf("nothing is measured under the name %q", name)
		}
	}
	return slices.DeleteFunc(all, func(m measurement) bool {
		return len(names) > 0 && !slices.Contains(names, m.name)
	}), nil
}

func printTable(names []string) error {
	measurements, err := pick(names)
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "hermes-sh-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	l := &lab{root: root}
	if err := l.setUp(); err != nil {
		return err
	}
	fmt.Println("| Work | hermes-sh | Beside | Result | Floor | Target | Met |\n|---|---|---|---|---|---|---|")
	for _, m := range measurements {
		rows, err := m.measure(l)
		if err != nil {
			return err
		}
		for _, r := range rows {
			fmt.Printf("| %s | %s | %s | %s | %s | %s | %s |\n",
				r.work, r.ours, r.theirs, r.result, r.floor, r.target, r.verdict())
		}
	}
	return nil
}
