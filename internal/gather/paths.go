package gather

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/decide/protect"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/instance"
)

// This file gathers the findings of approvals.paths.

// protectedAround adds the path rules of the other projects whose files a command changes.
func (g *Gatherer) protectedAround(cmd policy.Command, c config.Config) protect.Set {
	set := g.Protected(c, cmd.At)
	seen := map[string]bool{"": true, cmd.At.Project: true}
	for _, use := range cmd.Result.Uses {
		dir := use.Path
		if !use.Tree {
			dir = filepath.Dir(dir)
		}
		if paths.Within(dir, cmd.At.Project) || !filepath.IsAbs(dir) || seen[dir] || len(seen) > instance.MaxVisited {
			continue
		}
		if other := g.PlaceOf(dir); !seen[other.Project] {
			seen[other.Project] = true
			set = append(set, g.Protected(g.Config(other), other)...)
		}
		seen[dir] = true
	}
	return set
}

// PathFindings returns a finding for each protected path that a command would change or read.
func (g *Gatherer) PathFindings(cmd policy.Command, c config.Config) (findings []classify.Finding) {
	set := g.protectedAround(cmd, c)
	if len(set) == 0 {
		return nil
	}
	// found has the index of each statement's finding, by its reason.
	found := map[string]int{}
	listed := map[string]bool{}
	for _, use := range usesOf(cmd, set) {
		access := protect.Write
		if use.Read {
			access = protect.Read
		}
		hit, isHit := set.Hit(access, use.Path, use.Tree)
		if !isHit && use.Written != use.Path {
			hit, isHit = set.Hit(access, use.Written, false)
		}
		if !isHit {
			continue
		}
		f := hit.Finding()
		statement := strings.Join([]string{use.Command, f.Reason, string(f.Level)}, "\x00")
		if i, isKnown := found[statement]; !isKnown {
			f.Command, f.Start, f.End = use.Command, use.Start, use.End
			f.Argv = use.Argv
			f.Dir = cmd.At.Dir
			f.Vague = strings.Contains(hit.Path, "<unknown>")
			found[statement] = len(findings)
			findings = append(findings, f)
		} else if !listed[statement+hit.Path] {
			findings[i].Targets = append(findings[i].Targets, hit.Path)
		}
		listed[statement+hit.Path] = true
	}
	return findings
}

// usesOf adds to a command's uses the files that git would change, and those that programs would read.
func usesOf(cmd policy.Command, set protect.Set) []classify.Use {
	uses := slices.Clone(cmd.Result.Uses)
	for i, use := range uses {
		// Where the agent does not say in which folder it is, its own is the best guess.
		if rest, isUnknown := strings.CutPrefix(use.Path, "<unknown>/"); isUnknown && cmd.Caller.DirUnknown {
			uses[i].Path = filepath.Join(cmd.At.Dir, rest)
		}
	}
	for _, change := range cmd.Result.Changes {
		if change.Kind != classify.GitDiscard && change.Kind != classify.GitClean {
			continue
		}
		hit, err := PathsOf(change, cmd.Caller.Sandbox != nil)
		if err != nil {
			hit = []string{change.Path} // Then it may be any of them.
		}
		for _, path := range hit {
			uses = append(uses, classify.Use{
				Path:    path,
				Written: path,
				Tree:    true,
				Command: cmd.Text,
				End:     len(cmd.Text),
			})
		}
	}
	if !set.Limits(protect.Read) {
		return uses
	}
	for _, c := range cmd.Result.Commands {
		if cmd.Caller.DirUnknown {
			c.Dir = cmp.Or(c.Dir, cmd.At.Dir)
		}
		for _, file := range protect.FilesRead(c) {
			use := classify.Use{
				Path:    project.Real(file),
				Written: file,
				Read:    true,
				Command: display.Words(c.Argv),
				Argv:    c.Argv,
			}
			use.Start, use.End = display.Span(cmd.Text, use.Command)
			uses = append(uses, use)
		}
	}
	return uses
}

// PathsOf returns those that a change hits. For one of git's, git is asked.
func PathsOf(c classify.Change, sandboxed bool) ([]string, error) {
	switch {
	case c.Kind == classify.GitDiscard && sandboxed:
		// A sandbox can write the repository's settings, and comparing files runs the
		// filters that those name. So every tracked file counts as hit.
		return gitwork.Indexed(c.Path, c.Git.Pathspecs)
	case c.Kind == classify.GitDiscard:
		return gitwork.Differing(c.Path, c.Git.Rev, c.Git.Pathspecs)
	case c.Kind == classify.GitClean:
		return gitwork.Untracked(c.Path, c.Git.Pathspecs, c.Git.Ignored)
	case c.Kind == classify.GitState:
		return nil, nil
	}
	return []string{c.Path}, nil
}

// VisitedFiles returns the .hermesrc paths of the other folders that a line runs in.
func (g *Gatherer) VisitedFiles(cmd policy.Command) (files []string) {
	seen := []string{"", cmd.At.Dir}
	for _, c := range cmd.Result.Commands {
		if len(seen) > instance.MaxVisited || slices.Contains(seen, c.Dir) {
			continue
		}
		seen = append(seen, c.Dir)
		at := g.PlaceOf(c.Dir)
		own := config.RCFiles(cmd.At.Dir, cmd.At.Project)
		for _, file := range config.RCFiles(at.Dir, at.Project) {
			if !slices.Contains(files, file) && !slices.Contains(own, file) {
				files = append(files, file)
			}
		}
	}
	return files
}
