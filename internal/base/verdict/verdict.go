// Package verdict has the words for what became of a command, which the journal and the audit log share.
package verdict

// Verdict is what became of a command.
type Verdict string

// The verdicts.
const (
	Allowed Verdict = "allowed"
	Denied  Verdict = "denied"
	Blocked Verdict = "blocked"
)

// Decider is who or what gave a verdict.
type Decider string
