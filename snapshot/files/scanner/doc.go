// Package scanner watches commands where no gate does, and writes the same records as the gate.
//
// [Scanner.Begin] comes before a command, and [Scanner.End] after it. The paths that its text names are
// recorded as its checkpoint found them. An agent's project is surveyed at both ends too. What changed
// in between is the command's, and what changed between commands is someone else's.
//
// The two calls may come from different processes. What is running is therefore kept in a file for each
// project, beside its latest survey.
package scanner
