package otherwork

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Taken is something of another session's that a command would take.
type Taken struct {
	Session *journal.Session
	// What completes "This command ...", but for the session.
	What string
	// Files are those that hold the work.
	Files []string
	// Prompt is what the session was asked when it did that work. It may be empty.
	Prompt string
}

// Search looks for the work of some sessions.
type Search struct {
	Sessions journal.Store
	Home     config.Home
	// Others are the ids of those that still run.
	Others []string
	// IsSandboxed says that a sandbox can write the repository's settings, so no file may be compared.
	IsSandboxed bool
}

// OthersOf returns the sessions that run beside one. Those that have started it, and wait for it, do not.
// Agent is the process that has sent the command, which may serve other conversations too.
func OthersOf(sessions journal.Store, own string, agent int) (ids []string) {
	running := slices.DeleteFunc(sessions.Running(), func(r journal.Running) bool { return r.Session == own })
	if len(running) == 0 {
		return nil
	}
	above := slices.Collect(procstat.Lineage(os.Getpid()))
	for _, r := range running {
		if (r.PID == agent || !slices.Contains(above, r.PID)) && !slices.Contains(ids, r.Session) {
			ids = append(ids, r.Session)
		}
	}
	return ids
}

// ByGit returns what a git command would take. Discarded has the files and folders that it would reset or delete.
func (s Search) ByGit(g Git, discarded []string) ([]Taken, error) {
	w, isInGit := gitwork.WorktreeAt(g.Dir)
	_, statErr := os.Stat(g.Dir)
	switch {
	case !isInGit || statErr != nil:
		// No one has worked in a folder that the line is yet to make.
		return nil, nil
	case g.Stashes() || g.autostashes(w):
		return s.stashedWork(g, w)
	case g.Verb == "stash":
		return s.stashes(g, w)
	case len(discarded) > 0:
		return s.discardedWork(g, w, discarded)
	case g.switchesAway(w):
		return s.uncommittedWork(w, "switches to another branch, with uncommitted work of", []string{w.Root})
	case len(g.branches()) > 0:
		return s.branches(g.branches(), w)
	}
	return s.Worktree(g.removedWorktree(w))
}

func (s Search) discardedWork(g Git, w gitwork.Worktree, discarded []string) ([]Taken, error) {
	taken, err := s.uncommittedWork(w, "throws away uncommitted work of", discarded)
	// Only with two of that flag does git clean remove another worktree.
	if g.Verb != "clean" || g.forces < 2 {
		return taken, err
	}
	for _, nested := range w.All() {
		if slices.ContainsFunc(discarded, func(path string) bool { return paths.Within(nested.Root, path) }) {
			more, failure := s.Worktree(nested.Root)
			taken, err = append(taken, more...), errors.Join(err, failure)
		}
	}
	return taken, err
}

func (s Search) stashedWork(g Git, w gitwork.Worktree) ([]Taken, error) {
	pathspecs := g.stashedPathspecs()
	hit, err := gitwork.Indexed(g.Dir, pathspecs)
	if len(pathspecs) == 0 {
		pathspecs = []string{":/"}
		hit, err = gitwork.Indexed(w.Root, nil)
	}
	if g.words.Has("-u", "--include-untracked", "-a", "--all") {
		untracked, failure := gitwork.Untracked(g.Dir, pathspecs, g.words.Has("-a", "--all"))
		hit, err = append(hit, untracked...), errors.Join(err, failure)
	}
	if err != nil {
		return nil, err
	}
	return s.uncommittedWork(w, "stashes away uncommitted work of", hit)
}

// mostFiles is how many of one session's are looked into. That is enough for a question.
const mostFiles = 100

func (s Search) uncommittedWork(w gitwork.Worktree, what string, hit []string) (taken []Taken, err error) {
	isHit := map[string]bool{}
	for _, path := range hit {
		isHit[path] = true
	}
	isWithinHit := func(path string) bool {
		for at := path; paths.Within(at, w.Root); at = filepath.Dir(at) {
			if isHit[at] {
				return true
			}
		}
		return false
	}
	dirty := sync.OnceValues(func() (map[string]bool, error) { return w.Dirty() })
	isWanted := func(path string) bool {
		if !isWithinHit(path) || strings.Contains(path+"/", "/.git/") {
			return false
		}
		if s.IsSandboxed {
			return true
		}
		isDirty, failure := dirty()
		err = cmp.Or(err, failure)
		return isDirty[path]
	}
	for _, id := range s.Others {
		other, failure := s.Sessions.Excerpt(id, isWanted)
		if err = cmp.Or(err, failure); other == nil || !other.Ended.IsZero() {
			continue
		}
		one := Taken{Session: other, What: what}
		for _, path := range slices.Sorted(maps.Keys(other.History.Trails)) {
			if len(one.Files) == mostFiles || !isWanted(path) {
				continue
			}
			if command := s.commandBehind(other, w, path); command != nil {
				one.Files = append(one.Files, path)
				one.Prompt = promptOf(other, command.Prompt)
			}
		}
		if len(one.Files) > 0 {
			taken = append(taken, one)
		}
	}
	return taken, err
}

