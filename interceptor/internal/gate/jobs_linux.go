package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
)

// Some programs do their work by starting others, which would look dangerous alone. Such a
// step is part of the job that was allowed. What a user's hook, alias or script starts is not.
// The journal saves what a step changes, as it does for any program.

// gitJobs are the subcommands whose steps are git's own choice. No alias can have such a name.
var gitJobs = wild.Set{
	"am", "bisect--helper", "checkout", "cherry-pick", "clone", "commit", "fetch", "gc", "maintenance", "merge", "pull",
	"rebase", "receive-pack", "repack", "revert", "sparse-checkout", "stash", "submodule--helper", "switch", "worktree",
}

// gitScripts are the subcommands that git ships as shell scripts, and that run no text of the user's.
var gitScripts = wild.Set{
	"git-merge-octopus", "git-merge-resolve", "git-merge-one-file", "git-subtree", "git-quiltimport",
}

// isGitsOwnStep reports whether git itself starts another git. Until its exec, the caller is
// a copy of whatever forked it, so a hook or a shell in between shows.
func isGitsOwnStep(e *execEvent, from processInfo) bool {
	if e.name() != "git" || toolset.ActsElsewhere(e.argv) {
		return false
	}
	argv := procstat.List(from.pid, "cmdline")
	if len(argv) < 2 {
		return false
	}
	if realshell.IsReadable(realshell.KindOf(argv[0])) {
		dir, script := filepath.Split(argv[1])
		return strings.HasSuffix(dir, "/git-core/") && gitScripts.Has(script)
	}
	if !wild.OneOf(programOf(from.pid), "git", "git-receive-pack") {
		return false
	}
	if job, isDashed := strings.CutPrefix(filepath.Base(argv[0]), "git-"); isDashed {
		return gitJobs.Has(job)
	}
	words := args.GitGlobals.Parse(argv[1:]).Operands
	// These two run a command that the user gives.
	if len(words) == 0 || words[0] == "submodule--helper" && slices.Contains(words, "foreach") ||
		words[0] == "bisect--helper" && slices.ContainsFunc(words, wild.Set{"*run", "*visualize"}.Has) {
		return false
	}
	return gitJobs.Has(words[0])
}

// programOf returns the name of the file that a process runs, or "" if that is hidden.
func programOf(pid int) string {
	path, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil {
		return ""
	}
	return filepath.Base(strings.TrimSuffix(path, " (deleted)"))
}

// installers run the scripts that come with the system's packages. One that is refused
// halfway leaves the package broken.
var installers = wild.Set{"dpkg", "rpm", "apk", "pacman"}

// isPackagesOwnStep reports whether a process descends from an installer that was given no
// command of the user's.
func isPackagesOwnStep(from processInfo) bool {
	for p := from; p.pid > 1 && p.pid != os.Getpid(); p = readProcess(p.parent) {
		if installers.Has(p.name) && installers.Has(programOf(p.pid)) {
			return !slices.ContainsFunc(procstat.List(p.pid, "cmdline"),
				wild.Set{"--*-invoke*", "--pipe*", "--eval*", "-E"}.Has)
		}
	}
	return false
}

// onlyHardlines leaves of a result what no one could approve, and the commands that a user's own rules look at.
func onlyHardlines(r classify.Result) classify.Result {
	asks := func(f classify.Finding) bool { return f.Level != classify.Block }
	return classify.Result{Findings: slices.DeleteFunc(r.Findings, asks), Commands: r.Commands, Uses: r.Uses}
}
