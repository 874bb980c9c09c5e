package programs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// gitCommands cannot be aliases, so git's configuration need not be read for them.
var gitCommands = wild.Set{
	"status", "diff", "log", "add", "commit", "push", "pull",
	"fetch", "checkout", "switch", "restore", "reset", "clean",
	"branch", "stash", "merge", "rebase", "show", "rev-parse", "ls-files", "clone", "init", "tag", "remote", "config",
	"rm", "mv", "grep", "blame", "worktree", "submodule", "describe",
	"cherry-pick", "revert", "apply", "reflog", "gc", "bisect",
}

func git(proc *Process, words []string) Status {
	global := args.GitGlobals.Parse(words)
	if len(global.Operands) == 0 || global.Has("--help", "-h", "--version") {
		return Reader(proc, nil)
	}
	return proc.Subshell(func() Status {
		for _, dir := range global.All("-C", "--work-tree") {
			proc.Chdir(dir)
		}
		if dir := proc.Getenv("GIT_WORK_TREE"); dir != "" && proc.IsExported("GIT_WORK_TREE") {
			proc.Chdir(dir)
		}
		verb, rest := global.Operands[0], global.Operands[1:]
		if !gitCommands.Has(verb) {
			if alias := gitAlias(proc, verb, global.All("-c")); alias != "" {
				return runGitAlias(proc, alias, words[:len(words)-len(global.Operands)], rest)
			}
		}
		if len(global.Flags) > 0 {
			proc.Restate(append([]string{"git"}, global.Operands...))
		}
		MatchRules(proc, "git", global.Operands)
		return gitVerb(proc, verb, rest)
	})
}

func gitVerb(proc *Process, verb string, words []string) Status {
	p := args.Spec{
		Style: args.GNU, Switches: []string{"--force", "--staged", "--worktree", "--hard", "--cached"},
		Values: []string{
			"-e", "--exclude", "-s", "--source", "-b", "-B", "-c", "-C", "--orphan", "--conflict", "--exec", "-m",
			"--message", "--pathspec-from-file",
		},
	}.Parse(words)
	if p.Has("--help", "-h", "--dry-run") {
		return Reader(proc, nil)
	}
	switch verb {
	case "rev-parse":
		if p.Has("--show-toplevel") && len(words) == 1 {
			proc.Print(repository(proc).Root + "\n")
			return either
		}
		return Reader(proc, nil)
	case "status", "diff", "log", "show", "ls-files", "grep", "blame", "describe", "add", "commit", "push", "fetch",
		"branch", "tag", "remote":
		return Reader(proc, nil)
	case "config":
		if i := slices.IndexFunc(words, func(w string) bool {
			return strings.HasPrefix(w, "alias.")
		}); i >= 0 && i+1 < len(words) {
			proc.Memory.gitAliases = append(proc.Memory.gitAliases, words[i]+"="+words[i+1])
		}
	case "reset":
		if p.Has("--hard", "--merge") {
			gitLoses(proc, rules.GitDiscard, report.GitDiscard, report.GitScope{Rev: cmp.Or(p.Operand(0), "HEAD")})
		} else {
			gitChange(proc, report.GitState, report.GitScope{})
		}
	case "checkout", "switch":
		gitCheckout(proc, verb, &p)
	case "restore":
		gitRestore(proc, &p)
	case "clean":
		if !p.Has("-n") {
			gitLoses(proc, rules.GitClean, report.GitClean, report.GitScope{
				Pathspecs: orHere(p.Operands),
				Ignored:   p.Has("-x", "-X"),
			})
		}
	case "mv":
		proc.Files.NoteTouched(p.Operands)
	case "rm":
		if !p.Has("--cached", "-n") {
			proc.Files.NoteTouched(p.Operands)
		}
		scope := (report.GitScope{Pathspecs: p.Operands, Rev: emptyTree})
		if p.Has("-f", "--force") && !p.Has("--cached", "-n") {
			gitLoses(proc, rules.GitDiscard, report.GitDiscard, scope)
		}
	case "read-tree", "checkout-index":
		if p.Has("--reset", "-f", "--force") && (verb != "read-tree" || p.Has("-u")) {
			gitLoses(proc, rules.GitDiscard, report.GitDiscard, report.GitScope{Rev: cmp.Or(p.Operand(0), "HEAD")})
		}
	case "stash":
		if wild.OneOf(p.Operand(0), "drop", "clear") {
			gitChange(proc, report.GitState, report.GitScope{})
		}
	case "worktree":
		if p.Operand(0) == "remove" && p.Has("-f", "--force") {
			proc.Files.NoteRemoval(p.Operand(1))
		}
	case "rebase":
		p = args.Spec{Values: []string{"-x", "--exec"}}.Parse(words)
		for _, text := range p.All("-x", "--exec") {
			proc.Spawn(text)
		}
	case "submodule", "bisect":
		if i := slices.IndexFunc(words, func(w string) bool { return w == "foreach" || w == "run" }); i >= 0 {
			proc.Chdir(opaque.Input)
			proc.Spawn(strings.Join(args.Spec{Ordered: true}.Parse(words[i+1:]).Operands, " "))
		}
	}
	return Ordinary(proc, nil)
}

