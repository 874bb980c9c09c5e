// Package undo takes changes back. Every form of undo, redo and rollback is a [Request]: some commands, a
// checkpoint, or both. A [Picker] finds the commands of the last turns.
//
// [Make] reads the record, and has package plan work out the files and package resource the rest. [Plan.Apply] has
// package restore carry that out, and records it as a session of its own, which ends with its outcome.
package undo
