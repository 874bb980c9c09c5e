// Package history is the record of what commands did to files. It reads no disk.
//
// The gate and the scanner write the same [Entry]. A [History] sorts those by path: each path has a [Trail],
// with a [Span] for each command that came to it. A span has the path's state before and after.
package history
