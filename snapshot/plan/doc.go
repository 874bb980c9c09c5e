// Package plan works out what an undo, a redo or a rollback does to files.
//
// [Make] is a function from the wanted, the recorded and the present states to edits, conflicts and losses. It
// reads neither a disk nor a clock: all that it knows is in its [Input]. Package rules decides each path by itself,
// and this one then keeps together what belongs together, such as the files of a database.
package plan
