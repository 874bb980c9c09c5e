package lines

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
)

// Reminder is shown before each prompt while findings run unasked.
func (l *Server) Reminder() string {
	switch {
	case l.Guard.Yolo():
		return display.Colours().Paint(display.Red,
			"hermes-sh: YOLO is on: dangerous commands run unasked. /yolo turns it off.") +
			"\n"
	case l.Guard.Session.Mode == mode.Off:
		return display.Colours().Paint(display.Red, "hermes-sh: mode is off: dangerous commands run unasked.") + "\n"
	}
	return ""
}

const slashHelp = `  /undo [ID]      take back what the last command destroyed, or an earlier one
  /rollback [N]   take the whole project back to a checkpoint
  /redo           take back the last undo or rollback
  /review [ID]    show what the latest session here did
  /yolo           stop asking, or start again; what is catastrophic stays blocked
  /new            drop this session's grants and YOLO (also /reset and /clear)
  /help           this list; hermes-sh --help has the rest
`

// slash answers a line that is one of the session's own commands.
func (l *Server) slash(line string) (reply, bool) {
	name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	changed := func(message string) (reply, bool) {
		return reply{"stop", "hermes-sh: " + message + "\n", l.shell.Remind(l.Reminder()) + "return 0"}, true
	}
	switch name {
	case "/help":
		return stop(slashHelp, 0), true
	case "/review":
		return l.restore(name[1:], rest), true
	case "/rollback", "/undo", "/redo":
		return l.restore(name[1:], rest), true
	case "/yolo", "/new", "/reset", "/clear":
		if strings.TrimSpace(rest) != "" {
			return stop("hermes-sh: "+name+" takes no arguments\n", voice.Usage), true
		}
	default:
		return reply{}, false
	}
	switch policy := l.Guard.Config(project.Place{}).Policy; {
	case name != "/yolo":
		l.Guard.Begin(l.Guard.Session.Mode, false)
		l.Guard.NoteRunning(l.Guard.Session.ID(), os.Getpid())
		return changed("a new session has started, without the last one's grants or YOLO")
	case l.Guard.Yolo():
		l.Guard.Session.SetYolo(false)
		return changed("YOLO is off")
	case policy.Locks(config.ModeKey):
		return stop("hermes-sh: denied: "+display.Line(policy.Cite("rules out YOLO"), 400)+"\n", voice.Refused), true
	case l.underRun || !l.typed.Swap(false):
		return stop("hermes-sh: denied: only the person at the keyboard can turn YOLO on\n", voice.Refused), true
	}
	l.Guard.Session.SetYolo(true)
	return changed("YOLO is on; hardline rules and deny globs still hold")
}

// restore has the shell run the subcommand, with arguments that run nothing themselves.
func (l *Server) restore(command, arguments string) reply {
	words, err := shell.Fields(arguments, os.Getenv)
	if err != nil {
		return stop("hermes-sh: /"+command+" takes plain words: "+display.Line(err.Error(), 200)+"\n", voice.Usage)
	}
	// The sandbox must not choose where a page is written on the host.
	if l.Child.Box != nil && command == "review" {
		return l.restoreOnHost(command, slices.DeleteFunc(words, func(word string) bool {
			return strings.HasPrefix(word, "-")
		}))
	}
	at := l.Guard.PlaceOf(project.WorkingDir())
	settings := l.Guard.Config(at)
	if command != "review" && len(settings.Via) > 0 {
		// The shell has no tokens, and may be behind a gate. A failure is told with the question.
		if channels, err := l.Guard.Channels(settings, at, "", ""); err == nil {
			_ = channels.StartRelay()
		}
		words = append([]string{"--ask-everywhere"}, words...)
	}
	if l.Child.Box != nil {
		return l.restoreOnHost(command, words)
	}
	if command != "review" && !settings.SlashConfirm {
		words = append([]string{"--yes"}, words...)
	}
	code := l.shell.Quote(realshell.Self()) + " " + command
	for _, word := range words {
		code += " " + l.shell.Quote(word)
	}
	return reply{verb: "stop", code: code}
}

// restoreOnHost runs the subcommand out of the sandbox's reach, where the store is.
// Anything inside could have sent the line, so a person always confirms.
func (l *Server) restoreOnHost(command string, words []string) reply {
	if in, _ := cmdline.Parse(append([]string{"hermes-sh", command}, words...)); in.Yes {
		// Of several, the last one counts.
		end := len(words)
		if dashes := slices.Index(words, "--"); dashes >= 0 {
			end = dashes
		}
		words = slices.Insert(words, end, "--yes=false")
	}
	cmd := exec.Command(realshell.Self(), append([]string{command}, words...)...)
	cmd.Args[0] = "hermes-sh"
	if err := l.Child.Relay.Borrow(cmd); cmd.ProcessState == nil {
		return stop("hermes-sh: /"+command+" could not start: "+display.Line(err.Error(), 200)+"\n", 1)
	}
	return stop("\n", cmd.ProcessState.ExitCode())
}
