package cmdline

import (
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// subcommand describes one of the commands.
type subcommand struct {
	name Command
	// usage is what follows the name.
	usage, summary, help, examples string
	// forms has the usual one first.
	forms []form
	// governs says that it takes the [Flags] after its name too.
	governs bool
	// takesPaths says that what follows "--" is [Invocation.Paths].
	takesPaths bool
	// define, if not nil, adds its options.
	define func(*pflag.FlagSet, *Options)
}

// form is a verb, if any, and the operands that go with it.
type form struct {
	verb Verb
	// needs names the operand that must be there, if any.
	needs string
	most  int
}

const unlimited = math.MaxInt

func (s subcommand) build(options *Options, flags *pflag.FlagSet) *cobra.Command {
	cmd := &cobra.Command{
		Use:     strings.TrimSpace(string(s.name) + " " + s.usage),
		Short:   s.summary,
		Long:    s.help,
		Example: s.examples,
		Args:    cobra.ArbitraryArgs,
		Run:     describedOnly,

		DisableFlagsInUseLine: true,
	}
	cmd.Flags().SortFlags = false
	for _, f := range s.forms {
		if f.verb != "" {
			cmd.ValidArgs = append(cmd.ValidArgs, string(f.verb))
		}
	}
	if s.define != nil {
		s.define(cmd.Flags(), options)
	}
	if s.governs {
		cmd.Flags().AddFlagSet(flags)
	}
	cmd.InitDefaultHelpFlag()
	return cmd
}

// describedOnly stands in for a command's work, since cobra lists only commands that
// have some. The program acts on what [Parse] returns.
func describedOnly(*cobra.Command, []string) {}

// Tree returns the whole command line, for the help, the man pages and the completions.
func Tree() *cobra.Command {
	flags := new(Flags).set()
	root := &cobra.Command{
		Use:     "hermes-sh [OPTION...] [-c CMD | FILE] [ARG...]",
		Short:   "judge each command before the real shell runs it",
		Long:    shellHelp,
		Example: shellExamples,
		Args:    cobra.ArbitraryArgs,
		Run:     describedOnly,

		DisableFlagsInUseLine: true,
		DisableAutoGenTag:     true,
		CompletionOptions:     cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.Flags().AddFlagSet(flags)
	// The short forms are the real shell's.
	root.Flags().Bool("version", false, "print the version")
	root.Flags().Bool("help", false, "print this help")
	for _, s := range subcommands {
		root.AddCommand(s.build(new(Options), flags))
	}
	root.InitDefaultHelpCmd()
	return root
}

// Suggestion returns the subcommand that a word is a slip for, or "".
func Suggestion(word string) string {
	root := Tree()
	for root.SuggestionsMinimumDistance = 1; root.SuggestionsMinimumDistance <= 2; root.SuggestionsMinimumDistance++ {
		if close := root.SuggestionsFor(word); len(close) > 0 && len(word) > 2 {
			return close[0]
		}
	}
	return ""
}
