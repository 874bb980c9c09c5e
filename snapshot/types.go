package snapshot

import (
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
)

// Request says what to save. Paths are absolute, with symbolic links resolved.
type Request struct {
	// Command and Dir say what is about to run, and where.
	Command, Dir string
	// Project is the root of the project whose files are saved as well. When
	// empty, only the targets are.
	Project string
	// Turn joins the requests that share it into one checkpoint. When empty,
	// the request is a turn of its own.
	Turn string
	// Session, if not empty, keeps the first version that its requests save of each path
	// until that ages out.
	Session string
	Targets []Target
	// Repository, if not empty, is a git work tree whose branch, index or stash
	// the command may change.
	Repository string
	// Repositories lists more of them, for a command that changes several.
	Repositories []string
	// Approved says that a person agreed to the command, so that its checkpoint
	// may give way when the store is full.
	Approved bool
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
}

// Taken is the result of [Store.Take].
type Taken struct {
	Step
	// Kept counts the files, links and folders of the targets that were saved.
	Kept int
	// PruneDue says that the store is past a limit, and [Store.Tidy] should
	// be called when no one is waiting for it.
	PruneDue bool

	stored checkpoint.Taken
}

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

	stored checkpoint.Checkpoint
}

// Time returns when the checkpoint was last added to.
func (c Checkpoint) Time() time.Time { return c.Steps[len(c.Steps)-1].Time }

// History is checkpoints, newest first. Checkpoint N is at index N-1.
type History []Checkpoint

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
	Unsaved []Unsaved `json:"unsaved,omitempty"`
	// Rebuildable lists the folders in the targets whose contents were left
	// out because a tool can make them again.
	Rebuildable []string `json:"rebuildable,omitempty"`

	stored checkpoint.Step
}

// Cause says why a step was taken.
type Cause string

// The causes.
const (
	BeforeCommand  = Cause(checkpoint.BeforeCommand)
	BeforeRollback = Cause(checkpoint.BeforeRollback)
	BeforeUndo     = Cause(checkpoint.BeforeUndo)
)

// Undoing says which commands to take back.
type Undoing struct {
	// Steps are their ids. Without any, it is the last so many active Turns.
	Steps []string
	Turns int
	// Only, if not empty, limits it to what lies within these absolute paths.
	Only []string
	// Ended, if not zero, is when they were over. What has changed since is a conflict,
	// and so is what a later command hit.
	Ended time.Time
	// Force takes back conflicts too.
	Force bool
}

// Unsaved is a path that a checkpoint lacks.
type Unsaved struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Action is what going back does to a path.
type Action string

// The actions.
const (
	// Restore brings back something that is gone.
	Restore = Action(files.Restore)
	// Revert replaces what is there.
	Revert = Action(files.Revert)
	// Remove deletes something that was made since.
	Remove = Action(files.Remove)
	// Chmod changes only the permission bits, and for root the owner.
	Chmod = Action(files.Chmod)
)

// Status describes a store.
type Status struct {
	// Dir is the git repository.
	Dir             string
	Bytes, MaxBytes int64
	Checkpoints     int
	Projects        []string
	// Damaged lists the folders in which damaged parts were set aside.
	Damaged []string
	// NeedsRepair lists the parts of the store that cannot be read.
	NeedsRepair []string
}

// Pruned is what pruning or forgetting did.
type Pruned struct {
	// Checkpoints counts those that were removed, or for Forget, rewritten.
	Checkpoints int
	FreedBytes  int64
}

// Repaired is what [Store.Repair] did.
type Repaired struct {
	// Sound counts the checkpoints that can be used now.
	Sound int
	// Recovered has the ids of those among them that could not be before, and Dropped of
	// those that cannot be.
	Recovered, Dropped []string
	// Lost lists the files that a checkpoint no longer holds.
	Lost []Unsaved
	// SetAside is the folder that has what could not be used, if there was any.
	SetAside string
}

// ErrNotFound says that there is no such checkpoint.
var ErrNotFound = checkpoint.ErrNotFound
