package files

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
	Restore Action = "restore"
	// Revert replaces what is there.
	Revert Action = "revert"
	// Remove deletes something that was made since.
	Remove Action = "remove"
	// Chmod changes only the permission bits, and for root the owner.
	Chmod Action = "chmod"
)
