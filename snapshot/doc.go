// Package snapshot saves files before a command destroys them, and brings them back.
//
// Start with [Open]. [Store.Take] makes a checkpoint, [Store.List] finds the
// checkpoints of a folder, [Store.PlanRollback] and [Store.PlanUndo] work out
// what going back would change, and [Store.Apply] does it.
//
// A checkpoint keeps content, permission bits, owners, symbolic links and empty
// folders. Of its targets it also keeps modification times, extended attributes, holes
// and the hard links among them. It does not keep sockets or pipes. What it could not
// save is listed in the Unsaved of its [Step].
//
// Going back destroys nothing, since what it replaces is saved first. It can be stopped at any
// point, and the same call then finishes it. Damage costs only the checkpoints that it touches,
// and [Store.Repair] saves the rest.
//
// Any number of goroutines and processes may use one store at once.
//
// The work is done by the packages beneath it:
//
//   - store is the folder that has all saved content, each once, under one limit.
//   - files is the state of a path, and its package history the record of what commands did there. Its package
//     journal keeps that on disk, as the gate tells of it at the system call and scanner from two scans. Its
//     package checkpoint keeps scans as commits.
//   - resource is the seam for all else that can be saved, such as a database.
//   - undo takes back commands, or goes back to a checkpoint. It has plan work out the edits, and restore make them.
//   - keep prunes, verifies, repairs and forgets.
//   - earlier migrates what earlier releases stored.
//
// These invariants hold when a process is killed at any point:
//
//  1. An undo destroys nothing. What it replaces or removes is saved and flushed first.
//  2. Content that comes back has been checked against its hash. Anything less than all is listed.
//  3. An undo can be stopped anywhere. It is on record before its first change, and so is each
//     change before it is made. The same undo finishes it, and a redo takes it back.
//  4. Undos run one at a time.
//  5. Damage is found and kept small. Content has a hash, a record has a checksum, and each log of
//     a session says how long the other is.
//  6. The small and the only outlive the large and the intermediate.
//  7. Nothing is dropped unsaid.
//
// The order of writes follows from them:
//
//   - Content is kept before the record or the ref that names it, and that is written before the
//     command or the call goes on. A session flushes nothing, so a power cut can lose its last seconds.
//   - Logs are only added to, and a record that was cut short spoils no other.
//   - Content is packed before its staged copy is removed.
//   - A ref or a record is removed before the content that only it needs.
//   - Whatever removes content holds the journal's lock and then the store's, both exclusively. Whatever
//     reads or adds content holds one of them shared. A recorder only stages, and takes neither.
package snapshot
