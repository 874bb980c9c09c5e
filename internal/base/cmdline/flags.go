package cmdline

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
)

// Flags are the options that say how commands are governed. They may stand among a
// shell's options, before any subcommand, and after run and check.
type Flags struct {
	// Mode is empty when it is not given. It and Backend are in lower case.
	Mode           mode.Mode
	Shell, Backend string

	Yolo, Checkpoints, NoCheckpoints, Cron, Quiet bool
}

// set returns the flags' definitions, which write to f.
func (f *Flags) set() *pflag.FlagSet {
	set := pflag.NewFlagSet("hermes-sh", pflag.ContinueOnError)
	set.StringVar((*string)(&f.Mode), "mode", "",
		"how findings are decided: `MODE` is manual, smart (the default) or off")
	set.BoolVar(&f.Yolo, "yolo", false, "run findings unasked; hardline rules and deny globs still block")
	set.BoolVar(&f.Cron, "cron", false, "this is a scheduled job, so approvals.cron_mode answers")
	set.BoolVar(&f.Checkpoints, "checkpoints", false, "save files first, whatever the settings say")
	set.BoolVar(&f.NoCheckpoints, "no-checkpoints", false, "save nothing")
	set.StringVar(&f.Shell, "shell", "", "the real `SHELL`")
	set.StringVar(&f.Backend, "backend", "",
		"where commands run: `BACKEND` is local, bwrap, docker, podman, singularity, ssh, modal, daytona or vercel")
	set.BoolVar(&f.Quiet, "quiet", false, "print no notes on commands that are allowed")
	return set
}

// normalise puts the values in lower case, and checks the mode.
func (f *Flags) normalise() (err error) {
	f.Backend = strings.ToLower(f.Backend)
	if f.Mode != "" {
		f.Mode, err = mode.Parse(string(f.Mode))
	}
	return err
}

// needValues reports an option that was given an empty value.
func needValues(set *pflag.FlagSet) (err error) {
	set.Visit(func(f *pflag.Flag) {
		if f.Value.String() == "" {
			err = fmt.Errorf("--%s needs a value", f.Name)
		}
	})
	return err
}

// takeFlags takes the options of a set from among a shell's, and returns the rest
// untouched. Nothing from the first operand on is looked at.
func takeFlags(set *pflag.FlagSet, words []string) (rest []string, err error) {
	rest = make([]string, 0, len(words))
	for len(words) > 0 && shellargs.IsOption(words[0]) {
		option, value, hasValue := strings.Cut(words[0], "=")
		name, isLong := strings.CutPrefix(option, "--")
		flag := set.Lookup(name)
		if flag == nil || !isLong {
			n := min(shellargs.Width(words[0]), len(words))
			rest = append(rest, words[:n]...)
			words = words[n:]
			continue
		}
		words = words[1:]
		switch isSwitch := flag.NoOptDefVal != ""; {
		case isSwitch && hasValue:
			err = fmt.Errorf("%s takes no value", option)
			continue
		case isSwitch:
			value = flag.NoOptDefVal
		case !hasValue && len(words) > 0:
			value = words[0]
			words = words[1:]
		}
		err = cmp.Or(err, set.Set(name, value))
	}
	return append(rest, words...), cmp.Or(err, needValues(set))
}
