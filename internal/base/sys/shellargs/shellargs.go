// Package shellargs reads a shell's command line, to find the code that the
// shell would run.
package shellargs

import (
	"slices"
	"strings"
)

// Source is where a shell takes its commands from.
type Source uint8

// The sources.
const (
	Stdin Source = iota
	Command
	File
)

// Call is what a shell's arguments ask of it.
type Call struct {
	Source Source
	// Text is the command, when Source is Command.
	Text string
	// Prelude holds further commands that run first.
	Prelude []string
	// Name is $0 if the arguments give it, and so the script's path for File.
	Name string
	Args []string
	// Options names the options that are turned on and change what text means.
	Options []string
	// Flags are the words before the operands, less the long options of bash
	// that choose its start-up files.
	Flags           []string
	NoRC, NoProfile bool
	RCFile          string

	Interactive, Login bool
	// NoExec is set when the shell would run nothing: it only checks syntax or
	// prints its help.
	NoExec bool
}

// Parse reads the arguments of the shell with this name. Any name but zsh and
// fish is read as bash, whose spellings include those of dash.
func Parse(shell string, words []string) Call {
	if shell == "fish" {
		return parseFish(words)
	}
	p := parser{zsh: shell == "zsh", words: words}
	p.longOptions()
	for p.at < len(words) && p.option() {
	}
	c, operands := p.call, words[min(p.at, len(words)):]
	c.NoExec = p.help || p.noexec && !c.Interactive
	switch {
	case p.command && p.stdin && len(operands) > 0 && (shell == "dash" || shell == "sh"):
		// Dash runs the command and then goes on to stdin.
		c.Prelude = operands[:1]
		return c
	case p.command:
		// Without its text, the shell only complains.
		c.Source, c.NoExec = Command, c.NoExec || len(operands) == 0
		if len(operands) > 0 {
			c.Text, operands = operands[0], operands[1:]
		}
	case p.stdin || len(operands) == 0:
		c.Args = operands
		return c
	default:
		c.Source = File
	}
	if len(operands) > 0 {
		c.Name, c.Args = operands[0], operands[1:]
	}
	return c
}

type parser struct {
	zsh   bool
	words []string
	at    int
	call  Call

	command, stdin, noexec, help bool
}

func (p *parser) take() string {
	if p.at++; p.at <= len(p.words) {
		return p.words[p.at-1]
	}
	return ""
}

// longOptions reads bash's long options, which come first and may have one dash.
func (p *parser) longOptions() {
	for !p.zsh && p.at < len(p.words) && strings.HasPrefix(p.words[p.at], "-") {
		word := p.words[p.at]
		switch strings.TrimPrefix(word[1:], "-") {
		case "rcfile", "init-file":
			p.at++
			p.call.RCFile = p.take()
			continue
		case "norc":
			p.call.NoRC = true
		case "noprofile":
			p.call.NoProfile = true
		case "login":
			p.call.Login = true
		case "help", "version":
			p.help = true
		case "posix", "noediting", "restricted", "verbose", "debug",
			"debugger", "dump-strings", "dump-po-strings", "pretty-print":
			p.call.Flags = append(p.call.Flags, word)
		default:
			return
		}
		p.at++
	}
}

// option reads one word of options, and reports whether more may follow.
func (p *parser) option() bool {
	word, start := p.words[p.at], p.at
	if word == "--" || word == "-" || word == "+" && p.zsh {
		p.at++
		return false
	}
	if word == "" || word[0] != '-' && word[0] != '+' {
		return false
	}
	p.at++
	on, more := word[0] == '-', true
	switch {
	case word == "--emulate":
		p.take()
	case strings.HasPrefix(word[1:], "-"):
		p.named(word[2:], on)
	default:
		more = p.letters(word[1:], on)
	}
	p.call.Flags = append(p.call.Flags, p.words[start:min(p.at, len(p.words))]...)
	return more
}

func (p *parser) letters(letters string, on bool) (more bool) {
	more = true
	for i, letter := range letters {
		switch letter {
		case 'c':
			p.command = true
		case 's':
			p.stdin = on || !p.zsh
		case 'i':
			p.call.Interactive = on
		case 'l':
			p.call.Login = true
		case 'n':
			p.named("noexec", on)
		case 'e':
			p.named("errexit", on)
		case 'u':
			p.named("nounset", on)
		case 'a':
			p.named("allexport", on)
		case 'f':
			if p.zsh {
				p.call.NoRC = on
			} else {
				p.named("noglob", on)
			}
		case 'b', '-':
			more = more && !p.zsh
		case 'o', 'O':
			if p.zsh && letter == 'O' {
				continue
			}
			if p.zsh && i+1 < len(letters) {
				p.named(letters[i+1:], on)
				return more
			}
			p.named(p.take(), on)
		}
	}
	return more
}

func (p *parser) named(name string, on bool) {
	name = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
	switch name {
	case "help", "version":
		p.help = true
	case "noexec":
		p.noexec = on
	case "exec":
		p.noexec = !on
	case "login":
		p.call.Login = on
	case "interactive":
		p.call.Interactive = on
	case "shinstdin", "stdin":
		p.stdin = on
	case "norcs":
		p.call.NoRC = on
	case "rcs":
		p.call.NoRC = !on
	default:
		p.call.Options = slices.DeleteFunc(p.call.Options, func(o string) bool { return o == name })
		if on {
			p.call.Options = append(p.call.Options, name)
		}
	}
}

// IsOption reports whether a word is one of a shell's options, and not their end.
func IsOption(word string) bool {
	return len(word) > 1 && word != "--" && (word[0] == '-' || word[0] == '+')
}

// Width returns how many words an option takes up, itself included.
func Width(option string) int {
	isLongWithValue := slices.Contains([]string{
		"--rcfile", "--init-file", "-rcfile", "-init-file", "--emulate",
	}, option)
	namesSetting := option[1] != '-' && strings.ContainsAny(option[len(option)-1:], "oO")
	if isLongWithValue || namesSetting {
		return 2
	}
	return 1
}
