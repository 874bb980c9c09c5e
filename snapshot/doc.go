// Package snapshot saves files before a command destroys them, and brings them back.
//
// Start with [Open]. [Store.Take] makes a checkpoint, [Store.List] finds the
// checkpoints of a folder, [Store.PlanRollback] and [Store.PlanUndo] work out
// what going back would change, and [Store.Apply] does it.
//
// A checkpoint keeps content, permission bits, owners, symbolic links and empty
// folders. Of its targets it also keeps modification times, extended attributes, holes
// and the hard links among them. It does not keep sockets or pipes. What it could not
// save is listed in [Step.Unsaved].
//
// Damage costs only the checkpoints that it touches, and [Store.Repair] saves the rest.
//
// The store is a bare git repository. These invariants keep it sound when a
// process is killed at any point:
//
//   - Objects are durable before the ref that needs them is written, and the
//     ref before Take returns.
//   - Refs are removed before the objects that only they need.
//   - Whatever removes objects holds the store's lock exclusively; everything
//     else holds it shared.
//
// Any number of goroutines and processes may use one store at once.
package snapshot
