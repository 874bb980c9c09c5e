// Package plan takes changes back. [Make] works out an undo, a redo or a rollback from a session,
// from checkpoints or from both, and [Plan.Apply] carries it out.
package plan
