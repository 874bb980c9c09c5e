package snapshot

import (
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// These are the engine's own types, under the names that a caller of this package needs.
type (
	// Options are a store's limits.
	Options = store.Limits
	// Request says what to save, and Target is a path that a command is about to change.
	Request = checkpoint.Request
	Target  = checkpoint.Target
	// Taken is the result of [Store.Take].
	Taken = checkpoint.Taken
	// History is checkpoints, newest first. A Checkpoint has a Step for each command of its turn.
	History    = checkpoint.History
	Checkpoint = checkpoint.Checkpoint
	Step       = checkpoint.Step
	// Undoing says which commands to take back.
	Undoing = checkpoint.Undoing
	// Plan is what going back would change, and Applied is what came of it.
	Plan    = undo.Plan
	Applied = undo.Applied
	// Unsaved is a path that cannot be brought back, with the reason.
	Unsaved = files.Unsaved
)

// ErrNotFound says that there is no such checkpoint.
var ErrNotFound = checkpoint.ErrNotFound
