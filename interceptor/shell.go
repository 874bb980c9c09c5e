package interceptor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/bwrap"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
	"github.com/hermes-sh/hermes-sh/prompt"
)

const (
	usageStatus    = 2
	notFoundStatus = 127
)

func complain(status int, err error) int {
	fmt.Fprintln(os.Stderr, "hermes-sh:", display.Text(err.Error()))
	return status
}

// start is what every way in begins with.
type start struct {
	guard *guard.Guard
	// dir is the working folder, as the commands will know it.
	dir    string
	at     guard.Place
	config config.Config
	// box is nil when they run on the host.
	box *box
}

func begin(flags shellargs.Flags) (*start, error) {
	if flags.Err != nil {
		return nil, flags.Err
	}
	if _, err := config.ParseMode(flags.Mode); flags.Mode != "" && err != nil {
		return nil, err
	}
	s := &start{guard: guard.New(flags, ownTerminal{}), dir: project.WorkingDir()}
	s.at = s.guard.PlaceOf(s.dir)
	s.config = s.guard.Config(s.at)
	return s, nil
}

// Shell behaves as the real shell would with this argument list, program name
// included, but judges its commands first.
func Shell(argv []string) int {
	if status, handled := helper(argv); handled {
		return status
	}
	if handled, err := bwrap.Helper(argv); handled {
		return complain(guard.RefusedStatus, err)
	}
	if opensTerminal(argv) {
		surviveCrashes(argv)
	}
	flags, words := shellargs.Own(argv[1:])
	name, login := strings.CutPrefix(argv[0], "-")
	dropNestedLinks()
	s, err := begin(flags)
	if err != nil {
		return complain(usageStatus, err)
	}
	sh, err := findShell(filepath.Base(name), flags.Shell, s.config.Shell)
	if err != nil {
		return complain(notFoundStatus, err)
	}
	sh.words, sh.login = words, login
	sh.call = shellargs.Parse(sh.name, words)
	interactive := sh.call.Source == shellargs.Stdin && term.IsTerminal(0)
	sh.atLogin = login && interactive
	platform := agentInEnvironment()
	if interactive {
		platform = toolset.Interactive
	}
	if err := s.choose(s.config.Backend, platform, sandbox.Site{}); err != nil {
		return s.noSandbox(sh, err)
	} else if s.box.hasImage() {
		sh.intoImage(flags.Shell+s.config.Shell != "" || filepath.Base(name) == "sh")
	}
	if prelude := sh.call.Prelude; len(prelude) > 0 && sh.call.Source == shellargs.Stdin && !sh.call.NoExec {
		if v := s.judge(s.origin(audit.Command, sh)).decide(submission{Text: strings.Join(prelude, "\n")}); !v.Allowed {
			return refuse(v)
		}
	}
	switch {
	case sh.call.NoExec:
		return s.handOver(sh)
	case interactive:
		return s.interactive(sh)
	case sh.call.Source == shellargs.Stdin:
		return s.piped(sh)
	}
	return s.once(sh)
}

func refuse(v guard.Verdict) int {
	fmt.Fprint(os.Stderr, v.Message)
	return guard.RefusedStatus
}

// once judges -c text or a script, and then becomes the real shell.
func (s *start) once(sh realShell) int {
	if s.box == nil && gated() {
		// The gate judges the real shell's arguments as it is executed.
		return sh.exec()
	}
	origin, text := s.origin(audit.Command, sh), sh.call.Text
	if sh.call.Source == shellargs.File {
		var err error
		if text, err = sh.script(); errors.Is(err, os.ErrNotExist) {
			return s.handOver(sh)
		} else if err == nil && s.box != nil {
			err = sh.bringScript(text, s.box)
		}
		if err != nil {
			return refuse(guard.Failure(err))
		}
		origin.Way = audit.Script
	}
	v := s.judge(origin).decide(submission{Text: strings.Join(append(sh.call.Prelude, text), "\n")})
	if !v.Allowed {
		return refuse(v)
	}
	if v.Message != "" {
		fmt.Fprint(os.Stderr, v.Message)
	}
	if wanted := s.config.ExecGate; wanted != nil && *wanted && os.Getenv(sessionVar) == "" && !s.box.hasImage() {
		return s.supervise(sh.command(), supervision{gate: true, first: v.Line})
	}
	return s.handOver(sh)
}

func (s *start) origin(way audit.Way, sh realShell) origin {
	return origin{
		Way: way, Dialect: sh.dialect(), Dir: s.dir, Args: append([]string{cmp.Or(sh.call.Name, sh.arg0)}, sh.call.Args...),
		Options: sh.call.Options, Turn: os.Getenv("HERMES_TURN_ID"), Agent: startedByAgent(), Platform: agentInEnvironment(), Sandbox: s.at.Sandbox,
		Cron: s.guard.Flags.Cron, Manual: strings.EqualFold(s.guard.Flags.Mode, string(config.Manual)),
	}
}

func startedByAgent() bool {
	return agentInEnvironment() != "" || os.Getenv("HERMES_TURN_ID")+os.Getenv("CURSOR_AGENT")+os.Getenv("AI_AGENT") != ""
}

// agentInEnvironment returns the agent whose mark is on this process, or "".
func agentInEnvironment() toolset.Platform {
	for _, a := range agents.All {
		if slices.ContainsFunc(a.Marks, func(name string) bool { return os.Getenv(name) != "" }) {
			return toolset.Platform(a.Name)
		}
	}
	return ""
}

// ownTerminal asks on this process's controlling terminal.
type ownTerminal struct{}

func (ownTerminal) Present() bool { return prompt.HasTerminal() }

func (ownTerminal) Ask(ctx context.Context, q prompt.Question) (prompt.Answer, error) {
	return prompt.AskTerminal(ctx, q)
}

func (ownTerminal) Status(line string) {
	if term.IsTerminal(2) {
		fmt.Fprint(os.Stderr, "\r\x1b[K", line)
	}
}
