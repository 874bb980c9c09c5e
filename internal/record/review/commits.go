package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Commit is one that a command of the session made.
type Commit struct {
	gitwork.Commit
	Repository string `json:"repository"`
	// Command is the id of the one that made it.
	Command string `json:"command"`
}

// addCommits finds the commits that the session made. Changes has what each command changed, git's own files included.
func (r *Report) addCommits(changes map[string][]journal.Change) {
	makers, repositories := objectsMadeBy(changes)
	for _, c := range r.Commands {
		if c.Unwatched && mayCommit(c) {
			repositories = append(repositories, gitwork.Root(c.Dir))
		}
	}
	slices.Sort(repositories)
	isListed := map[string]bool{}
	for _, root := range slices.Compact(repositories) {
		// A repository in a temporary folder is a test's, and one that is gone has no commits.
		if root == "" || r.isScratch(root) || gitwork.Root(root) != root {
			continue
		}
		made, err := gitwork.MadeSince(root, r.Start)
		if err != nil {
			r.NotCovered = append(r.NotCovered, "its commits cannot be listed: "+err.Error())
		}
		for _, commit := range made {
			maker := cmp.Or(makers[commit.ID], r.unwatchedMakerOf(commit))
			if maker != "" && !isListed[commit.ID] {
				isListed[commit.ID] = true
				commit.Subject = secrets.Mask(r.finder.Hide(commit.Subject))
				r.Commits = append(r.Commits, Commit{commit, root, maker})
			}
		}
	}
	order := map[string]int{}
	for i, c := range r.Commands {
		order[c.ID] = i
	}
	slices.SortStableFunc(r.Commits, func(a, b Commit) int {
		return cmp.Or(a.Time.Compare(b.Time), order[a.Command]-order[b.Command])
	})
}

// objectsMadeBy returns the command that wrote each of git's loose objects, and their repositories.
func objectsMadeBy(changes map[string][]journal.Change) (makers map[string]string, repositories []string) {
	makers = map[string]string{}
	isListed := map[string]bool{}
	for command, own := range changes {
		for _, c := range own {
			root, object, isObject := strings.Cut(c.Path, "/.git/objects/")
			if !isObject || c.Kind != journal.Created || c.Folder {
				continue
			}
			makers[strings.ReplaceAll(object, "/", "")] = command
			isListed[root] = true
		}
	}
	return makers, slices.Collect(maps.Keys(isListed))
}

func mayCommit(c *Command) bool {
	return c.Verdict == audit.Allowed && !c.IsEdit && strings.Contains(c.Text, "git")
}

// unwatchedMakerOf returns the id of the command that was running git, unseen by a gate, as a commit was made.
// A reflog has only whole seconds, so any command of that second may be the one.
func (r *Report) unwatchedMakerOf(commit gitwork.Commit) string {
	if !r.End.IsZero() && commit.Time.After(r.End.Add(time.Minute)) {
		return ""
	}
	for _, c := range slices.Backward(r.Commands) {
		switch began := c.Time.Unix(); {
		case began > commit.Time.Unix() || c.IsHousekeeping:
		case c.Unwatched && mayCommit(c):
			return c.ID
		case began < commit.Time.Unix():
			return ""
		}
	}
	return ""
}

func (r *Report) commitRows() (rows []Row) {
	for _, c := range r.Commits {
		var notes []string
		switch {
		case c.IsLeftBehind:
			notes = append(notes, "on no branch now")
		case c.Branch != "":
			notes = append(notes, "on "+display.Line(c.Branch, 100))
		}
		if c.Repository != r.Project {
			notes = append(notes, "in "+r.Short(c.Repository))
		}
		label := "commit " + c.ID[:7]
		rows = append(rows, Row{
			Label: label,
			Text:  display.Line(c.Subject, maxCommand),
			Note:  strings.Join(notes, ", "),
		})
	}
	return rows
}
