package ask

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// This file says, for a question, what is at stake.

const maxCounted = 50_000

// hits describes what a finding affects. It looks at no more than budget files.
func hits(f policy.Finding, budget *int) (list []string) {
	// Git hits only some of the files in its folders.
	isGit := len(f.Argv) > 0 && filepath.Base(f.Argv[0]) == "git"
	for _, path := range f.Targets[:min(len(f.Targets), judgement.MaxHits)] {
		info, err := os.Lstat(path)
		switch {
		case !f.Local || !filepath.IsAbs(path) || strings.Contains(path, "<unknown>"):
		case err != nil:
			path += " (does not exist)"
		case info.IsDir() && !isGit:
			path += " (" + measure(path, budget) + ")"
		case info.Mode().IsRegular():
			path += " (" + display.Bytes(info.Size()) + ")"
		}
		list = append(list, path)
	}
	if more := len(f.Targets) - judgement.MaxHits; more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	list = append(list, f.Victims[:min(len(f.Victims), judgement.MaxHits)]...)
	if more := len(f.Victims) - judgement.MaxHits; more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	if f.Detail != "" && f.Detail != f.Command {
		list = append(list, f.Detail)
	}
	return list
}

// measure says how many files a folder holds, and how large they are.
func measure(dir string, budget *int) string {
	files := 0
	var size int64
	// What cannot be looked at is not counted.
	_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		*budget--
		if *budget < 0 {
			return filepath.SkipAll
		}
		if err != nil || e.IsDir() {
			return nil
		}
		files++
		if info, err := e.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	text := display.Count(files, "file") + ", " + display.Bytes(size)
	if *budget < 0 {
		return "over " + text
	}
	return text
}

// undoability says whether what is asked about could be taken back.
func undoability(m judgement.Assessed, open policy.Findings) string {
	if slices.ContainsFunc(open, func(f policy.Finding) bool { return f.Traits.Harm == classify.HarmSecrets }) {
		return "This cannot be undone: what has been sent cannot be taken back."
	}
	known := slices.DeleteFunc(slices.Clone(open), func(f policy.Finding) bool {
		return judgement.MayHitSavedDatabase(m, f)
	})
	if text := undoabilityOfKnown(m, known); len(known) == len(open) || strings.Contains(text, "cannot be undone") {
		return text
	}
	return "It is not known beforehand whether this can be undone. " +
		"It can if its database is a saved one on this machine."
}

func undoabilityOfKnown(m judgement.Assessed, open policy.Findings) string {
	open = slices.DeleteFunc(slices.Clone(open), func(f policy.Finding) bool { return len(f.Effect.Databases) > 0 })
	if len(open) == 0 {
		return "This can be undone: the database has just been saved."
	}
	if open = slices.DeleteFunc(open, func(f policy.Finding) bool { return f.HasWayBack }); len(open) == 0 {
		return "There is a way back, by `hermes-sh undo ID --remote`: " +
			"it is saved first, or you are asked again. Others may see the change meanwhile."
	}
	for _, f := range open {
		switch {
		case f.Rule == config.RemoteDatabaseRule, f.Rule == config.UnsavedDatabaseRule:
			return "What it does there cannot be undone. A yes holds for the rest of the session."
		case f.Rule == config.UnsavedRule:
			return "This cannot be undone."
		case f.Traits.Harm == classify.HarmAnywhere:
			return "" // Its rule does not say.
		case judgement.IsOnAnotherMachine(f):
			return "This cannot be undone: it changes something that is not on this machine."
		case f.Traits.Harm == classify.HarmSystem || judgement.ChangesService(f):
			return "This cannot be undone: hermes-sh has not saved what it changes."
		}
	}
	isKnown := !slices.ContainsFunc(open, func(f policy.Finding) bool {
		return f.Vague || f.Traits.Harm != classify.HarmFiles
	})
	// A checkpoint holds the project's files, and not git's branches and stashes.
	isInGit := slices.ContainsFunc(open, func(f policy.Finding) bool {
		return !f.Local && strings.HasPrefix(string(f.Rule), "git.")
	})
	switch {
	case !m.Config.Checkpoints.Enabled:
		return "This cannot be undone: checkpoints are turned off."
	case isInGit && !m.Caller.Watched:
		return "This cannot be undone by hermes-sh, which saves git's own state only under `hermes-sh run`."
	case isKnown && (m.Caller.Watched || m.Checkpoint):
		return "This can be undone: the files are saved first, or you are asked again."
	case m.Caller.Watched:
		return "What it does to files can be undone, and nothing else."
	case m.Checkpoint:
		return "This can be undone only in part: not all that it hits is known."
	}
	return "This cannot be undone: nothing is saved first."
}

// lostCommits lists the commits that a git command would take off their branch.
func lostCommits(f policy.Finding) (lines []string) {
	if len(f.Argv) == 0 || filepath.Base(f.Argv[0]) != "git" || f.Vague || f.Dir == "" {
		return nil
	}
	p := args.Spec{Values: wild.Set{"-C", "-c"}}.Parse(f.Argv[1:])
	dir, _ := p.Value("-C")
	dir = paths.From(f.Dir, dir)
	commits := gitwork.Dropped(dir, p.Operand(0), p.Operands[min(len(p.Operands), 1):])
	for _, commit := range commits[:min(len(commits), judgement.MaxHits)] {
		lines = append(lines, "commit "+commit)
	}
	if more := len(commits) - judgement.MaxHits; more > 0 {
		lines = append(lines, "and "+display.Count(more, "more commit"))
	}
	return lines
}
