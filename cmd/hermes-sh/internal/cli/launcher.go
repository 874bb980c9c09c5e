package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// A launcher has an agent's name, and starts the agent under `run`. It is for those whose shell cannot be set.

// launcherScript takes its folder off PATH, so that the real program is found next.
const launcherScript = `#!/bin/sh
# Written by "hermes-sh init": starts the agent under "hermes-sh run".
own=%[1]s rest= all=$PATH:
while [ -n "$all" ]; do
	[ "${all%%%%:*}" -ef "$own" ] || rest=$rest:${all%%%%:*}
	all=${all#*:}
done
PATH=${rest#:}
[ -z "${%[4]s:-}" ] || exec %[3]s "$@"
exec %[2]s run -- %[3]s "$@"
`

func launchersDir(home config.Home) string { return home.Own("launchers") }

func launcherOf(home config.Home, a agents.Agent) string {
	return filepath.Join(launchersDir(home), a.Program)
}

func writeLauncher(home config.Home, a agents.Agent, self string) error {
	script := fmt.Sprintf(launcherScript, display.Words([]string{launchersDir(home)}),
		display.Words([]string{self}), a.Program, caller.RunVar)
	return errors.Join(durable.Replace(launcherOf(home, a), []byte(script)), os.Chmod(launcherOf(home, a), 0o700))
}

// launchersToDo says how to have the launchers used, if some agent has one and they are not on PATH.
func launchersToDo(home config.Home, all []agents.Agent) string {
	var names []string
	for _, a := range all {
		if _, err := os.Stat(launcherOf(home, a)); err == nil {
			names = append(names, a.Program)
		}
	}
	if len(names) == 0 || slices.Contains(filepath.SplitList(os.Getenv("PATH")), launchersDir(home)) {
		return ""
	}
	return fmt.Sprintf("to have %s always start under `hermes-sh run`, "+
		"end your shell's start-up file with:\n    export PATH=%s:\"$PATH\"",
		display.List(names), display.Text(display.Words([]string{launchersDir(home)})))
}
