package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Checkpoint is what was saved of one project in one turn.
type Checkpoint struct {
	// ID never changes, and starts with a letter.
	ID string
	// Project is the project's root, or empty when there was none.
	Project string
	// Steps has one step for each destructive command of the turn, oldest first.
	Steps []Step
	// Inactive marks a turn that has been undone.
	Inactive bool

	// unfinished marks what an interrupted rollback saved.
	unfinished bool
	// hasEnded is set for a scan that is marked so.
	hasEnded bool
}

// Cause says why a step was taken.
type Cause string

// The causes.
const (
	BeforeCommand  Cause = "command"
	BeforeRollback Cause = "rollback"
	BeforeUndo     Cause = "undo"
)

// Step is what was saved before one command.
type Step struct {
	// ID is the checkpoint's for the first step, and ID.2 and so on after that.
	ID      string    `json:"-"`
	Time    time.Time `json:"time"`
	Cause   Cause     `json:"cause"`
	Command string    `json:"command"`
	Dir     string    `json:"dir"`
	// Approved says that a person agreed to the command.
	Approved bool `json:"approved,omitempty"`
	// Whole says that the project's files were saved, besides the targets.
	Whole bool `json:"whole,omitempty"`
	// Shrunk says that they were, and have given way to newer checkpoints.
	Shrunk bool `json:"shrunk,omitempty"`
	// Session is that of the request.
	Session string   `json:"session,omitempty"`
	Targets []Target `json:"targets,omitempty"`
	// Unsaved lists what the command would hit but could not be saved.
	Unsaved []files.Unsaved `json:"unsaved,omitempty"`
	// Rebuildable lists the folders in the targets whose contents were left
	// out because a tool can make them again.
	Rebuildable []string `json:"rebuildable,omitempty"`

	tree gitobj.ID
	git  []gitwork.State
	// large has the project's files that were left out for their size.
	large []files.Path
	// undo is the id of the one whose replaced files the step holds, and undid has the checkpoints that this took back.
	undo  string
	undid []string
}

// Target is a path that a command is about to change.
type Target struct {
	// Path is absolute. Only its last element may be a symbolic link.
	Path string `json:"path"`
	// Deleted says that the content will exist nowhere else afterwards, which
	// keeps the checkpoint from being evicted by routine ones.
	Deleted bool `json:"deleted,omitempty"`
	// Absent is set by Take when nothing was there. Undoing removes what is.
	Absent bool `json:"absent,omitempty"`
	// IsOnlyMode is set for a folder of which a session's scan has found only the mode changed.
	IsOnlyMode bool `json:"only_mode,omitempty"`
}

// Time returns when the checkpoint was last added to.
func (c Checkpoint) Time() time.Time { return c.Steps[len(c.Steps)-1].Time }

const formatVersion = 1

// record is a step as stored: JSON, in the last line of its commit's message.
type record struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	// Checkpoint is the id, by which a repair finds the commit of a damaged ref.
	Checkpoint string `json:"checkpoint,omitempty"`
	Step
	// Git is the first repository's state, and MoreGit that of the others.
	Git     *gitwork.State  `json:"git,omitempty"`
	MoreGit []gitwork.State `json:"more_git,omitempty"`
	Large   []files.Path    `json:"large,omitempty"`
	Undo    string          `json:"undo,omitempty"`
	Undid   []string        `json:"undid,omitempty"`
}

// mapPaths returns the record with f applied to each path. JSON cannot hold
// bytes that are not UTF-8, so paths are stored with those percent-encoded.
func (r record) mapPaths(f func(string) string) record {
	r.Project, r.Dir = f(r.Project), f(r.Dir)
	r.Targets, r.Unsaved, r.Rebuildable = slices.Clone(r.Targets), slices.Clone(r.Unsaved), slices.Clone(r.Rebuildable)
	for i := range r.Targets {
		r.Targets[i].Path = f(r.Targets[i].Path)
	}
	for i := range r.Unsaved {
		r.Unsaved[i].Path = f(r.Unsaved[i].Path)
	}
	for i := range r.Rebuildable {
		r.Rebuildable[i] = f(r.Rebuildable[i])
	}
	return r
}

// commit stores a step after its parent, which is zero for the first.
func commit(w *gitobj.Writer, project string, step Step, parent gitobj.ID) (gitobj.ID, error) {
	rec := record{
		Version: formatVersion,
		Project: project,
		Step:    step,
		Large:   step.large,
		Undo:    step.undo,
		Undid:   step.undid,
	}
	rec.Checkpoint = journal.CheckpointOf(step.ID)
	if len(step.git) > 0 {
		rec.Git = &step.git[0]
		rec.MoreGit = step.git[1:]
	}
	body, err := json.Marshal(rec.mapPaths(files.Escape))
	if err != nil {
		return gitobj.ID{}, err
	}
	text := "tree " + step.tree.String() + "\n"
	if parent != (gitobj.ID{}) {
		text += "parent " + parent.String() + "\n"
	}
	text += fmt.Sprintf("author hermes-sh <> %[1]d +0000\ncommitter hermes-sh <> %[1]d +0000\n", step.Time.Unix())
	text += fmt.Sprintf("\nBefore %.60q\n\n%s\n", step.Command, body)
	return w.Add(gitobj.Commit, []byte(text))
}

