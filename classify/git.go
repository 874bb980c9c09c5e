package classify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// gitCommands cannot be aliases, so git's configuration need not be read for them.
var gitCommands = wild.Set{"status", "diff", "log", "add", "commit", "push", "pull", "fetch", "checkout", "switch", "restore", "reset", "clean", "branch", "stash", "merge", "rebase", "show", "rev-parse", "ls-files", "clone", "init", "tag", "remote", "config", "rm", "mv", "grep", "blame", "worktree", "submodule", "describe", "cherry-pick", "revert", "apply", "reflog", "gc", "bisect"}

func (sh *shell) git(words []string) outcome {
	global := args.Spec{Ordered: true, Values: []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}}.Parse(words)
	if len(global.Operands) == 0 || global.Has("--help", "-h", "--version") {
		return sh.reader(nil)
	}
	return sh.isolated(func() outcome {
		for _, dir := range global.All("-C", "--work-tree") {
			sh.enterDir(dir, success)
		}
		if dir := sh.one(key{variables, "GIT_WORK_TREE"}); dir.exported && dir.first() != "" {
			sh.enterDir(dir.first(), success)
		}
		verb, rest := global.Operands[0], global.Operands[1:]
		if !gitCommands.Has(verb) {
			if alias := sh.gitAlias(verb, global.All("-c")); alias != "" {
				return sh.runGitAlias(alias, words[:len(words)-len(global.Operands)], rest)
			}
		}
		if len(global.Flags) > 0 {
			sh.note(append([]string{"git"}, global.Operands...), true)
		}
		sh.matchRules("git", global.Operands)
		return sh.gitVerb(verb, rest)
	})
}

func (sh *shell) gitVerb(verb string, words []string) outcome {
	p := args.Spec{
		Style: args.GNU, Switches: []string{"--force", "--staged", "--worktree", "--hard", "--cached"},
		Values: []string{"-e", "--exclude", "-s", "--source", "-b", "-B", "-c", "-C", "--orphan", "--conflict", "--exec", "-m", "--message", "--pathspec-from-file"},
	}.Parse(words)
	if p.Has("--help", "-h", "--dry-run") {
		return sh.reader(nil)
	}
	switch verb {
	case "rev-parse":
		if p.Has("--show-toplevel") && len(words) == 1 {
			sh.print(sh.repositoryRoot() + "\n")
			return either
		}
		return sh.reader(nil)
	case "status", "diff", "log", "show", "ls-files", "grep", "blame", "describe", "add", "commit", "push", "fetch", "branch", "tag", "remote":
		return sh.reader(nil)
	case "config":
		if i := slices.IndexFunc(words, func(w string) bool { return strings.HasPrefix(w, "alias.") }); i >= 0 && i+1 < len(words) {
			if sh.gitAliases == nil {
				sh.gitAliases = map[string]string{}
			}
			sh.gitAliases[strings.ToLower(words[i][len("alias."):])] = words[i+1]
		}
	case "reset":
		if p.Has("--hard", "--merge") {
			sh.gitLoses(rules.GitDiscard, GitDiscard, GitScope{Rev: cmp.Or(p.Operand(0), "HEAD")})
		} else {
			sh.gitChange(GitState, GitScope{})
		}
	case "checkout", "switch":
		sh.gitCheckout(verb, &p)
	case "restore":
		sh.gitRestore(&p)
	case "clean":
		if !p.Has("-n") {
			sh.gitLoses(rules.GitClean, GitClean, GitScope{Pathspecs: orHere(p.Operands), Ignored: p.Has("-x", "-X")})
		}
	case "rm":
		if scope := (GitScope{Pathspecs: p.Operands, Rev: emptyTree}); p.Has("-f", "--force") && !p.Has("--cached", "-n") {
			sh.gitLoses(rules.GitDiscard, GitDiscard, scope)
		}
	case "read-tree", "checkout-index":
		if p.Has("--reset", "-f", "--force") && (verb != "read-tree" || p.Has("-u")) {
			sh.gitLoses(rules.GitDiscard, GitDiscard, GitScope{Rev: cmp.Or(p.Operand(0), "HEAD")})
		}
	case "stash":
		if wild.OneOf(p.Operand(0), "drop", "clear") {
			sh.gitChange(GitState, GitScope{})
		}
	case "worktree":
		if p.Operand(0) == "remove" && p.Has("-f", "--force") {
			sh.erase(new(verdicts), sh.target(p.Operand(1), true), removal{kind: Delete})
		}
	case "rebase":
		p = args.Spec{Values: []string{"-x", "--exec"}}.Parse(words)
		for _, text := range p.All("-x", "--exec") {
			sh.spawn(text)
		}
	case "submodule", "bisect":
		if i := slices.IndexFunc(words, func(w string) bool { return w == "foreach" || w == "run" }); i >= 0 {
			sh.put(dirKey, scalar(opaque.Input))
			sh.spawn(strings.Join(args.Spec{Ordered: true}.Parse(words[i+1:]).Operands, " "))
		}
	}
	return sh.ordinary(nil)
}

