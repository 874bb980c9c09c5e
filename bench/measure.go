package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func (l *lab) startUp() ([]row, error) {
	start := func(dir string, env ...string) trial {
		return l.timing(func() *exec.Cmd {
			cmd := l.command(l.bin("hermes-sh"), "-c", "true")
			cmd.Dir = l.root + "/home/" + dir
			cmd.Env = append(append(cmd.Env, env...), "PWD="+cmd.Dir)
			return cmd
		})
	}
	times, err := medians(1001,
		l.running("", l.bin("minimal"), "-c", "true"),
		start("plain", l.defaultSettings()),
		start("app"),
		start("plain", l.defaultSettings(), "CLAUDECODE=1"),
		l.running("", l.bin("floor"), "--monitor", "/bin/bash", "-c", "true"))
	if err != nil {
		return nil, err
	}
	minimal, plain, configured, gated, floor := times[0], times[1], times[2], times[3], times[4]
	l.goStart = minimal
	const beside = "minimal Go program"
	return []row{
		timesAsLong("`-c true`", plain, beside, minimal, 1.4),
		timesAsLong("the same with a `config.yaml` and a `.hermesrc`", configured, beside, minimal, 0),
		timesAsLong("`-c true` from an agent, with the gate", gated, beside, minimal, 2.2).withFloor(floor, minimal),
	}, nil
}

// payload is what Claude Code sends to its hook.
func (l *lab) payload(tool, argument, value string) string {
	return fmt.Sprintf(`{"session_id":"s","hook_event_name":"PreToolUse","cwd":%q,"tool_name":%q,"tool_input":{%q:%q}}`,
		l.root+"/home/app", tool, argument, value)
}

const usualCommand = "git status && ls -la src | head"

func (l *lab) mcpHook() ([]row, error) {
	hook := []string{l.bin("hermes-sh"), "hook", "claude-code"}
	ours, theirs, err := bothMedians(501,
		l.running(l.payload("mcp__db__execute_sql", "query", "select * from orders where id = 7"), hook...),
		l.running(l.payload("Bash", "command", usualCommand), hook...))
	return []row{timesAsLong("the hook, for an MCP call", ours, "a shell command", theirs, 1.05)}, err
}

func (l *lab) hook() ([]row, error) {
	theirArgv := []string{l.root + "/tools/node_modules/.bin/cc-safety-net", "hook", "--claude-code"}
	// A hook that judged nothing would be no comparison.
	probe := l.command(theirArgv...)
	probe.Stdin = strings.NewReader(l.payload("Bash", "command", "git reset --hard"))
	if out, err := probe.Output(); !strings.Contains(string(out), `"deny"`) {
		return nil, errors.Join(fmt.Errorf("%s did not refuse a hard reset: %s", rival, out), err)
	}
	call := l.payload("Bash", "command", usualCommand)
	ours, theirs, err := bothMedians(101, l.running(call, l.bin("hermes-sh"), "hook", "claude-code"),
		l.running(call, theirArgv...))
	ratio := theirs.Seconds() / ours.Seconds()
	return []row{
		{
			"`hook claude-code`", ms(ours), strings.Replace(rival, "@", " ", 1) + ", " + ms(theirs),
			fmt.Sprintf("%.0f times as fast", ratio), "at least 15", ratio >= 15, "",
		},
	}, err
}

func (l *lab) enter() (rows []row, _ error) {
	for _, shell := range []string{"bash", "zsh", "fish"} {
		governed, errGoverned := l.open(l.bin("hermes-sh"), "--shell", shell)
		bare, errBare := l.open(shell)
		if err := errors.Join(errGoverned, errBare); err != nil {
			return nil, err
		}
		ours, theirs, err := bothMedians(101, governed.entering(""), bare.entering(""))
		governed.close()
		bare.close()
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{
			"Enter to output, " + shell, ms(ours), "bare, " + ms(theirs), ms(ours-theirs) + " more",
			"at most " + ms(l.goStart), ours-theirs <= l.goStart, "",
		})
	}
	return rows, nil
}

// flooding opens a new session each time, since one tends to keep its luck with the scheduler.
func (l *lab) flooding(argv ...string) trial {
	return func() (time.Duration, error) {
		s, err := l.open(argv...)
		defer s.close()
		if err != nil {
			return 0, err
		}
		return s.entering("cat ~/text; ")()
	}
}

func (l *lab) throughput() ([]row, error) {
	ours, theirs, err := bothMedians(21, l.flooding(l.bin("hermes-sh")), l.flooding("script", "--quiet", os.DevNull))
	rate := func(d time.Duration) string { return fmt.Sprintf("%.0f MB/s", 200/d.Seconds()) }
	share := 100 * theirs.Seconds() / ours.Seconds()
	return []row{
		{
			"200 MB of output", rate(ours), "`script`, " + rate(theirs),
			fmt.Sprintf("%.0f%%", share), "at least 95%", share >= 95, "",
		},
	}, err
}

// total adds up the numbers on the lines with a suffix, in all files that match a glob.
func total(glob, name string) (sum int) {
	files, _ := filepath.Glob(glob)
	for _, file := range files {
		data, _ := os.ReadFile(file)
		for line := range strings.Lines(string(data)) {
			if key, value, _ := strings.Cut(line, ":"); strings.HasSuffix(key, name) {
				n := 0
				_, _ = fmt.Sscan(value, &n)
				sum += n
			}
		}
	}
	return sum
}

// idle watches a session that has done some work, a checkpoint included. It stops
// short of the Go runtime's own monitor, which wakes once a minute in any program.
func (l *lab) idle() ([]row, error) {
	s, err := l.open(l.bin("hermes-sh"))
	defer s.close()
	for _, line := range []string{"git status; ", "rm -rf src/net/http; ", "ls; "} {
		if err == nil {
			_, err = s.entering(line)()
		}
	}
	if err != nil {
		return nil, err
	}
	const watched = 30 * time.Second
	process := fmt.Sprint("/proc/", s.cmd.Process.Pid)
	time.Sleep(2 * time.Second)
	before := total(process+"/task/*/status", "ctxt_switches")
	time.Sleep(watched)
	wakeUps := total(process+"/task/*/status", "ctxt_switches") - before
	megabytes := float64(total(process+"/status", "VmRSS")) * 1024 / 1e6
	if before == 0 {
		return nil, errors.New("/proc does not count context switches here")
	}
	return []row{
		{fmt.Sprint("idle for ", watched), fmt.Sprint(wakeUps, " wake-ups"), "", "", "none", wakeUps == 0, ""},
		{
			"idle, after a checkpoint", fmt.Sprintf("%.1f MB resident", megabytes),
			"", "", "at most 12 MB", megabytes <= 12, "",
		},
	}, nil
}
