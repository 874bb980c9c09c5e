package review

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// leakRows has a row for each secret that has left, so that a person knows what to rotate.
func (r *Report) leakRows() (rows []Row) {
	isListed := map[journal.Leak]bool{}
	for _, c := range r.session.Commands {
		for _, leak := range c.Leaks {
			if c.Verdict != audit.Allowed || isListed[leak] {
				continue
			}
			isListed[leak] = true
			row := Row{Label: labelSecret, Text: r.Short(leak.Secret), Tone: Bad}
			row.Note = display.Line("went to "+leak.To+"; replace it", maxCommand)
			if i := slices.IndexFunc(r.Commands, func(shown *Command) bool { return shown.ID == c.ID }); i >= 0 {
				row.Command = r.Commands[i]
			}
			rows = append(rows, row)
		}
	}
	return rows
}
