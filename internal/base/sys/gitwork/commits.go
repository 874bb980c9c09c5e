package gitwork

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Commit is one that was made in a repository, and not fetched into it.
type Commit struct {
	ID      string    `json:"id"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
	// Branch is the one that it was made on, if that still exists.
	Branch string `json:"branch,omitempty"`
	// IsLeftBehind says that no branch, tag or HEAD leads to it any more, as after an amend or an undo.
	IsLeftBehind bool `json:"left_behind,omitempty"`
}

// making matches what a reflog says of a step that makes a commit.
var making = wild.Set{
	"commit:*", "commit (*", "cherry-pick:*", "revert:*", "am:*", "merge *: Merge made *", "pull*: Merge made *",
	"*(pick):*", "*(reword):*", "*(edit):*", "*(squash):*", "*(fixup):*", "*(continue):*", "*(merge):*",
}

// MadeSince returns the commits that the reflogs say were made from some time on, oldest first.
func MadeSince(root string, since time.Time) ([]Commit, error) {
	// Checking a signature would run a program that the repository's settings name.
	entries, err := run(root, "log", "--walk-reflogs", "--all", "--no-show-signature", "--date=unix",
		"--format=%H%x00%gD%x00%gs%x00%s")
	if err != nil {
		return nil, err
	}
	commits := madeAmong(entries, since)
	if len(commits) == 0 {
		return nil, nil
	}
	return commits, markLeftBehind(root, commits)
}

// madeAmong takes the entries of the reflogs, newest first. A commit has one in HEAD's, and one in its branch's.
func madeAmong(entries string, since time.Time) (commits []Commit) {
	indexOf := map[string]int{}
	for _, line := range slices.Backward(strings.Split(entries, "\n")) {
		field := strings.SplitN(line, "\x00", 4)
		if len(field) < 4 || !making.Has(field[2]) {
			continue
		}
		id, subject := field[0], field[3]
		ref, when, _ := strings.Cut(strings.TrimSuffix(field[1], "}"), "@{")
		seconds, err := strconv.ParseInt(when, 10, 64)
		if err != nil || seconds < since.Unix() {
			continue
		}
		if _, isListed := indexOf[id]; !isListed {
			indexOf[id] = len(commits)
			commits = append(commits, Commit{ID: id, Subject: subject, Time: time.Unix(seconds, 0)})
		}
		if branch, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			commits[indexOf[id]].Branch = branch
		}
	}
	return commits
}

func markLeftBehind(root string, commits []Commit) error {
	isLeftBehind := map[string]bool{}
	// The ids go in batches, so that no command line is too long.
	for batch := range slices.Chunk(commits, 1000) {
		args := []string{"rev-list"}
		for _, c := range batch {
			args = append(args, c.ID)
		}
		out, err := run(root, append(args, "--not", "--all")...)
		if err != nil {
			return err
		}
		for id := range strings.FieldsSeq(out) {
			isLeftBehind[id] = true
		}
	}
	for i := range commits {
		commits[i].IsLeftBehind = isLeftBehind[commits[i].ID]
	}
	return nil
}
