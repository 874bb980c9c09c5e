package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
)

// removal is one step of an uninstall.
type removal struct {
	what string
	do   func() error
}

func (in *invocation) removals() (all []removal) {
	home := in.guard.Loader.Home
	for _, agent := range agents.All {
		for _, scope := range []agents.Scope{agents.ForUser, agents.ForEveryone} {
			if agent.Mentioned(scope) && (scope == agents.ForUser || in.System) {
				all = append(all, removal{"the hook in " + agent.File(scope), func() error {
					return in.removeHook(agent, scope)
				}})
			}
		}
	}
	folder := func(what, dir string) {
		if _, err := os.Lstat(dir); err == nil {
			all = append(all, removal{what + " in " + dir, func() error { return os.RemoveAll(dir) }})
		}
	}
	folder("the links", home.Own("bin"))
	folder("the launchers", launchersDir(home))
	if in.Purge {
		folder("the checkpoints, the journal, the log, trust and saved tokens", home.Own(""))
	}
	return all
}

func uninstall(in *invocation) (err error) {
	all := in.removals()
	for _, r := range all {
		fmt.Println("to remove:", display.Text(r.what))
	}
	if len(all) == 0 {
		fmt.Println("no hook or link is set up")
	} else if err := in.confirm("Remove these?"); err != nil {
		return err
	}
	for _, r := range all {
		err = errors.Join(err, r.do())
	}
	if err != nil {
		return fmt.Errorf("%w\nkeep the program until that is mended", err)
	}
	return in.sayWhatIsLeftToDo()
}

func (in *invocation) sayWhatIsLeftToDo() error {
	home := in.guard.Loader.Home
	self, err := procstat.Executable()
	if err != nil {
		return err
	}
	fmt.Println("\nLeft for you:")
	step := func(text string) { fmt.Println("  - " + display.Text(text)) }
	if shell := loginShell(); realshell.IsSelf(shell) {
		step("Your login shell is " + shell + ". Before the program goes, run: chsh -s /bin/bash")
	} else {
		step("If any account has hermes-sh as its login shell, run: chsh -s /bin/bash NAME")
	}
	step("Take out any line of your start-up files that names hermes-sh, " +
		home.Own("bin") + " or " + launchersDir(home) + ".")
	for _, agent := range agents.All {
		if agent.Mentioned(agents.ForEveryone) {
			step(agent.File(agents.ForEveryone) + " has a hook for every user: sudo hermes-sh uninstall --system")
		}
	}
	if _, err := os.Stat(home.Own("sandboxes")); err == nil {
		step("End containers and cloud sandboxes: hermes-sh sandboxes stop --all --delete")
	}
	if !in.Purge {
		step("Checkpoints, the journal and the log were kept, in " + home.Own("") + ". --purge deletes them.")
	}
	step("Remove the package, or delete " + self + " and " + filepath.Join(filepath.Dir(self), companion.Name) + ".")
	return nil
}

// loginShell returns this account's, as far as it can be told.
func loginShell() string {
	accounts, _ := os.ReadFile("/etc/passwd") // Not every system lists its accounts there.
	for line := range strings.Lines(string(accounts)) {
		if f := strings.Split(strings.TrimSpace(line), ":"); len(f) == 7 && f[2] == strconv.Itoa(os.Getuid()) {
			return f[6]
		}
	}
	return os.Getenv("SHELL")
}