// emptyTree is the revision in which no file exists.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

func orHere(pathspecs []string) []string {
	if len(pathspecs) == 0 {
		return []string{"."}
	}
	return pathspecs
}

func gitCheckout(proc *Process, verb string, p *args.Parsed) {
	rev := p.Operand(0)
	pathspecs := p.From(1)
	switch {
	case verb == "switch" || p.Has("-b", "-B", "--orphan"):
		pathspecs = nil
	case p.Dashes >= 0:
		pathspecs = p.From(p.Dashes)
		if p.Dashes == 0 {
			rev = ""
		}
	case rev != "" && !isBranch(proc, rev) && (rev == "." || proc.Disk.Exists(rev) || strings.ContainsAny(rev, "*:")):
		rev, pathspecs = "", p.Operands
	}
	switch {
	case p.Has("-p", "--patch"):
		gitChange(proc, report.GitDiscard, report.GitScope{Rev: rev, Pathspecs: pathspecs})
	case len(pathspecs) > 0 || p.Has("--pathspec-from-file"):
		gitLoses(proc, rules.GitDiscard, report.GitDiscard, report.GitScope{Rev: rev, Pathspecs: pathspecs})
	case p.Has("-f", "--force", "--discard-changes"):
		gitLoses(proc, rules.GitDiscard, report.GitDiscard, report.GitScope{Rev: cmp.Or(rev, "HEAD")})
	}
}

// isBranch is false for a name such as "." or "feature", which leads only to a folder of branches.
func isBranch(proc *Process, name string) bool {
	ref := repository(proc).Dir() + "/refs/heads/" + name
	return !strings.HasPrefix(name, ".") && proc.Disk.Exists(ref) && proc.Disk.Target(ref, false).Kind != vfs.Directory
}

func gitRestore(proc *Process, p *args.Parsed) {
	rev, _ := p.Value("-s", "--source")
	if p.Has("-S", "--staged") {
		if !p.Has("-W", "--worktree") {
			gitChange(proc, report.GitState, report.GitScope{})
			return
		}
		rev = cmp.Or(rev, "HEAD")
	}
	gitLoses(proc, rules.GitDiscard, report.GitDiscard, report.GitScope{Rev: rev, Pathspecs: p.Operands})
}

// gitChange records a change that only git can spell out, and reports whether
// it is known well enough for that.
func gitChange(proc *Process, kind report.ChangeKind, scope report.GitScope) bool {
	t := proc.Disk.Target(".", true)
	if t.Away || t.Void {
		return false
	}
	if t.Unknown {
		proc.Report.UnknownChanges = proc.Report.UnknownChanges || kind != report.GitState
		return false
	}
	known := !opaque.In(scope.Rev) && !slices.ContainsFunc(scope.Pathspecs, opaque.In)
	if !known {
		scope = report.GitScope{Rev: "HEAD", Ignored: scope.Ignored}
	}
	proc.Report.Changes = append(proc.Report.Changes, report.Change{Kind: kind, Path: t.Path, Git: scope})
	return known
}

func gitLoses(proc *Process, rule rules.ID, kind report.ChangeKind, scope report.GitScope) {
	known := gitChange(proc, kind, scope)
	root := repository(proc).Root
	if proc.Disk.InFreshTemp(proc.Disk.Realpath(".")) || proc.InScript() && opaque.In(root) {
		return
	}
	e := report.Evidence{Targets: []string{cmp.Or(root, proc.Disk.Dir())}, Vague: !known}
	if len(scope.Pathspecs) > 0 {
		e.Targets = nil
		for _, spec := range scope.Pathspecs {
			e.Targets = append(e.Targets, proc.Disk.Realpath(spec))
		}
	}
	// Moving the branch can lose commits, which a checkpoint of files does not hold.
	movesBranch := kind == report.GitDiscard && len(scope.Pathspecs) == 0 && scope.Rev != "HEAD"
	if movesBranch && slices.Contains(proc.Argv, "reset") {
		e.Reason = "moves the branch to another commit, " +
			"which can leave commits on no branch, and throws away uncommitted changes"
		e.Safer = "git revert COMMIT"
	}
	e.Contained = known && !movesBranch && proc.Disk.InProject(vfs.Target{Path: root})
	proc.Raise(rule, e)
}
