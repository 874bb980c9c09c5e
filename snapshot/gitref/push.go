package gitref

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// This file finds out what a push would move, from git's own dry run.

var pushFlags = args.Spec{
	Style:  args.GNU,
	Values: wild.Set{"-o", "--push-option", "--repo", "--receive-pack", "--exec"},
}

// Changes reports whether git's arguments are those of a push.
func Changes(words []string) bool {
	p := args.GitGlobals.Parse(words)
	if p.Operand(0) != "push" {
		return false
	}
	own := pushFlags.Parse(p.From(1))
	return !own.Has("-n", "--dry-run", "-h", "--help")
}

// Foresee returns the refs that a push would move, make or delete.
func Foresee(ctx context.Context, git tool.Program, words []string) ([]resource.Foreseen, error) {
	global := args.GitGlobals.Parse(words)
	own := pushFlags.Parse(global.From(1))
	if own.Has("--receive-pack", "--exec") ||
		global.Has("-c", "--config-env", "--git-dir", "--work-tree", "--namespace") {
		return nil, errors.New("it has options that change how git reaches the remote")
	}
	for _, dir := range global.All("-C") {
		git.Dir = paths.From(git.Dir, dir)
	}
	top, _ := git.Output(ctx, "rev-parse", "--show-toplevel") // A bare clone has none.
	git.Dir = cmp.Or(top, git.Dir)
	moves, err := rehearse(ctx, git, global.From(1))
	if err != nil {
		return nil, err
	}
	remote, _ := own.Value("--repo")
	if remote = cmp.Or(own.Operand(0), remote); remote == "" {
		remote = defaultRemote(ctx, git)
	}
	url := urlOf(ctx, git, remote)
	var all []resource.Foreseen
	for _, move := range moves {
		r := ref{locator: move.locator, git: git, url: url}
		r.Clone, r.Remote, r.URL = git.Dir, secrets.Mask(remote), secrets.Mask(url)
		if err := r.complete(ctx, move); err != nil {
			return nil, err
		}
		all = append(all, r.foreseen(ctx))
	}
	return all, nil
}

// move is a line of the dry run.
type move struct {
	locator
	// from is the local ref. It is empty for a deletion.
	from string
}

func rehearse(ctx context.Context, git tool.Program, words []string) (moves []move, err error) {
	// Of two options that contradict each other, the last holds.
	end := slices.Index(append(slices.Clone(words), "--"), "--")
	own := []string{"--dry-run", "--porcelain", "--verbose", "--no-verify", "--recurse-submodules=no"}
	out, failure := git.Output(ctx,
		slices.Concat([]string{"-c", "core.abbrev=no", "push"}, words[:end], own, words[end:])...)
	switch strings.Count("\n"+out, "\nTo ") {
	case 0:
		return nil, failure
	case 1:
		// A ref that is rejected fails the run, and the others are still pushed.
	default:
		return nil, errors.New("the remote has several addresses to push to")
	}
	for line := range strings.Lines(out) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) != 3 || !slices.Contains([]string{" ", "+", "-", "*"}, fields[0]) {
			continue
		}
		var m move
		colon := strings.LastIndex(fields[1], ":")
		m.from, m.Ref = fields[1][:max(colon, 0)], fields[1][colon+1:]
		if span, _, _ := strings.Cut(fields[2], " "); strings.Contains(span, "..") {
			m.Old, m.New = span[:strings.Index(span, ".")], span[strings.LastIndex(span, ".")+1:]
		}
		moves = append(moves, m)
	}
	if len(moves) > resource.MostForeseen {
		return nil, resource.ErrTooMany
	}
	return moves, nil
}

func defaultRemote(ctx context.Context, git tool.Program) string {
	branch, _ := git.Output(ctx, "symbolic-ref", "--short", "HEAD") // What is not set is passed over.
	for _, key := range []string{"branch." + branch +
		".pushRemote", "remote.pushDefault", "branch." + branch + ".remote"} {
		if remote, _ := git.Output(ctx, "config", "--get", key); remote != "" {
			return remote
		}
	}
	if remotes, _ := git.Output(ctx, "remote"); remotes != "" && !strings.Contains(remotes, "\n") {
		return remotes
	}
	return "origin"
}

// complete adds what the dry run does not say of a new ref, or of a deleted one.
func (r *ref) complete(ctx context.Context, m move) (err error) {
	switch {
	case m.New != "":
	case m.from == "" || m.from == "(delete)":
		r.Old, err = r.ask(ctx)
	default:
		r.New, err = r.git.Output(ctx, "rev-parse", "--verify", m.from)
	}
	return err
}

func (r ref) foreseen(ctx context.Context) resource.Foreseen {
	tracked := func(ctx context.Context) string {
		id, _ := r.git.Output(ctx, "rev-parse", "--quiet", "--verify", r.trackingRef()) // There may be none.
		return id
	}
	before, after, wasTracked := r, r, tracked(ctx)
	before.position = func(context.Context) (string, error) { return r.Old, nil }
	after.position = func(ctx context.Context) (string, error) {
		if wasTracked != r.New && tracked(ctx) == r.New {
			return r.New, nil
		}
		// Anything but the old and the new is someone else's work, which an undo must find as a conflict.
		if id, err := r.ask(ctx); err != nil || id == r.Old {
			return id, err
		}
		return r.New, nil
	}
	return resource.Foreseen{Before: &before, After: &after, Folder: r.folder()}
}

// folder returns the remote's repository, if that is a path.
func (r ref) folder() string {
	path := paths.From(r.Clone, strings.TrimPrefix(r.url, "file://"))
	for _, dir := range []string{path + "/.git", path, path + ".git"} {
		if _, err := os.Stat(dir + "/HEAD"); err == nil {
			return project.Real(dir)
		}
	}
	return ""
}
