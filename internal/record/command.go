// Package record has the one record of a command. The journal stores it, and the log and the review are made from it.
package record

import (
	"cmp"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Command is the journal's entry for a command, with what only the audit log keeps of it.
type Command struct {
	journal.Command
	Rules []classify.RuleID
	// Who is the person who answered, if a channel knows them.
	Way      audit.Way
	Who      string
	Findings []audit.Finding
	// Background is what the person was told besides the findings.
	Background string
}

// LogLine returns the command as the audit log has it.
func (c *Command) LogLine(session, agent string) audit.Record {
	return audit.Record{
		Session:    session,
		Agent:      agent,
		CommandID:  cmp.Or(c.Within, c.ID),
		Dir:        string(c.Dir),
		Project:    string(c.Project),
		Way:        c.Way,
		Command:    c.Text,
		Whole:      c.Whole,
		Rules:      c.Rules,
		Findings:   c.Findings,
		Verdict:    c.Verdict,
		By:         c.By,
		Who:        c.Who,
		Reason:     cmp.Or(c.Reason, c.Background),
		Checkpoint: c.Checkpoint,
	}
}

// Entry returns the command as the journal stores it.
func (c *Command) Entry() journal.Command {
	entry := c.Command
	for _, rule := range c.Rules {
		entry.Rules = append(entry.Rules, string(rule))
	}
	return entry
}