func (r *repo) readCommit(id gitobj.ID) (rec record, parent gitobj.ID, err error) {
	data, err := r.db.Read(id)
	if err != nil {
		return rec, parent, err
	}
	lines := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
	if len(lines) < 3 || json.Unmarshal([]byte(lines[len(lines)-1]), &rec) != nil {
		return rec, parent, fmt.Errorf("%w: commit %s is not a checkpoint", gitobj.ErrDamaged, id)
	}
	if rec.Version > formatVersion {
		return rec, parent, fmt.Errorf("the store has format %d, "+
			"which needs a newer hermes-sh; upgrade it", rec.Version)
	}
	rec = rec.mapPaths(files.Unescape)
	rec.large, rec.undo, rec.undid = rec.Large, rec.Undo, rec.Undid
	if rec.Git != nil {
		rec.git = append([]gitwork.State{*rec.Git}, rec.MoreGit...)
	}
	if text, ok := strings.CutPrefix(lines[1], "parent "); ok {
		if parent, err = gitobj.ParseID(text); err != nil {
			return rec, parent, err
		}
	}
	rec.tree, err = gitobj.ParseID(strings.TrimPrefix(lines[0], "tree "))
	return rec, parent, err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// mark is a fact that is learned after a commit has been made. It is an empty file.
type mark string

const (
	// ended is a scan's. It says that nothing else changed the project in the course of its session.
	ended mark = "inactive"
	// lost says that the folder of refs was found missing.
	lost mark = "lost"
)

func (s *Store) markPath(m mark, id string) string { return s.Path("store", "marks", id+"."+string(m)) }

func (s *Store) marked(m mark, id string) bool {
	_, err := os.Lstat(s.markPath(m, id))
	return err == nil
}

func (s *Store) setMark(m mark, id string, on bool) error {
	if !on {
		return os.RemoveAll(s.markPath(m, id))
	}
	return errors.Join(os.MkdirAll(s.Path("store", "marks"), 0o700), os.WriteFile(s.markPath(m, id), nil, 0o600))
}

func (r *repo) read(ref string) (Checkpoint, error) {
	id := filepath.Base(ref)
	c := Checkpoint{ID: id, hasEnded: r.marked(ended, id)}
	at, err := readRef(ref)
	if err == nil && !r.db.Has(at) {
		// Another process may have added it since the packs were opened.
		err = r.db.Refresh()
	}
	for err == nil && (at != gitobj.ID{} || len(c.Steps) == 0) {
		var rec record
		rec, at, err = r.readCommit(at)
		c.Project, c.Steps = rec.Project, append(c.Steps, rec.Step)
	}
	slices.Reverse(c.Steps)
	for i := range c.Steps {
		c.Steps[i].ID = id
		if i > 0 {
			c.Steps[i].ID = fmt.Sprintf("%s.%d", id, i+1)
		}
	}
	return c, err
}

// all returns every checkpoint that can be read, newest first, and then the scans of sessions.
func (r *repo) all() ([]Checkpoint, error) {
	return r.readAll(func(string) bool { return true })
}

// listed is all without the scans.
func (r *repo) listed() ([]Checkpoint, error) {
	scans := filepath.Dir(r.refPath(scansProject, "id"))
	return r.readAll(func(ref string) bool { return filepath.Dir(ref) != scans })
}

func (r *repo) readAll(isWanted func(ref string) bool) ([]Checkpoint, error) {
	var list []Checkpoint
	r.damagedRefs = nil
	refs, err := r.refs()
	refs = slices.DeleteFunc(refs, func(ref string) bool { return !isWanted(ref) })
	for _, ref := range refs {
		switch c, failure := r.read(ref); {
		case failure == nil:
			list = append(list, c)
		case errors.Is(failure, gitobj.ErrDamaged):
			r.damagedRefs = append(r.damagedRefs, ref)
		case !errors.Is(failure, os.ErrNotExist): // Otherwise it was discarded meanwhile.
			return nil, failure
		}
	}
	addStandings(list, journal.In(r.Store.Store).Undos())
	slices.SortFunc(list, func(a, b Checkpoint) int {
		return cmp.Or(lastIf(a.isScan())-lastIf(b.isScan()), b.Time().Compare(a.Time()))
	})
	return list, err
}

// lastIf returns a rank to sort by.
func lastIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// History is checkpoints, newest first. Checkpoint N is at index N-1.
type History []Checkpoint

// All returns the checkpoints of every project.
func (s *Store) All() (History, error) {
	if !s.Exists() {
		return nil, nil
	}
	var list []Checkpoint
	err := s.with(durable.Shared, func(r *repo) (err error) {
		list, err = r.listed()
		r.warnOfDamage()
		return err
	})
	// Trying an interrupted rollback again must find the same numbers, so what
	// it saved is put last.
	slices.SortStableFunc(list, func(a, b Checkpoint) int { return lastIf(a.unfinished) - lastIf(b.unfinished) })
	return list, err
}

// List returns the checkpoints that concern someone working in dir: those of
// its project, which may be empty, and those of a project that has vanished
// from here.
func (s *Store) List(dir, root string) (History, error) {
	at := project.Place{Dir: dir, Project: root}
	all, err := s.All()
	return slices.DeleteFunc(all, func(c Checkpoint) bool { return !c.concerns(at) }), err
}

func (c Checkpoint) concerns(at project.Place) bool {
	if c.Project == at.Project || at.IsIn(c.Project) {
		return true
	}
	return c.Project == "" && slices.ContainsFunc(c.Steps, func(step Step) bool {
		return slices.ContainsFunc(step.Targets, func(t Target) bool { return paths.Within(t.Path, at.Project) })
	})
}
