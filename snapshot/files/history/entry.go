package history

import "github.com/hermes-sh/hermes-sh/snapshot/files"

// op is the kind of a record.
type op string

const (
	// OpBefore has a path's state when a command first touched it.
	OpBefore op = "before"
	// OpAgain has its state when the same command touched it once more.
	OpAgain op = "again"
	// OpAfter has the state that it was left in.
	OpAfter op = "after"
	// OpPlacing says that an undo is now going to put something at the path.
	OpPlacing op = "placing"
	// OpFolder has the time of a folder whose entries are about to change.
	OpFolder op = "folder"
	// OpOutput names a folder from which rebuildable output was deleted.
	OpOutput op = "output"
	// OpSum has the hash of a copy, or says why that copy is of no use.
	OpSum op = "sum"
	// OpClosed has the size that the log of commands had when a recorder ended.
	OpClosed op = "closed"
)

// Entry is a line of a session's log of changes.
type Entry struct {
	Op      op         `json:"op"`
	Time    int64      `json:"time"`
	Command string     `json:"command,omitempty"`
	Path    files.Path `json:"path,omitempty"`
	files.State
	// Copy names the content that was kept, and Unsaved says why there is none. With
	// neither, the content was not in danger.
	Copy    string `json:"copy,omitempty"`
	Unsaved string `json:"unsaved,omitempty"`
	// Sum is the id that git gives the content. Most copies get theirs in a later record.
	Sum string `json:"sum,omitempty"`
	// Ends is set in the place of Copy for a large file that was opened only to be added to.
	// It is a checksum of the content that it had.
	Ends string `json:"ends,omitempty"`
	// Checksum stands in for the Sum of a very large sparse copy.
	Checksum string `json:"checksum,omitempty"`
	// IsScanned says that a scan found the state, and no gate.
	IsScanned bool `json:"scanned,omitempty"`
	// IsOfUndo says that the path gets new content only after an entry of [OpPlacing].
	IsOfUndo bool `json:"undo,omitempty"`
	// IsInDoubt says that the change may be someone else's, since it was not made while the command alone was at work.
	IsInDoubt bool `json:"in_doubt,omitempty"`
	// IsOutput says that the content can be built or installed again.
	IsOutput bool `json:"output,omitempty"`
}
