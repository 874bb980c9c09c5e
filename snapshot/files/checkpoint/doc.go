// Package checkpoint learns of changes to files by scanning them, and keeps each scan as a git commit.
//
// [Store.Take] saves a command's targets and its project. [Store.ScanProject] saves a project as a
// session begins. A [Past] is what some checkpoints know of how paths were, which an undo goes back to.
package checkpoint
