// Package cli carries out hermes-sh's subcommands. Package cmdline reads their arguments.
package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/interceptor"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/ssh"
	"github.com/hermes-sh/hermes-sh/prompt"
	"github.com/hermes-sh/hermes-sh/snapshot/earlier"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// usageError is a fault in the arguments.
type usageError struct{ error }

func usagef(format, detail string) error { return usageError{fmt.Errorf(format, detail)} }

// exitStatus ends a command that has said all that it needs to.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// invocation is a subcommand's arguments and surroundings.
type invocation struct {
	cmdline.Invocation
	guard    *guard.Guard
	at       project.Place
	progress progress
	// endTurn lets another undo begin.
	endTurn func()
}

// Main runs hermes-sh with a whole argument list, and returns its exit status.
func Main(argv []string) int {
	if len(argv) == 0 {
		argv = []string{"hermes-sh"}
	}
	parsed, err := cmdline.Parse(argv)
	switch {
	case parsed.Command == cmdline.Shell:
		return interceptor.Shell(argv)
	case err != nil:
		return report(parsed.Command, usageError{err})
	case parsed.Command == cmdline.Run:
		return interceptor.Run(parsed.Args)
	case parsed.Command == cmdline.Hook:
		return interceptor.Hook(parsed.Operand(0))
	}
	in := &invocation{Invocation: parsed, guard: guard.New(parsed.Flags, nil)}
	in.at = in.guard.PlaceOf(project.WorkingDir())
	if in.isAboutCommands() && strings.EqualFold(in.guard.Config(in.at).Backend, ssh.Kind.Name) {
		if status, handled := interceptor.Elsewhere(parsed, argv[1:]); handled {
			return status
		}
	}
	return report(in.Command, in.carryOut())
}

// isAboutCommands reports whether the subcommand needs the disk that commands run on.
func (in *invocation) isAboutCommands() bool {
	switch in.Command {
	case cmdline.Undo, cmdline.Redo, cmdline.Rollback, cmdline.Review, cmdline.Blame, cmdline.Sessions:
		return true
	case cmdline.Check:
		return !in.Files
	case cmdline.Checkpoints:
		// A prune that hermes-sh starts itself is for this machine's store.
		return !in.Background && !in.Quick
	}
	return false
}

func (in *invocation) carryOut() error {
	work := map[cmdline.Command]func(*invocation) error{
		cmdline.Check:       check,
		cmdline.Rollback:    oneAtATime(rollback),
		cmdline.Undo:        oneAtATime(undoAsNamed),
		cmdline.ShowStatus:  showStatus,
		cmdline.Redo:        oneAtATime(redo),
		cmdline.Sessions:    sessions,
		cmdline.Review:      showReview,
		cmdline.Blame:       blame,
		cmdline.Checkpoints: checkpoints,
		cmdline.Approvals:   approvals,
		cmdline.Trust:       trust,
		cmdline.Untrust:     untrust,
		cmdline.Log:         showLog,
		cmdline.Rules:       listRules,
		cmdline.Tools:       tools,
		cmdline.Sandboxes:   sandboxes,
		cmdline.Doctor:      doctor,
		cmdline.Demo:        playDemo,
		cmdline.Init:        initAgent,
		cmdline.Uninstall:   uninstall,
		cmdline.Help:        showHelp,
		cmdline.Version:     showVersion,
		cmdline.Complete:    complete,
	}
	isStatus := in.Command == cmdline.ShowStatus && !in.Prompt
	if isStatus || in.Command == cmdline.Checkpoints || in.Command != cmdline.Check && in.isAboutCommands() {
		warnOf(earlier.Migrate(in.guard.Store()))
	}
	if isStatus || in.isOneOf(cmdline.Review, cmdline.Sessions, cmdline.Checkpoints) {
		in.warnOfHalfDone()
	}
	// Nearly all that these read stays until they end, so collecting meanwhile is wasted.
	if in.isOneOf(cmdline.Review, cmdline.Blame, cmdline.Sessions, cmdline.Undo, cmdline.Redo) {
		debug.SetGCPercent(400)
	}
	return work[in.Command](in)
}

func (in *invocation) isOneOf(commands ...cmdline.Command) bool {
	return slices.Contains(commands, in.Command)
}

// report prints what went wrong, and returns the exit status.
func report(command cmdline.Command, err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return voice.Complain(voice.Usage, fmt.Errorf("%w\nsee `hermes-sh %s --help`", err, command))
	}
	if errors.Is(err, checkpoint.ErrNotFound) {
		err = fmt.Errorf("%w\n`hermes-sh checkpoints list --all` shows what was saved", err)
	}
	if errors.Is(err, journal.ErrNotFound) {
		err = fmt.Errorf("%w\n`hermes-sh sessions --all` lists the sessions, "+
			"and `hermes-sh review` their commands", err)
	}
	return voice.Complain(1, err)
}

// path makes an argument absolute, with the links above it resolved.
func (in *invocation) path(name string) string {
	name = filepath.Clean(paths.From(in.at.Dir, name))
	return filepath.Join(project.Real(filepath.Dir(name)), filepath.Base(name))
}

// paths returns those that follow "--".
func (in *invocation) paths() (all []string) {
	for _, name := range in.Paths {
		all = append(all, in.path(name))
	}
	return all
}

// short returns a path as a person here would write it.
func (in *invocation) short(path string) string {
	if rest, ok := strings.CutPrefix(path, in.at.Dir+"/"); ok {
		path = rest
	}
	return display.Line(path, 1000)
}

// confirm asks on the terminal, unless --yes was given.
func (in *invocation) confirm(question string) error {
	if in.Yes {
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