// emptyTree is the revision in which no file exists.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

func orHere(pathspecs []string) []string {
	if len(pathspecs) == 0 {
		return []string{"."}
	}
	return pathspecs
}

func (sh *shell) gitCheckout(verb string, p *args.Parsed) {
	rev, pathspecs := p.Operand(0), p.From(1)
	switch {
	case verb == "switch" || p.Has("-b", "-B", "--orphan"):
		pathspecs = nil
	case p.Dashes >= 0:
		if pathspecs = p.From(p.Dashes); p.Dashes == 0 {
			rev = ""
		}
	case rev != "" && !sh.exists(sh.gitDir()+"/refs/heads/"+rev) && (rev == "." || sh.exists(rev) || strings.ContainsAny(rev, "*:")):
		rev, pathspecs = "", p.Operands
	}
	switch {
	case p.Has("-p", "--patch"):
		sh.gitChange(GitDiscard, GitScope{Rev: rev, Pathspecs: pathspecs})
	case len(pathspecs) > 0 || p.Has("--pathspec-from-file"):
		sh.gitLoses(rules.GitDiscard, GitDiscard, GitScope{Rev: rev, Pathspecs: pathspecs})
	case p.Has("-f", "--force", "--discard-changes"):
		sh.gitLoses(rules.GitDiscard, GitDiscard, GitScope{Rev: cmp.Or(rev, "HEAD")})
	}
}

func (sh *shell) gitRestore(p *args.Parsed) {
	rev, _ := p.Value("-s", "--source")
	if p.Has("-S", "--staged") {
		if !p.Has("-W", "--worktree") {
			sh.gitChange(GitState, GitScope{})
			return
		}
		rev = cmp.Or(rev, "HEAD")
	}
	sh.gitLoses(rules.GitDiscard, GitDiscard, GitScope{Rev: rev, Pathspecs: p.Operands})
}

// gitChange records a change that only git can spell out, and reports whether
// it is known well enough for that.
func (sh *shell) gitChange(kind ChangeKind, scope GitScope) bool {
	t := sh.target(".", true)
	if t.away || t.void {
		return false
	}
	if t.unknown {
		sh.out.UnknownChanges = sh.out.UnknownChanges || kind != GitState
		return false
	}
	known := !opaque.In(scope.Rev) && !slices.ContainsFunc(scope.Pathspecs, opaque.In)
	if !known {
		scope = GitScope{Rev: "HEAD", Ignored: scope.Ignored}
	}
	sh.out.Changes = append(sh.out.Changes, Change{Kind: kind, Path: t.path, Git: scope})
	return known
}

func (sh *shell) gitLoses(rule rules.ID, kind ChangeKind, scope GitScope) {
	known := sh.gitChange(kind, scope)
	root := sh.repositoryRoot()
	if sh.inFreshTemp(sh.realpath(".")) || sh.script && opaque.In(root) {
		return
	}
	e := evidence{targets: []string{cmp.Or(root, sh.dir())}, vague: !known}
	if len(scope.Pathspecs) > 0 {
		e.targets = nil
		for _, spec := range scope.Pathspecs {
			e.targets = append(e.targets, sh.realpath(spec))
		}
	}
	// Moving the branch can lose commits, which a checkpoint of files does not hold.
	movesBranch := kind == GitDiscard && len(scope.Pathspecs) == 0 && scope.Rev != "HEAD"
	e.contained = known && !movesBranch && sh.inProject(target{path: root})
	sh.raise(rule, e)
}
