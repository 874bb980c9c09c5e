// Package journal keeps what each session did, so that it can be shown and taken back.
//
// A [Recorder] is told of each change to a file just before it happens. It writes down how
// the path was, keeps content that is about to be lost, and later notes how the path was
// left. [Store.Load] reads a session, [Session.Plan] works out its undo, and [Store.Apply]
// carries that out. An undo is itself recorded as a session, and taking that back is redo.
//
// These invariants hold when a process is killed at any point:
//
//   - Content is kept before the record that names it, and the record is written before
//     the call goes on. Nothing is flushed, so a power cut can lose the last seconds.
//   - Logs are only added to, and a record that was cut short spoils no other.
//   - Content is packed before its staged copy is removed.
//   - Whatever removes content holds the store's lock exclusively, and whatever reads
//     content holds it shared. A recorder only adds, and takes no such lock.
//
// Each session has a folder of its own, so damage to one costs no other.
package journal
