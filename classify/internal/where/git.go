package where

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/gitrepo"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// git returns the remote and the branches of a push. Nothing else of git's leaves the machine.
func (r Reader) git(words []string) Context {
	if !slices.ContainsFunc(words, wild.Set{"push", "checkout", "switch"}.Has) {
		return Context{}
	}
	global := args.GitGlobals.Parse(words)
	dir := "."
	for _, next := range global.All("-C") {
		if strings.HasPrefix(next, "/") {
			dir = next
		} else {
			dir += "/" + next
		}
	}
	repository := gitrepo.At(r.Disk, dir)
	switch global.Operand(0) {
	case "push":
		return r.push(repository, repository.Settings(r.Shell, global.All("-c")), global.From(1))
	case "checkout", "switch":
		r.remember("branch "+repository.Root, r.checkedOut(global.From(1)))
	}
	return Context{}
}

// checkedOut returns the branch that a checkout or a switch leaves current, or "" if it stays.
func (r Reader) checkedOut(words []string) string {
	creating := wild.Set{"-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"}
	p := args.Spec{Values: creating}.Parse(words)
	if created, creates := p.Value(creating...); creates {
		return created
	}
	name := p.Operand(0)
	switch {
	case len(p.Operands) != 1 || p.Dashes == 0:
		return ""
	case name == "-" || strings.HasPrefix(name, "@{"):
		return opaque.Input
	case p.Has("-t", "--track"):
		_, name, _ = strings.Cut(name, "/")
	case r.Disk.Exists(name):
		return opaque.Input // It may be a file, or a branch of the same name.
	}
	return name
}

func (r Reader) push(repository gitrepo.Repository, settings gitrepo.Settings, words []string) (c Context) {
	p := args.Spec{
		Style:  args.GNU,
		Values: wild.Set{"-o", "--push-option", "--repo", "--receive-pack", "--exec"},
	}.Parse(words)
	current := cmp.Or(r.recall("branch "+repository.Root), repository.Branch())
	ofBranch := func(name string) string { return settings.Get("branch." + current + "." + name) }
	named, _ := p.Value("--repo")
	remote := cmp.Or(p.Operand(0), named, ofBranch("pushRemote"),
		settings.Get("remote.pushDefault"), ofBranch("remote"), "origin")
	refspecs := p.From(1)
	switch usual := settings.Get("push.default"); {
	case p.Has("--all", "--branches", "--mirror"):
		refspecs = []string{EveryBranch}
	case len(refspecs) > 0 || p.Has("--tags"):
	case settings.Get("remote."+remote+".push") != "":
		refspecs = []string{settings.Get("remote." + remote + ".push")}
	case usual == "matching" || settings.Get("remote."+remote+".mirror") == "true":
		refspecs = []string{EveryBranch}
	case usual == "upstream" || usual == "tracking":
		refspecs = []string{cmp.Or(ofBranch("merge"), current)}
	default:
		refspecs = []string{current}
	}
	var branches []string
	for _, refspec := range refspecs {
		branches = append(branches, destination(refspec, current))
	}
	c.Set(Remote, databaseOf(remote))
	c.Set(Branch, strings.Join(branches, " "))
	defaultBranch := repository.DefaultBranch(remote)
	c.DefaultBranch = defaultBranch != "" && slices.Contains(branches, defaultBranch)
	return c
}

// destination returns the remote's branch that a refspec writes.
func destination(refspec, current string) string {
	refspec = strings.TrimPrefix(refspec, "+")
	name := refspec[strings.LastIndexByte(refspec, ':')+1:]
	switch {
	case refspec == ":" || strings.Contains(name, "*"):
		return EveryBranch
	case name == "HEAD" || name == "@":
		return current
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "refs/"), "heads/")
}
