package review

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

func (r *Report) nameOf(ref resource.Ref) string {
	if ref.Kind == string(database.SQLite) {
		return ref.Kind + " " + r.Short(ref.Name)
	}
	return display.Line(ref.String(), maxCommand)
}

// inWords names at most so many of a resource's changes.
func inWords(written resource.Report, most int) string {
	words := resource.InWords(written.Changes, most)
	switch {
	case written.IsUnseen:
		words = "reached " + written.Name + ", and the result was not seen"
	case !written.Saved && words == "":
		words = "reached " + written.Name + ", which is not saved"
	}
	return display.Line(words, maxCommand) + whose(written)
}

// whose returns what is added to some changes if they may not all be the session's.
func whose(written resource.Report) string {
	if !written.IsShared || len(written.Changes) == 0 {
		return ""
	}
	return "; this session or someone else"
}

func undoneWords(c *Command) string {
	// What is remote goes back only when that is asked for.
	if !c.Elsewhere && !slices.ContainsFunc(c.Resources, func(r resource.Report) bool { return r.IsRemote }) {
		return "undone"
	}
	return "files undone"
}

func isBeyondDatabases(r resource.Report) bool { return database.KindOf(r.Kind) == "" }

// isAccountedFor reports whether what a command was seen to change stands for all that it did elsewhere.
func isAccountedFor(
	session *journal.Session, c *journal.Command, written []resource.Report, changes journal.Changes,
) bool {
	if !c.MayHitDatabase {
		return slices.ContainsFunc(written, isBeyondDatabases)
	}
	isUnsaved := func(reached journal.Connection) bool { return reached.Database != "" }
	isSQLite := func(change journal.Change) bool { return files.IsSQLite(change.Path) }
	return !slices.ContainsFunc(session.Connections, isUnsaved) &&
		(len(written) > 0 || slices.ContainsFunc(changes.ByCommand[cmp.Or(c.Within, c.ID)], isSQLite))
}

// stoppedBeforeActingElsewhere has the lines that were let through, but of which the gate then refused each
// program that would have changed something elsewhere.
func stoppedBeforeActingElsewhere(session *journal.Session) map[string]bool {
	wasStopped := map[string]bool{}
	for _, c := range session.Commands {
		// A line that has a finding of its own may have done more than such programs do.
		line := session.Command(c.Within)
		if line != nil && c.Elsewhere && len(line.Rules) == 0 && !line.MayHitDatabase {
			soFar, isKnown := wasStopped[line.ID]
			wasStopped[line.ID] = !c.HasRun() && (soFar || !isKnown)
		}
	}
	return wasStopped
}

// resourceRows has those of the databases, or those of all other resources.
func (r *Report) resourceRows(beyondDatabases bool) (rows []Row) {
	for _, net := range r.Resources {
		if isBeyondDatabases(net) != beyondDatabases {
			continue
		}
		row := Row{Label: "unchanged", Text: r.nameOf(net.Ref), Note: resource.InWords(net.Changes, 3) + whose(net)}
		switch {
		case !net.Saved:
			row.Label, row.Tone = labelNotSaved, Notable
		case len(net.Changes) > 0:
			row.Label, row.Tone = "changed", Notable
		case net.Reason != "":
			row.Label = "saved"
		}
		row.Note = display.Line(strings.Trim(row.Note+"; "+net.Reason, "; "), maxCommand)
		for _, change := range net.Changes {
			row.Folded = append(row.Folded,
				Row{Label: string(change.Kind), Text: display.Line(change.String(), maxCommand)})
		}
		rows = append(rows, row)
	}
	return rows
}

// resourceAttention has a row for each command that lost data, and for each resource that was reached but not saved.
func (r *Report) resourceAttention() []Row {
	var lost, remote, unsaved []Row
	isListed := map[resource.Ref]bool{}
	for _, c := range r.Commands {
		for _, written := range c.Resources {
			losses := slices.DeleteFunc(slices.Clone(written.Changes), func(change resource.Change) bool {
				return !change.IsLoss()
			})
			switch {
			case written.IsRemote && written.Saved && len(written.Changes) > 0:
				if len(remote) == 0 || remote[len(remote)-1].Command != c {
					remote = append(remote, r.remoteRow(c, written))
				}
			case written.IsUnseen && !c.Undone:
				note := "hermes-sh was ended before it saw what became of " +
					r.nameOf(written.Ref) + "; an undo returns what is gone"
				lost = append(lost, Row{Label: "not seen", Text: r.textOf(c), Note: note, Tone: Bad, Command: c})
			case len(losses) > 0:
				row := Row{Label: labelLostData, Text: r.textOf(c), Tone: Bad, Command: c, Changes: c.Changes}
				row.Note = display.Line(resource.InWords(losses, 3), maxCommand) + whose(written)
				if c.Undone {
					row.Note, row.Tone = row.Note+"; undone", Good
				}
				lost = append(lost, row)
			case !written.Saved && len(written.Changes) == 0 && !isListed[written.Ref]:
				isListed[written.Ref] = true
				note := display.Line(written.Reason, maxCommand)
				unsaved = append(unsaved, Row{
					Label:   labelNotSaved,
					Text:    r.nameOf(written.Ref),
					Note:    note,
					Tone:    Bad,
					Command: c,
				})
			}
		}
	}
	for _, written := range r.writtenUnseen {
		if slices.ContainsFunc(written.Changes, resource.Change.IsLoss) {
			lost = append(lost, Row{
				Label: labelNotByAgent,
				Text:  r.nameOf(written.Ref),
				Note:  inWords(written, 3),
				Tone:  Notable,
			})
		}
	}
	return slices.Concat(r.folded(remote, "command"), r.folded(lost, "command"), r.folded(unsaved, "resource"))
}

func (r *Report) remoteRow(c *Command, written resource.Report) Row {
	note := inWords(written, 2) + "; undo " + c.ID + " --remote takes it back"
	return Row{Label: labelRemote, Text: r.textOf(c), Note: note, Tone: Notable, Command: c, Changes: c.Changes}
}

func (r *Report) connectionRows() (rows []Row) {
	for _, c := range r.Connections {
		row := Row{Label: "connected", Text: net.JoinHostPort(c.Host, strconv.Itoa(c.Port))}
		if first := r.session.Command(c.Command); first != nil && !first.IsEdit {
			row.Note = "first by " + display.Line(first.Text, 60)
		}
		if c.Database != "" {
			row.Label, row.Text, row.Tone = "database", display.Line(c.Database, maxCommand), Notable
		}
		rows = append(rows, row)
	}
	// The databases come first.
	slices.SortStableFunc(rows, func(a, b Row) int { return int(b.Tone) - int(a.Tone) })
	return r.folded(rows, "host")
}
