package classify

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/programs"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// Pattern is a rule's test of a command, in the language of the built-in rules. It is a
// program's name and then terms, with spaces between:
//
//	word          the next operand
//	...           any number of operands
//	+word         some operand from here on
//	$             no further operand
//	-f|--force    one of these flags
//	--type=a|b    the flag with one of these values
//	!term         the flag or operand is absent
//
// Words take | for alternatives and * for any text. Letter case matters only in flags.
// A command with --help matches nothing.
type Pattern struct{ own rules.Own }

// CompilePattern reads a pattern. ValueFlags are the program's flags that take a value.
func CompilePattern(text string, valueFlags []string) (Pattern, error) {
	own, err := rules.Compile(text, valueFlags)
	return Pattern{own}, err
}

// Match reports whether a command matches.
func (p Pattern) Match(c Command) bool {
	for _, argv := range [][]string{c.Argv, c.Tool} {
		if len(argv) > 0 && p.own.Match(programs.NameOf(argv[0]), argv[1:]) {
			return true
		}
	}
	return false
}
