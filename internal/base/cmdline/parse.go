package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Parse reads a whole argument list, the program's name included. With an error,
// which is the user's, it still returns as much as could be read.
func Parse(argv []string) (Invocation, error) {
	if len(argv) == 0 {
		return Invocation{}, nil
	}
	in := Invocation{Args: argv[1:]}
	flags := in.Flags.set()
	rest, err := takeFlags(flags, in.Args)
	in.Operands = rest
	if len(rest) > 0 && !isShellName(argv[0]) {
		err = cmp.Or(err, in.readCommand(flags, rest))
	}
	err = cmp.Or(err, in.Flags.normalise())
	return in, err
}

// ParseShell reads the arguments of hermes-sh as a shell, where no word is a subcommand.
func ParseShell(args []string) (Invocation, error) { return Parse(append([]string{"sh"}, args...)) }

// isShellName reports whether hermes-sh was started under a name that makes every
// argument a shell's, or one of its own helpers'.
func isShellName(arg0 string) bool {
	name := strings.TrimPrefix(path.Base(arg0), "-")
	return wild.OneOf(name, "sh", "bash", "zsh", "fish", "dash",
		"hermes-sh-*-gate", "hermes-sh-enter-sandbox", "sudo", "su", "doas")
}

// readCommand reads words that may start with a subcommand.
func (in *Invocation) readCommand(flags *pflag.FlagSet, words []string) error {
	name := Command(words[0])
	words = words[1:]
	i := slices.IndexFunc(subcommands, func(s subcommand) bool { return s.name == name })
	switch {
	case name == "--help":
		name = Help
	case name == "--version":
		name = Version
	case name == cobra.ShellCompNoDescRequestCmd:
		name = Complete
	case i < 0 && name != Help && name != Complete:
		return nil
	}
	in.Command = name
	in.Operands = words
	if i < 0 {
		return nil
	}
	in.Args = slices.Concat(in.Args[:len(in.Args)-len(words)-1], words)
	return in.readSubcommand(subcommands[i], flags, words)
}

func (in *Invocation) readSubcommand(s subcommand, flags *pflag.FlagSet, words []string) error {
	cmd := s.build(&in.Options, flags)
	if err := cmp.Or(cmd.ParseFlags(words), needValues(cmd.Flags())); err != nil {
		in.Operands = nil
		return err
	}
	in.Operands = cmd.Flags().Args()
	if wantsHelp, _ := cmd.Flags().GetBool("help"); wantsHelp {
		// Help exits 0, which from check would mean that the command is allowed.
		if s.name == Check && len(in.Operands) > 0 {
			return errors.New("put the command in quotes, or after --")
		}
		*in = Invocation{Command: Help, Operands: []string{string(s.name)}}
		return nil
	}
	if dashes := cmd.ArgsLenAtDash(); s.takesPaths && dashes >= 0 {
		in.Paths = in.Operands[dashes:]
		in.Operands = in.Operands[:dashes]
	}
	if cmd.Flags().Changed("limit") && in.Limit < 1 {
		return fmt.Errorf("-n takes a number above 0, not %d", in.Limit)
	}
	f, err := in.readVerb(s)
	switch {
	case err != nil:
		return err
	case len(in.Operands) == 0 && f.needs != "":
		return fmt.Errorf("%s needs %s", cmp.Or(string(f.verb), string(s.name)), f.needs)
	case len(in.Operands) > f.most && s.takesPaths:
		return fmt.Errorf("unexpected argument %q; paths go after --", in.Operands[f.most])
	case len(in.Operands) > f.most:
		return fmt.Errorf("unexpected argument %q", in.Operands[f.most])
	}
	return nil
}

// readVerb finds the form of the subcommand that the operands have.
func (in *Invocation) readVerb(s subcommand) (form, error) {
	usual := s.forms[0]
	for _, f := range s.forms {
		if f.verb != "" && string(f.verb) == in.Operand(0) {
			in.Verb = f.verb
			in.Operands = in.Operands[1:]
			return f, nil
		}
	}
	if usual.verb != "" && len(in.Operands) > 0 {
		return usual, fmt.Errorf("%s has no command %q", s.name, in.Operand(0))
	}
	in.Verb = usual.verb
	return usual, nil
}
