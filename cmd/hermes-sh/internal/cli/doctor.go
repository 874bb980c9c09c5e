package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"

	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/mode"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/backends"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
)

type state string

const (
	governed    state = "governed"
	notGoverned state = "not governed"
	// broken is not governed although it was set up to be.
	broken state = "broken"
)

type wayReport struct {
	Way   string `json:"way"`
	State state  `json:"state"`
	Fix   string `json:"fix,omitempty"`
}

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
	return !ran && strings.Contains(string(output), "hermes-sh: blocked")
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

func (c canary) ways(home config.Home) (ways []wayReport) {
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
	add("$SHELL", c.try("", cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", canaryCommand), notGoverned, "export SHELL="+c.self)
	add(gateWay, c.try("", c.self, "run", "--", "/bin/sh", "-c", canaryCommand), notGoverned,
		"it needs Linux 5.5; use `hermes-sh init AGENT` as well as run")
	for _, a := range agents.All {
		_, notInstalled := exec.LookPath(a.Program)
		_, neverSetUp := os.Stat(installedMark(home, a))
		hook, all := a.Installed()
		switch fix := "hermes-sh init " + a.Name; {
		case hook != "":
			add(a.Name+" hook", c.try(a.Payload(canaryCommand, c.dir), "/bin/sh", "-c", hook), broken,
				"the hook does not answer: "+fix)
			if !all {
				add(a.Name+" web, MCP and other tools", false, notGoverned, "the hook is set for some tools only: "+fix)
			}
		case neverSetUp == nil:
			add(a.Name+" hook", false, broken, "the hook was removed from "+a.File()+", or turned off: "+fix)
		case notInstalled == nil:
			add(a.Name+" hook", false, notGoverned, fix)
		}
	}
	return ways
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

func doctor(in *invocation) error {
	self, errSelf := stablePath()
	dir, err := os.MkdirTemp("", "hermes-sh-doctor-")
	if err = errors.Join(errSelf, err); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(os.WriteFile(dir+"/config.yaml", []byte("approvals: {deny: ['"+canaryCommand+"']}\n"), 0o600),
		os.WriteFile(dir+"/canary.sh", []byte(canaryCommand+"\n"), 0o600))
	if err != nil {
		return err
	}
	c := in.guard.Config(in.at)
	report := struct {
		Ways       []wayReport     `json:"ways"`
		Channels   []channelReport `json:"channels"`
		NotCovered []string        `json:"not_covered"`
		Mode       mode.Mode       `json:"mode"`
		Settings   []config.Origin `json:"settings"`
		Untrusted  []config.Origin `json:"untrusted"`
		Unknown    []config.Origin `json:"unknown"`
		Error      string          `json:"error,omitempty"`
	}{Ways: canary{self, dir}.ways(in.guard.Loader.Home),
		Channels:  in.tryChannels(c),
		Mode:      c.Mode,
		Unknown:   append([]config.Origin{}, c.Unknown...),
		Settings:  append([]config.Origin{}, c.Origins...),
		Untrusted: append([]config.Origin{}, c.Untrusted...)}
	if !sandbox.IsLocal(c.RunBackend) && c.Err == nil {
		report.Ways = append(report.Ways, trySandbox(self, c.RunBackend))
	}
	report.NotCovered = notCovered(report.Ways, c)
	if c.Err != nil {
		report.Error = c.Err.Error()
	}
	if in.JSON {
		err = printJSON(report)
	} else {
		err = printDiagnosis(report.Ways, report.NotCovered, c)
		printChannels(report.Channels)
	}
	isBroken := slices.ContainsFunc(report.Ways, func(w wayReport) bool { return w.State == broken }) ||
		slices.ContainsFunc(report.Channels, func(r channelReport) bool { return r.Fault != "" })
	if err == nil && (c.Err != nil || isBroken) {
		return exitStatus(1)
	}
	return err
}

const gateWay = "run, exec gate"

// notCovered says where a program can destroy a file without that being saved.
func notCovered(ways []wayReport, c config.Config) (gaps []string) {
	const unwatched = ": the project is saved at each turn, and elsewhere only what a command's text names"
	if !c.Checkpoints.Enabled {
		return []string{"everything, since checkpoints.enabled is false"}
	}
	hasGate := slices.Contains(ways, wayReport{Way: gateWay, State: governed})
	if !hasGate || c.ExecGate != nil && !*c.ExecGate {
		gaps = append(gaps, "every agent, since there is no gate and so no journal"+unwatched)
	}
	for _, w := range ways {
		if hasGate && w.State == governed && strings.HasSuffix(w.Way, " hook") {
			gaps = append(gaps, "the "+w.Way+" alone, without `hermes-sh run`"+unwatched)
		}
	}
	if kind, unknown := backends.All().Find(c.RunBackend); unknown == nil && !kind.SharesHostDisk {
		gaps = append(gaps, "the "+kind.Name+" sandbox, which no gate sees into"+unwatched)
	}
	if hasGate && c.ExecGate == nil {
		gaps = append(gaps, "your own shells and scripts, unless exec_gate is true: only what a command's text names is saved")
	}
	return append(gaps, "caches, rebuildable output, and whatever is not on this machine's disk")
}

func printDiagnosis(ways []wayReport, gaps []string, c config.Config) error {
	var rows [][]string
	for _, w := range ways {
		rows = append(rows, []string{w.Way, string(w.State), w.Fix})
	}
	err := table([]string{"WAY IN", "STATE", "TO FIX"}, rows)
	fmt.Println("\nnot covered by undo:")
	for _, gap := range gaps {
		fmt.Println("  " + gap)
	}
	fmt.Printf("\nmode: %s; a setting that is not listed has its default\n", c.Mode)
	for _, o := range c.Origins {
		fmt.Printf("  %s from %s:%d\n", o.Key, display.Text(o.File), o.Line)
	}
	for _, o := range c.Untrusted {
		fmt.Printf("  %s in %s:%d is ignored until `hermes-sh trust`\n", o.Key, display.Text(o.File), o.Line)
	}
	for _, o := range c.Unknown {
		fmt.Printf("  %s in %s:%d is unknown to hermes-sh, and has no effect on it\n", display.Text(o.Key), display.Text(o.File), o.Line)
	}
	for _, o := range c.Unset {
		fmt.Printf("  %s in %s:%d is ignored, since it names a variable that is not set\n", o.Key, display.Text(o.File), o.Line)
	}
	if c.Err != nil {
		fmt.Println("the configuration is broken:", display.Text(c.Err.Error()))
	}
	return err
}
