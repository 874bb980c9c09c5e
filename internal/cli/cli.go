// Package cli is hermes-sh's command line.
package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hermes-sh/hermes-sh/interceptor"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
	"github.com/hermes-sh/hermes-sh/prompt"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

// usageError is a fault in the arguments.
type usageError struct{ error }

func usagef(format, detail string) error { return usageError{fmt.Errorf(format, detail)} }

// exitStatus ends a command that has said all that it needs to.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// invocation is a subcommand's arguments and surroundings.
type invocation struct {
	args.Parsed
	flags shellargs.Flags
	guard *guard.Guard
	dir   string
	at    guard.Place
}

// Main runs hermes-sh with a whole argument list, and returns its exit status.
func Main(argv []string) int {
	if len(argv) < 2 {
		return interceptor.Shell(append(argv, "hermes-sh")[:1])
	}
	flags, rest := shellargs.Own(argv[1:])
	// Under a shell's name, every argument is that shell's.
	if len(rest) == 0 || wild.OneOf(strings.TrimPrefix(filepath.Base(argv[0]), "-"), "sh", "bash", "zsh", "fish", "dash", "hermes-sh-*-gate", "hermes-sh-enter-sandbox") {
		return interceptor.Shell(argv)
	}
	name, words := rest[0], rest[1:]
	options := words
	if end := slices.Index(words, "--"); end >= 0 {
		options = words[:end]
	}
	switch {
	case name == "--version":
		fmt.Println("hermes-sh", version())
		return 0
	case name == "--help" || name == "help":
		return showHelp(append(words, "hermes-sh")[0])
	case !shellargs.IsSubcommand(name):
		return interceptor.Shell(argv)
	case len(options) > 0 && wild.OneOf(options[0], "--help", "-h"), name != "run" && name != "check" && slices.Contains(options, "--help"):
		return showHelp(name)
	case name == "run":
		return interceptor.Run(slices.Concat(argv[1:len(argv)-len(rest)], words))
	case name == "hook":
		return interceptor.Hook(strings.Join(words, " "))
	}
	return report(name, invoke(commandNamed(name), flags, words))
}

func invoke(c command, flags shellargs.Flags, words []string) error {
	in := &invocation{Parsed: args.Spec{Values: strings.Fields(c.values)}.Parse(words), flags: flags, dir: project.WorkingDir()}
	for _, f := range in.Flags {
		if !slices.Contains(strings.Fields(c.switches+" "+c.values), f.Name) {
			return usagef("there is no option %s", f.Name)
		}
		if slices.Contains(strings.Fields(c.values), f.Name) && f.Value == "" {
			return usagef("%s needs a value", f.Name)
		}
	}
	if mode, ok := in.Value("--mode"); ok {
		in.flags.Mode = mode
	}
	if backend, ok := in.Value("--backend"); ok {
		in.flags.Backend = backend
	}
	if _, err := config.ParseMode(in.flags.Mode); in.flags.Err != nil || in.flags.Mode != "" && err != nil {
		return usageError{cmp.Or(in.flags.Err, err)}
	}
	in.flags.Yolo, in.flags.Cron = flags.Yolo || in.Has("--yolo"), flags.Cron || in.Has("--cron")
	in.flags.Checkpoints, in.flags.NoCheckpoints = flags.Checkpoints || in.Has("--checkpoints"), flags.NoCheckpoints || in.Has("--no-checkpoints")
	in.guard = guard.New(in.flags, nil)
	in.at = in.guard.PlaceOf(in.dir)
	return c.run(in)
}

func report(name string, err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	fmt.Fprintf(os.Stderr, "hermes-sh: %s\n", display.Text(err.Error()))
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(os.Stderr, "see `hermes-sh %s --help`\n", name)
		return 2
	} else if errors.Is(err, snapshot.ErrNotFound) {
		fmt.Fprintln(os.Stderr, "`hermes-sh checkpoints list --all` shows what was saved")
	}
	return 1
}

// atMost reports a usage error if there are more operands than n.
func (in *invocation) atMost(n int) error {
	if len(in.Operands) > n {
		return usagef("unexpected argument %q", in.Operands[n])
	}
	return nil
}

// path makes an argument absolute, with the links above it resolved.
func (in *invocation) path(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(in.at.Dir, name)
	}
	name = filepath.Clean(name)
	return filepath.Join(project.Real(filepath.Dir(name)), filepath.Base(name))
}

// short returns a path as a person here would write it.
func (in *invocation) short(path string) string {
	if rest, ok := strings.CutPrefix(path, in.at.Dir+"/"); ok {
		path = rest
	}
	return display.Line(path, 1000)
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// table prints rows in columns, beneath a heading.
func table(heading []string, rows [][]string) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{heading}, rows...) {
		for i := range row {
			row[i] = display.Line(row[i], 160)
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return "never"
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return display.Count(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return display.Count(int(d.Hours()), "hour") + " ago"
	default:
		return display.Count(int(d.Hours()/24), "day") + " ago"
	}
}

// confirm asks on the terminal, unless --yes was given.
func (in *invocation) confirm(question string) error {
	if in.Has("--yes", "-y") {
		return nil
	}
	yes, err := prompt.Confirm(question)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w; add --yes to go ahead", err)
	}
	if !yes {
		return errors.New("nothing was changed")
	}
	return nil
}
