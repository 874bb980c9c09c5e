package shellargs

import (
	"fmt"
	"slices"
	"strings"
)

// Flags are hermes-sh's own options.
type Flags struct {
	Mode, Shell, Backend                          string
	Yolo, Checkpoints, NoCheckpoints, Cron, Quiet bool
	// Err says what is wrong with them, if anything.
	Err error
}

// Subcommands are hermes-sh's commands. Their names win over files of that name.
var Subcommands = []string{
	"run", "check", "rollback", "undo", "checkpoints", "approvals", "trust", "untrust", "log", "rules", "tools", "doctor", "init", "hook", "help",
}

// IsSubcommand reports whether word is one of [Subcommands].
func IsSubcommand(word string) bool { return slices.Contains(Subcommands, word) }

// Own takes hermes-sh's options from among the shell's, and returns the rest
// untouched. Nothing after the first operand is looked at.
func Own(words []string) (Flags, []string) {
	var f Flags
	rest := make([]string, 0, len(words))
	for i := 0; i < len(words); i++ {
		word := words[i]
		name, value, hasValue := strings.Cut(word, "=")
		text, flag := f.field(name)
		switch {
		case text != nil:
			if !hasValue && i+1 < len(words) {
				i++
				value = words[i]
			}
			if *text = value; value == "" {
				f.Err = fmt.Errorf("%s needs a value", name)
			}
		case flag != nil:
			if *flag = true; hasValue {
				f.Err = fmt.Errorf("%s takes no value", name)
			}
		case len(word) < 2 || word == "--" || word[0] != '-' && word[0] != '+':
			return f, append(rest, words[i:]...)
		default:
			n := min(1+valuesOf(word), len(words)-i)
			rest = append(rest, words[i:i+n]...)
			i += n - 1
		}
	}
	return f, rest
}

func (f *Flags) field(name string) (*string, *bool) {
	switch name {
	case "--mode":
		return &f.Mode, nil
	case "--shell":
		return &f.Shell, nil
	case "--backend":
		return &f.Backend, nil
	case "--yolo":
		return nil, &f.Yolo
	case "--checkpoints":
		return nil, &f.Checkpoints
	case "--no-checkpoints":
		return nil, &f.NoCheckpoints
	case "--cron":
		return nil, &f.Cron
	case "--quiet":
		return nil, &f.Quiet
	}
	return nil, nil
}

// valuesOf returns how many of the following words a shell's option takes.
func valuesOf(option string) int {
	switch {
	case slices.Contains([]string{"--rcfile", "--init-file", "-rcfile", "-init-file", "--emulate"}, option):
		return 1
	case option[1] != '-' && strings.ContainsAny(option[len(option)-1:], "oO"):
		return 1
	}
	return 0
}
