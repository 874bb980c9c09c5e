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
	// Chmod leaves the content, and changes the mode, the owner, the time or the extended attributes.
	Chmod Action = "chmod"
)
