package lines

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/shellinit"
)

// live returns surroundings that look names up in the live shell, as the classifier needs them.
func (l *Server) live(in classify.Surroundings, lineID string) classify.Surroundings {
	known := map[reply][]string{}
	describe := func(verb, name string) []string {
		query := reply{verb: verb, text: name}
		d, asked := known[query]
		if asked || l.early != nil || len(name) > 256 || strings.ContainsAny(name, "\x00\n[]") || name == "" {
			return d
		}
		l.send(lineID, query)
		if m := l.receive(); len(m) < 2 || m[0] != "answer" {
			l.early = append(m, "")
		} else {
			d = m[1:]
		}
		known[query] = d
		return d
	}
	in.Var = func(name string) (classify.Variable, bool) {
		if !syntax.ValidName(name) || strings.HasPrefix(name, "__hermes_") || strings.HasPrefix(name, "__fish_") {
			return classify.Variable{}, false
		}
		d := describe("variable", name)
		if len(d) == 0 || d[0] == "" {
			return classify.Variable{}, false
		}
		if l.shell == shellinit.Fish && strings.HasSuffix(name, "PATH") {
			d = []string{d[0], strings.Join(d[1:], ":")}
		}
		return classify.Variable{Values: d[1:], Local: !strings.Contains(d[0], "x")}, true
	}
	in.Alias = func(name string) (string, bool) {
		if d := describe("command", name); len(d) == 3 && d[0] == "alias" {
			return d[1], true
		}
		return "", false
	}
	in.Function = func(name string) (string, bool) {
		if d := describe("command", name); len(d) == 3 && d[2] != "" {
			return d[2], true
		}
		return "", false
	}
	return in
}