// restoring matches a command that may leave a file as some commit has it.
var restoring = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`\bgit\b.*\b(checkout|restore|reset|switch|pull|merge|rebase|clone|worktree|clean|stash( +(push|save|-)|\s*($|[;&|])))`)
})

// commandBehind returns the one by which a session's work came to be in a file that is not committed, or nil.
func (s Search) commandBehind(other *journal.Session, w gitwork.Worktree, path string) *journal.Command {
	span, isAsLeft := other.LastChangeAt(path)
	if span == nil {
		return nil
	}
	command := cmp.Or(other.Command(span.Command), &journal.Command{})
	if isAsLeft && !s.IsSandboxed {
		return command
	}
	// Someone has changed it since. The session's part is still in it, unless that was committed or taken back.
	if restoring().MatchString(command.Text) || w.LastCommitted(path).UnixNano() > span.Time {
		return nil
	}
	return command
}

func promptOf(session *journal.Session, id string) string {
	if prompt := session.Prompt(id); prompt != nil {
		return prompt.Text
	}
	if len(session.Prompts) > 0 {
		return session.Prompts[len(session.Prompts)-1].Text
	}
	return ""
}

func (s Search) stashes(g Git, w gitwork.Worktree) (taken []Taken, _ error) {
	all := sync.OnceValue(w.Stashes)
	hit := g.takenStashes(all)
	if len(hit) == 0 {
		return nil, nil
	}
	owners, err := StashersOf(s.Home, w).ownersOf(all())
	failure := s.eachOther(func(other *journal.Session) {
		for _, stash := range hit {
			if owners[stash.ID].Session == other.ID {
				what := fmt.Sprintf("takes the stash %q of", display.Line(stash.Subject, 80))
				taken = append(taken, Taken{other, what, w.FilesOfStash(stash.ID), promptOf(other, "")})
			}
		}
	})
	return taken, errors.Join(err, failure)
}

// branches returns those of some that another session has checked out, or has made or committed to.
func (s Search) branches(names []string, w gitwork.Worktree) (taken []Taken, _ error) {
	var failures error
	err := s.eachOther(func(other *journal.Session) {
		for _, name := range names {
			isOnIt := slices.ContainsFunc(other.Projects(), func(root string) bool {
				its, _ := gitwork.WorktreeAt(root) // One that has gone is of no repository.
				return its.Shared == w.Shared && its.Root != w.Root && its.Branch() == name
			})
			ref := filepath.Join(w.Shared, "refs", "heads", name)
			moved, failure := s.Sessions.Excerpt(other.ID, func(path string) bool { return path == ref })
			failures = errors.Join(failures, failure)
			if moved != nil && !isOnIt {
				_, isOnIt = moved.LastChangeAt(ref)
			}
			if isOnIt && w.HasBranch(name) {
				taken = append(taken, Taken{
					other, "deletes or moves the branch " + display.Line(name, 80) + " of", nil, promptOf(other, ""),
				})
			}
		}
	})
	return taken, errors.Join(err, failures)
}

// Worktree returns those who work in a worktree that is at or beneath a folder, which may be "".
func (s Search) Worktree(removed string) (taken []Taken, _ error) {
	if removed == "" {
		return nil, nil
	}
	err := s.eachOther(func(other *journal.Session) {
		for _, root := range other.Projects() {
			if paths.Within(root, removed) && gitwork.Root(root) == root {
				taken = append(taken, Taken{other, "takes away the worktree of", []string{root}, promptOf(other, "")})
			}
		}
	})
	return taken, err
}

func (s Search) eachOther(visit func(*journal.Session)) (err error) {
	for _, id := range s.Others {
		other, failure := s.Sessions.Timeline(id)
		if err = errors.Join(err, failure); failure == nil && other.Ended.IsZero() {
			visit(other)
		}
	}
	return err
}
