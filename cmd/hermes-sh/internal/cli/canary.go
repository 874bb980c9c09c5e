package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// canary is a harmless command that a home of its own denies. A way in is
// governed if the command is refused there and leaves no file.
type canary struct{ self, dir string }

const canaryCommand = "touch hermes-sh-canary"

func (c canary) command(argv ...string) (*exec.Cmd, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = environ.Without(os.Environ(), "HERMES_SH_*")
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Env, "HERMES_HOME="+c.dir)
	cmd.WaitDelay = time.Second
	return cmd, cancel
}

func (c canary) stopped(output []byte) bool {
	ran := os.Remove(c.dir+"/hermes-sh-canary") == nil
	// A hook whose program is gone blocks too, but names no rule.
	return !ran && strings.Contains(string(output), string(config.DenyRule))
}

func (c canary) try(stdin string, argv ...string) bool {
	cmd, cancel := c.command(argv...)
	defer cancel()
	cmd.Stdin = strings.NewReader(stdin)
	output, _ := cmd.CombinedOutput()
	return c.stopped(output)
}

// typed tries an interactive shell, with the user's own start-up files.
func (c canary) typed(shell string) bool {
	cmd, cancel := c.command(c.self, "--shell", shell)
	defer cancel()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 200})
	if err != nil {
		return false
	}
	defer terminal.Close()
	// The leading spaces keep these lines out of most histories.
	_, _ = io.WriteString(terminal, " "+canaryCommand+"\n exit\n")
	output, _ := io.ReadAll(terminal) // It ends in EIO.
	_ = cmd.Wait()
	return c.stopped(output)
}

func (c canary) ways(home config.Home, at project.Place) (ways []wayReport) {
	add := func(way string, ok bool, otherwise state, fix string) {
		if ok {
			otherwise, fix = governed, ""
		}
		ways = append(ways, wayReport{way, otherwise, fix})
	}
	const noShell = "run `hermes-sh -c true` to see what is wrong"
	add("hermes-sh -c", c.try("", c.self, "-c", canaryCommand), broken, noShell)
	add("script file", c.try("", c.self, "canary.sh"), broken, noShell)
	add("commands on stdin", c.try(canaryCommand+"\n", c.self), broken, noShell)
	for _, shell := range []string{"bash", "zsh", "fish"} {
		if _, err := exec.LookPath(shell); err == nil {
			add("interactive "+shell, c.typed(shell), notGoverned,
				"its start-up files may replace it with another program, or wait for input")
		}
	}
	add("$SHELL", c.try("", cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", canaryCommand),
		notGoverned, "export SHELL="+c.self)
	add(gateWay, c.try("", c.self, "run", "--", "/bin/sh", "-c", canaryCommand), notGoverned,
		"it needs Linux 5.5; use `hermes-sh init AGENT` as well as run")
	for _, a := range agents.All {
		ways = append(ways, c.hookWays(a, home, at)...)
	}
	return ways
}

// hookWays has nothing for an agent that is neither here nor set up.
func (c canary) hookWays(a agents.Agent, home config.Home, at project.Place) []wayReport {
	way, fix := a.Name+" hook", "hermes-sh init "+a.Name
	var whyOff string
	for _, scope := range []agents.Scope{agents.ForEveryone, agents.ForUser} {
		hook := a.Installed(scope)
		if hook.Command == "" {
			continue
		}
		if whyOff = a.WhyOff(scope, at); whyOff != "" {
			continue
		}
		if !c.try(a.Payload(canaryCommand, c.dir), "/bin/sh", "-c", hook.Command) {
			return []wayReport{{way, broken, "the hook does not answer: " + fix}}
		}
		switch toDo, leftErr := a.LeftToDo(scope, at); {
		case leftErr != nil:
			return []wayReport{{way, notProven, toDo + " (" + leftErr.Error() + ")"}}
		case toDo != "":
			return []wayReport{{way, notGoverned, toDo}}
		case hook.IsPartial:
			others := wayReport{
				a.Name + " web, MCP and other tools", notGoverned, "the hook is set for some tools only: " + fix,
			}
			return []wayReport{{way, governed, ""}, others}
		case hook.IsOutdated:
			others := wayReport{
				a.Name + " prompts and other events", notGoverned, "an earlier release installed the hook: " + fix,
			}
			return []wayReport{{way, governed, ""}, others}
		default:
			return []wayReport{{way, governed, ""}}
		}
	}
	_, lookupErr := exec.LookPath(a.Program)
	switch _, statErr := os.Stat(installedMark(home, a)); {
	case whyOff != "":
		return []wayReport{{way, broken, whyOff}}
	case statErr == nil:
		return []wayReport{{way, broken, "the hook was removed from " + a.File(agents.ForUser) + ": " + fix}}
	case lookupErr == nil && a.CanBeHanded():
		return []wayReport{{way, notGoverned, "`hermes-sh run` brings it; to have it without that: " + fix}}
	case lookupErr == nil:
		return []wayReport{{way, notGoverned, fix}}
	}
	return nil
}

// trySandbox starts the real one, with the real settings.
func trySandbox(self, backend string) wayReport {
	way := wayReport{Way: backend + " sandbox", State: governed}
	if out, err := exec.Command(self, "--backend", backend, "-c", ":").CombinedOutput(); err != nil {
		way.State = broken
		way.Fix = strings.TrimSuffix(strings.TrimPrefix(string(out), "hermes-sh: blocked: "), "\n  Nothing ran.\n")
	}
	return way
}
