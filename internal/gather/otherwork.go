package gather

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/otherwork"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
)

// This file gathers what a command would take from another session that still runs.

func (g *Gatherer) otherWorkFindings(req judgement.Request) (findings []classify.Finding) {
	if req.Config.Levels[config.OtherWorkRule] == config.Allow {
		return nil
	}
	search := sync.OnceValue(func() otherwork.Search {
		sessions := g.Journal()
		return otherwork.Search{
			Sessions:    sessions,
			Home:        g.Loader.Home,
			Others:      otherwork.OthersOf(sessions, g.SessionOf(req.Caller), req.Caller.AgentProcess),
			IsSandboxed: req.Caller.Sandbox != nil,
		}
	})
	add := func(c classify.Command, taken []otherwork.Taken, err error) {
		for _, f := range takingFindings(taken, err) {
			f.Command, f.Argv, f.Dir = display.Words(c.Argv), c.Argv, c.Dir
			f.Start, f.End = display.Span(req.Text, f.Command)
			findings = append(findings, f)
		}
	}
	hasStashed, hasCommitted := false, false
	for _, c := range req.Result.Commands {
		git, isGit := otherwork.ReadGit(c.Argv, c.Dir)
		// What the line itself has done by then cannot be seen yet. A gate looks again when it can.
		isTooEarly := hasStashed && git.Verb == "stash" || hasCommitted && req.Caller.Gated
		hasStashed, hasCommitted = hasStashed || git.Stashes(), hasCommitted || git.Verb == "commit"
		if isGit && !isTooEarly && git.MayTake() && len(search().Others) > 0 {
			discarded, err := g.discardedBy(c, req)
			taken, failure := search().ByGit(git, discarded)
			add(c, taken, errors.Join(err, failure))
		}
	}
	for _, change := range req.Result.Changes {
		if (change.Kind == classify.Delete || change.Kind == classify.Move) &&
			holdsWorktree(change.Path) && len(search().Others) > 0 {
			taken, err := search().Worktree(change.Path)
			add(classify.Command{Argv: []string{"rm", change.Path}, Dir: req.At.Dir}, taken, err)
		}
	}
	return findings
}

// holdsWorktree reports whether a path is the root of one, or the folder that some are kept in.
func holdsWorktree(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return false
	}
	around, isInGit := gitwork.WorktreeAt(path)
	return isInGit && slices.ContainsFunc(around.All(), func(w gitwork.Worktree) bool {
		return paths.Within(w.Root, path)
	})
}

// discardedBy returns the files and folders that one git command of a line would reset or delete.
func (g *Gatherer) discardedBy(c classify.Command, req judgement.Request) (discarded []string, err error) {
	in := g.Surroundings(req.Situation)
	in.Dir = c.Dir
	for _, change := range classify.Argv(c.Argv, in).Changes {
		if change.Kind == classify.GitDiscard || change.Kind == classify.GitClean {
			hit, failure := PathsOf(change, req.Caller.Sandbox != nil)
			discarded, err = append(discarded, hit...), errors.Join(err, failure)
		}
	}
	return discarded, err
}

func takingFindings(taken []otherwork.Taken, searchErr error) (findings []classify.Finding) {
	f := classify.Finding{
		Rule:   config.OtherWorkRule,
		Level:  classify.Ask,
		Local:  true,
		Traits: classify.Traits{Waivable: true, Harm: classify.HarmFiles},
	}
	if searchErr != nil && len(taken) == 0 {
		f.Reason, f.Vague = "may take the work of another session, which could not be looked for: "+
			searchErr.Error(), true
		return []classify.Finding{f}
	}
	for _, one := range taken {
		f.Reason = fmt.Sprintf("%s session %s of %s, which is still running",
			one.What, one.Session.ID, review.Who(one.Session))
		if one.Prompt != "" {
			f.Reason += fmt.Sprintf(" and was asked %q", display.Start(one.Prompt, 100))
		}
		f.Targets = one.Files
		f.Safer = "name only your own files, stash or branch; to try something on a clean tree, use git worktree add"
		findings = append(findings, f)
	}
	return findings
}

// withoutStashAdvice keeps a question from recommending git stash where that could take another session's work.
func (g *Gatherer) withoutStashAdvice(findings []classify.Finding, from caller.Caller) []classify.Finding {
	advises := func(f classify.Finding) bool { return strings.HasPrefix(f.Safer, "git stash") }
	if !slices.ContainsFunc(findings, advises) ||
		len(otherwork.OthersOf(g.Journal(), g.SessionOf(from), from.AgentProcess)) == 0 {
		return findings
	}
	findings = slices.Clone(findings)
	for i := range findings {
		if advises(findings[i]) {
			findings[i].Safer = ""
		}
	}
	return findings
}

// StashOf says whose stash one of a request's findings would drop.
func (g *Gatherer) StashOf(f classify.Finding, req judgement.Request) policy.Stash {
	git, isGit := otherwork.ReadGit(f.Argv, f.Dir)
	switch {
	case !isGit || git.Verb != "stash" || !slices.Contains(f.Argv, "drop"):
		return policy.OtherStash
	case judgement.IsLeftToGate(req) && slices.ContainsFunc(req.Result.Commands, makesStash):
		return policy.StashToCome
	case git.DropsOwnStash(g.Loader.Home, g.SessionOf(req.Caller)):
		return policy.OwnStash
	}
	return policy.OtherStash
}

func makesStash(c classify.Command) bool {
	git, isGit := otherwork.ReadGit(c.Argv, c.Dir)
	return isGit && git.MakesStash()
}

// NoteStashes says whose the stashes are that a command is about to make.
func (g *Gatherer) NoteStashes(req judgement.Request) (err error) {
	session := g.SessionOf(req.Caller)
	if session == "" || judgement.IsLeftToGate(req) {
		return nil
	}
	for _, c := range req.Result.Commands {
		if git, isGit := otherwork.ReadGit(c.Argv, c.Dir); isGit && git.MakesStash() {
			worktree, _ := gitwork.WorktreeAt(git.Dir) // Outside one, no stash follows.
			err = errors.Join(err,
				otherwork.StashersOf(g.Loader.Home, worktree).Note(session, req.Caller.Way == audit.Exec))
		}
	}
	return err
}

// IsCounted reports whether a program must be decided even if it is harmless, since its session keeps count of such.
func IsCounted(argv []string, dir string) bool {
	git, isGit := otherwork.ReadGit(argv, dir)
	return isGit && git.MakesStash() || toolset.IsSeenByOthers(argv)
}
