package shellargs

import "strings"

// fishOptions pairs long options with their letters.
var fishOptions = [][2]string{
	{"command", "c"}, {"init-command", "C"}, {"interactive", "i"}, {"login", "l"}, {"no-execute", "n"}, {"help", "h"},
	{"version", "v"}, {"features", "f"}, {"debug", "d"},
	{"debug-output", "o"}, {"profile", "p"}, {"profile-startup", "p"},
}

// fishValues are the letters that take a value.
const fishValues = "cCfdopD"

func parseFish(words []string) Call {
	p := parser{words: words}
	var commands []string
	apply := func(letter, value string) {
		switch letter {
		case "c":
			commands = append(commands, value)
		case "C":
			p.call.Prelude = append(p.call.Prelude, value)
		case "i":
			p.call.Interactive = true
		case "l":
			p.call.Login = true
		case "n", "h", "v":
			p.call.NoExec = true
		}
	}
	for p.at < len(words) && len(words[p.at]) > 1 && words[p.at][0] == '-' {
		word := p.take()
		if word == "--" {
			break
		}
		letters, attached := word[1:], false
		if long, ok := strings.CutPrefix(word, "--"); ok {
			name, value, hasValue := strings.Cut(long, "=")
			if letters, attached = "", hasValue; name != "" {
				letters = fishLetter(name) + value
			}
		}
		for i := range len(letters) {
			letter, value := letters[i:i+1], letters[i+1:]
			if !strings.Contains(fishValues, letter) {
				apply(letter, "")
				continue
			}
			if value == "" && !attached {
				value = p.take()
			}
			apply(letter, value)
			break
		}
	}
	c, operands := p.call, words[min(p.at, len(words)):]
	c.Flags = words[:len(words)-len(operands)]
	switch {
	case len(commands) > 0:
		c.Source, c.Text, c.Args = Command, strings.Join(commands, "\n"), operands
	case len(operands) > 0:
		c.Source, c.Name, c.Args = File, operands[0], operands[1:]
	}
	return c
}

func fishLetter(prefix string) string {
	for _, o := range fishOptions {
		if strings.HasPrefix(o[0], prefix) {
			return o[1]
		}
	}
	return "_"
}
