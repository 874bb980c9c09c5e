package interceptor

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/shellinit"
)

// lineServer is the other end of a shell's hook. Package shellinit has the protocol.
type lineServer struct {
	*session
	shell   shellinit.Shell
	dialect classify.Dialect
	// underRun says that whoever types here is governed too.
	underRun bool
	watch    watchdog
	// typed says that Enter was pressed since YOLO was last toggled.
	typed atomic.Bool

	in  *bufio.Reader
	out *os.File
	// early is a message that arrived in place of an answer.
	early []string
}

// open holds both ends of each pipe, so that the hook's opening never waits.
func (l *lineServer) open() error {
	var ends [2]*os.File
	for i, name := range []string{"/ask", "/reply"} {
		err := unix.Mkfifo(l.dir+name, 0o600)
		if err == nil {
			ends[i], err = os.OpenFile(l.dir+name, os.O_RDWR, 0)
		}
		if err != nil {
			return err
		}
	}
	l.in, l.out = bufio.NewReader(ends[0]), ends[1]
	return nil
}

func (l *lineServer) onEnter() {
	l.typed.Store(true)
	if warning := l.watch.check(l.relay.Foreground()); warning != "" {
		l.relay.Say("hermes-sh: warning: " + warning)
	}
}

// receive returns the next message, or nil when there will be none.
func (l *lineServer) receive() (fields []string) {
	if fields, l.early = l.early, nil; fields != nil {
		return fields
	}
	for count := 0; count == 0 || len(fields) < count; {
		field, err := l.in.ReadString(0)
		if err != nil {
			return nil
		}
		if field = field[:len(field)-1]; count > 0 {
			fields = append(fields, field)
		} else if n, err := strconv.Atoi(field); err == nil {
			count = max(n, 0)
		}
	}
	return fields
}

// reply is a verb of the protocol, with its text and code.
type reply struct{ verb, text, code string }

func (l *lineServer) send(id string, r reply) {
	_, _ = l.out.WriteString(strings.Join([]string{id, r.verb, r.text, r.code, ""}, "\x00"))
}

func (l *lineServer) serve() {
	for m := l.receive(); m != nil; m = l.receive() {
		switch {
		case m[0] == "prompt" && len(m) == 2:
			l.watch.heard()
			l.line.Store(nil)
			// Terminals open a new pane in the folder of their own child, which is this process.
			if l.box != nil {
				m[1] = l.guard.PlaceIn(l.reach(), m[1]).Dir
			}
			_ = os.Chdir(m[1])
		case m[0] == "line" && len(m) >= 6:
			l.send(m[1], l.answer(typedLine{id: m[1], dir: m[2], options: m[3], earlier: m[4], text: m[5], params: m[6:]}))
		}
	}
}

type typedLine struct {
	id, dir, options, earlier, text string
	params                          []string
}

func stop(message string, status int) reply {
	return reply{"stop", message, fmt.Sprint("return ", status)}
}

func (l *lineServer) answer(t typedLine) reply {
	if t.earlier != "whole" {
		t.text = t.earlier + t.text
		var complete []bool
		for _, ok := range pieces(strings.NewReader(t.text+"\n"), l.dialect) {
			complete = append(complete, ok)
		}
		switch unfinished := slices.Index(complete, false); {
		case unfinished == 0:
			return reply{verb: "more"}
		case unfinished > 0:
			// Bash would run the finished part at once, so it all stays in the editor.
			return reply{verb: "edit"}
		}
	}
	if r, isSlash := l.slash(t.text); isSlash {
		return r
	}
	at := l.guard.PlaceIn(l.reach(), t.dir)
	result := classify.Classify(t.text, l.surroundings(t, at))
	if l.early != nil {
		return stop("", guard.RefusedStatus) // The hook was interrupted, and has moved on.
	}
	v := l.guard.Decide(context.Background(), guard.Request{Way: audit.Interactive, Text: t.text, Dialect: l.dialect, At: at, Result: result})
	if !v.Allowed {
		return stop(v.Message, guard.RefusedStatus)
	}
	l.line.Store(v.Line)
	return l.nestedShells(result, reply{verb: "run", text: v.Message})
}

// nestedShells has the shells that a line opens start through hermes-sh.
func (l *lineServer) nestedShells(result classify.Result, r reply) reply {
	var paths []string
	divert := false
	for _, c := range result.Commands {
		if !c.Shell || filepath.Base(c.Argv[0]) == "hermes-sh" {
			continue
		}
		if _, ok := shellinit.Named(filepath.Base(c.Argv[0])); !ok || l.box != nil {
			r.text += "hermes-sh: warning: " + notGoverned(filepath.Base(c.Argv[0])) + "\n"
			l.watch.excuseNext.Store(true)
			continue
		}
		if divert = true; strings.Contains(c.Argv[0], "/") && display.Words(c.Argv[:1]) == c.Argv[0] && !isSelf(c.Argv[0]) {
			paths = append(paths, c.Argv[0])
		}
	}
	if divert {
		r.code = l.shell.Divert(l.dir+nestedLinks, self(), paths)
	}
	return r
}

// surroundings looks names up in the live shell, as the classifier needs them.
func (l *lineServer) surroundings(t typedLine, at guard.Place) classify.Surroundings {
	known := map[reply][]string{}
	describe := func(verb, name string) []string {
		query := reply{verb: verb, text: name}
		d, asked := known[query]
		if asked || l.early != nil || len(name) > 256 || strings.ContainsAny(name, "\x00\n[]") || name == "" {
			return d
		}
		l.send(t.id, query)
		if m := l.receive(); len(m) < 2 || m[0] != "answer" {
			l.early = append(m, "")
		} else {
			d = m[1:]
		}
		known[query] = d
		return d
	}
	in := l.guard.Surroundings(t.dir, at, os.LookupEnv)
	in.Dialect, in.Interactive, in.Options, in.Args = l.dialect, true, strings.Split(t.options, ":"), append([]string{string(l.shell)}, t.params...)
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
