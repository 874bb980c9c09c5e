// Package lines judges a shell's commands one at a time, before the shell runs each. A
// [Server] gets them from the hook of an interactive shell, and a [Feeder] from stdin.
package lines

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

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/save/unwatched"
	"github.com/hermes-sh/hermes-sh/shellinit"
)

// Server is the other end of a shell's hook. Package shellinit has the protocol.
type Server struct {
	*session.Supervisor
	shell shellinit.Shell
	// underRun says that whoever types here is governed too.
	underRun bool
	watch    watchdog
	// typed says that Enter was pressed since YOLO was last toggled.
	typed atomic.Bool

	in  *bufio.Reader
	out *os.File
	// early is a message that arrived in place of an answer.
	early []string
	// scanned is the situation of the line that is running, if its end is to be told.
	scanned *judgement.Situation
}

// Open makes the hook's pipes, in a session that has a terminal. It holds both ends of
// each, so that the hook's opening never waits.
func Open(s *session.Supervisor, hooked shellinit.Shell, underRun bool) (*Server, error) {
	var ends [2]*os.File
	for i, name := range []string{"/ask", "/reply"} {
		err := unix.Mkfifo(s.Dir+name, 0o600)
		if err == nil {
			ends[i], err = os.OpenFile(s.Dir+name, os.O_RDWR, 0)
		}
		if err != nil {
			return nil, err
		}
	}
	l := &Server{Supervisor: s, shell: hooked, underRun: underRun, in: bufio.NewReader(ends[0]), out: ends[1]}
	s.Child.Relay.OnEnter = l.onEnter
	return l, launch.LinkShells(s.Dir+launch.NestedLinks, "bash", "zsh", "fish")
}

func (l *Server) onEnter() {
	l.typed.Store(true)
	if warning := l.watch.check(l.Child.Relay.Foreground()); warning != "" {
		l.Child.Relay.Say("hermes-sh: warning: " + warning)
	}
}

// receive returns the next message, or nil when there will be none.
func (l *Server) receive() (fields []string) {
	fields, l.early = l.early, nil
	if fields != nil {
		return fields
	}
	for count := 0; count == 0 || len(fields) < count; {
		field, err := l.in.ReadString(0)
		if err != nil {
			return nil
		}
		field = field[:len(field)-1]
		if count > 0 {
			fields = append(fields, field)
		} else if n, err := strconv.Atoi(field); err == nil {
			count = max(n, 0)
		}
	}
	return fields
}

// reply is a verb of the protocol, with its text and code.
type reply struct{ verb, text, code string }

func (l *Server) send(id string, r reply) {
	_, _ = l.out.WriteString(strings.Join([]string{id, r.verb, r.text, r.code, ""}, "\x00"))
}

// Serve answers the hook of the shell that has been started with these arguments.
func (l *Server) Serve(argv []string) {
	if l.Child.Box == nil {
		l.watch.began(l.Child.PID, argv)
	}
	for m := l.receive(); m != nil; m = l.receive() {
		switch {
		case m[0] == "prompt" && len(m) == 3:
			l.watch.heard()
			l.noteEnd(l.Running.Swap(nil), m[2])
			l.followTo(m[1])
		case m[0] == "line" && len(m) >= 6:
			l.send(m[1], l.answer(typedLine{
				id:      m[1],
				dir:     m[2],
				options: m[3],
				earlier: m[4],
				text:    m[5],
				params:  m[6:],
			}))
		}
	}
}

// noteEnd records the exit status of the line that has just ended, if one has.
func (l *Server) noteEnd(line *judgement.Line, status string) {
	if number, err := strconv.Atoi(status); line != nil && err == nil {
		// If this fails, so did the line's own entry, which was said.
		_ = l.Recorder().Ended(line.ID, number)
	}
	if scanned := l.scanned; scanned != nil && line != nil {
		l.scanned = nil
		request := judgement.Request{Situation: *scanned}
		for _, warning := range l.Guard.EndCommand(request, unwatched.End{Command: line.ID}) {
			l.Child.Relay.Say("hermes-sh: warning: " + warning)
		}
	}
}

// followTo moves this process to the shell's folder. Terminals open a new pane in the
// folder of their own child, which is this process.
func (l *Server) followTo(dir string) {
	if box := l.Sandbox(); box != nil {
		dir = box.Nearest(dir)
	}
	_ = os.Chdir(dir) // The folder may have been deleted.
}

type typedLine struct {
	id, dir, options, earlier, text string
	params                          []string
}

func stop(message string, status int) reply {
	return reply{"stop", message, fmt.Sprint("return ", status)}
}

func (l *Server) dialect() classify.Dialect { return classify.DialectOf(string(l.shell)) }

func (l *Server) answer(t typedLine) reply {
	if t.earlier != "whole" {
		t.text = t.earlier + t.text
		var complete []bool
		for _, ok := range pieces(strings.NewReader(t.text+"\n"), l.dialect()) {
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
	situation := l.Guard.SituationOf(caller.Caller{
		Process:  l.Child.PID,
		Way:      audit.Interactive,
		Watched:  l.Watches(),
		TellsEnd: true,
		Dir:      t.dir,
		Sandbox:  l.Sandbox(),
		Shell: caller.Shell{
			Dialect: l.dialect(),
			Args:    append([]string{string(l.shell)}, t.params...),
			Options: strings.Split(t.options, ":"),
		},
	})
	result := classify.Classify(t.text, l.live(l.Guard.Surroundings(situation), t.id))
	if l.early != nil {
		return stop("", voice.Refused) // The hook was interrupted, and has moved on.
	}
	v := l.Guard.Decide(context.Background(), judgement.Request{Situation: situation, Text: t.text, Result: result})
	if !v.Allowed {
		return stop(v.Message, voice.Refused)
	}
	l.Running.Store(v.Line)
	if v.WantsEnd {
		l.scanned = &situation
	}
	return l.nestedShells(result, reply{verb: "run", text: v.Message})
}

// nestedShells has the shells that a line opens start through hermes-sh.
func (l *Server) nestedShells(result classify.Result, r reply) reply {
	var paths []string
	divert := false
	for _, c := range result.Commands {
		if !c.Shell || filepath.Base(c.Argv[0]) == "hermes-sh" {
			continue
		}
		if _, ok := shellinit.Named(filepath.Base(c.Argv[0])); !ok || l.Child.Box != nil {
			r.text += "hermes-sh: warning: " + notGoverned(filepath.Base(c.Argv[0])) + "\n"
			l.watch.excuseNext.Store(true)
			continue
		}
		divert = true
		if strings.Contains(c.Argv[0], "/") && display.Words(c.Argv[:1]) == c.Argv[0] && !realshell.IsSelf(c.Argv[0]) {
			paths = append(paths, c.Argv[0])
		}
	}
	if divert {
		r.code = l.shell.Divert(l.Dir+launch.NestedLinks, realshell.Self(), paths)
	}
	return r
}
