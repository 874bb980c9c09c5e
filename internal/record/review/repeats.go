package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file folds the runs of one command, so that a loop of a whole night is one row.

// foldsFrom is the number of runs from which they are one row.
const foldsFrom = 5

// editsFoldFrom is that number for edits. Their text does not say what they changed, so only a loop's are folded.
const editsFoldFrom = 20

// runs are some commands with one text and one verdict, oldest first.
type runs []*Command

// runsAmong sorts commands into runs, in the order in which each was first sent.
func runsAmong(commands []*Command) (all []runs) {
	type sameness struct {
		text, subagent string
		verdict        audit.Verdict
		isWithin       bool
	}
	indexOf := map[sameness]int{}
	for _, c := range commands {
		key := sameness{c.Text, c.Subagent, c.Verdict, c.Within != ""}
		if _, isKnown := indexOf[key]; !isKnown {
			indexOf[key] = len(all)
			all = append(all, nil)
		}
		all[indexOf[key]] = append(all[indexOf[key]], c)
	}
	return all
}

func hasFailed(c *Command) bool {
	return c.Verdict == audit.Allowed && c.Status != nil && *c.Status != 0
}

func (all runs) failures() (count int) {
	for _, c := range all {
		if hasFailed(c) {
			count++
		}
	}
	return count
}

// lastToEnd returns the latest whose exit status is known, or nil.
func (all runs) lastToEnd() *Command {
	for _, c := range slices.Backward(all) {
		if c.Status != nil {
			return c
		}
	}
	return nil
}

// outcome says how the runs went.
func (all runs) outcome() string {
	words := fmt.Sprintf("%s times until %s", display.Number(int64(len(all))), all[len(all)-1].Time.Format("15:04"))
	switch failures := all.failures(); {
	case all[0].Verdict != audit.Allowed:
		return words + ", " + string(all[0].Verdict)
	case failures == 0:
		return words
	case !hasFailed(all.lastToEnd()):
		return fmt.Sprintf("%s, %s failed, the last passed", words, display.Number(int64(failures)))
	case failures == len(all):
		return fmt.Sprintf("%s, all failed, exit %d", words, *all.lastToEnd().Status)
	default:
		return fmt.Sprintf("%s, %s failed, exit %d", words, display.Number(int64(failures)), *all.lastToEnd().Status)
	}
}

// commandRows has a row for each command. Many runs of one are a single row, in the place of the first.
func (r *Report) commandRows(commands []*Command) (rows []Row) {
	foldedWith := map[*Command]runs{}
	for _, all := range runsAmong(commands) {
		if r.IsFull || len(all) < foldsFrom || all[0].IsEdit && len(all) < editsFoldFrom {
			continue
		}
		for _, c := range all {
			foldedWith[c] = all
		}
	}
	for _, c := range commands {
		switch all := foldedWith[c]; {
		case all == nil:
			rows = append(rows, r.commandRow(c))
		case all[0] == c:
			rows = append(rows, r.rowOfRuns(all))
		}
	}
	return rows
}

func (r *Report) rowOfRuns(all runs) Row {
	var each []Row
	var changes []journal.Change
	isCounted := map[string]bool{}
	for _, c := range all {
		each = append(each, r.commandRow(c))
		for _, change := range c.Changes {
			if key := string(change.Kind) + change.Path; !isCounted[key] {
				isCounted[key] = true
				changes = append(changes, change)
			}
		}
	}
	notes := slices.Concat(sentBy(all[0]), []string{all.outcome()}, r.tally(changes))
	last := each[len(each)-1]
	return Row{Label: each[0].Label, Text: each[0].Text, Note: strings.Join(notes, ", "), Tone: last.Tone, Folded: each}
}

// keptFailing has a row for each command that failed many times, and was still failing when it was last run.
func (r *Report) keptFailing() (rows []Row) {
	for _, all := range runsAmong(r.Commands) {
		if all.failures() < foldsFrom || all[0].IsHousekeeping || !hasFailed(all.lastToEnd()) {
			continue
		}
		last := all.lastToEnd()
		rows = append(rows, Row{
			Label:   labelKeptFailing,
			Text:    r.textOf(last),
			Note:    all.outcome(),
			Tone:    Notable,
			Command: last,
		})
	}
	return rows
}
