// Package journal keeps what each session did to files, as the gate or the scanner has told of it.
//
// A [Recorder] is told of each change just before it happens. It writes down how the path was, keeps
// content that is about to be lost, and later notes how the path was left. [Store.Load] reads a
// session. An undo is itself recorded as a session, and taking that back is redo.
package journal
