package review

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/processes"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// The labels of what needs attention.
const (
	labelLostData    = "lost data"
	labelSecret      = "secret"
	labelNotSaved    = "not saved"
	labelWaits       = "waits for you"
	labelLasting     = "cannot be undone"
	labelRemote      = "changed remote"
	labelEnded       = "ended"
	labelGrew        = "grew"
	labelDeleted     = "deleted files"
	labelOutside     = "outside project"
	labelNotByAgent  = "not by the agent"
	labelKeptFailing = "kept failing"
)

// attention returns what a person should look at, the most pressing first.
func (r *Report) attention() (rows []Row) {
	lasting, refused, destructive := r.notableCommands()
	var unsaved, outside []journal.Change
	for _, c := range r.Changes {
		switch {
		case !c.Saved:
			unsaved = append(unsaved, c)
		case !paths.Within(c.Path, r.Project) && r.isUsers(c) && r.Project != "":
			outside = append(outside, c)
		}
	}
	rows = slices.Concat(
		r.waitingRows(),
		r.leakRows(),
		r.folded(lasting, "command"),
		r.resourceAttention(),
		r.folded(r.labelled(labelNotSaved, Bad, unsaved), "path"),
		r.folded(refused, "command"),
		r.grownRows(),
		r.folded(r.keptFailing(), "command"),
		r.noLongerUndoable(),
		r.unseenAttention(),
		r.stillRunning(),
		r.folded(r.labelled(labelOutside, Notable, outside), "path"),
		r.folded(destructive, "command"),
		r.sharedRows(),
	)
	for _, unheard := range r.Unheard {
		rows = append(rows, Row{
			Label: "not seen",
			Text:  "the agent's MCP calls, web calls and prompts",
			Note:  display.Line(unheard, maxCommand),
			Tone:  Notable,
		})
	}
	for _, gap := range r.NotCovered {
		rows = append(rows, Row{Label: "not covered", Text: display.Line(gap, maxCommand)})
	}
	return rows
}

// waitingRows has the questions that can be answered. One that is being asked right now has no command yet.
func (r *Report) waitingRows() (rows []Row) {
	for _, request := range r.Waiting {
		row := Row{Label: labelWaits, Text: display.Line(request.Command, maxCommand), Tone: Bad, Request: request.ID}
		row.Note = "id " + request.ID
		if i := slices.IndexFunc(r.Commands, func(c *Command) bool { return c.Request == request.ID }); i >= 0 {
			row.Command = r.Commands[i]
			row.Text = r.textOf(row.Command)
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *Report) notableCommands() (lasting, refused, destructive []Row) {
	about := func(c *Command, label string, tone Tone, note string) Row {
		return Row{Label: label, Text: r.textOf(c), Note: note, Tone: tone, Command: c, Changes: c.Changes}
	}
	isWaiting := map[string]bool{}
	for _, request := range r.Waiting {
		isWaiting[request.ID] = true
	}
	seen := map[string]bool{}
	for _, c := range r.Commands {
		switch key := fmt.Sprint(c.Verdict, c.Text, c.Request); {
		case c.Verdict == audit.Allowed && c.Elsewhere:
			lasting = append(lasting, about(c, labelLasting, Bad, map[audit.Decider]string{
				audit.ByAgentsPrompt: "if you allowed it",
			}[c.By]))
		case c.Verdict == audit.Allowed:
			if gone := r.lostFiles(c); gone > 0 && c.Undone {
				destructive = append(destructive, about(c, labelDeleted, Good, "undone"))
			} else if gone > 0 {
				destructive = append(destructive, about(c, labelDeleted, Notable, display.Count(gone, "file")))
			}
		case ruleOf(c) == string(config.DiskRule):
			refused = append(refused, about(c, labelEnded, Bad, "it was about to fill a disk"))
		case seen[key] || isWaiting[c.Request]:
		default:
			seen[key] = true
			refused = append(refused, about(c, string(c.Verdict), Notable, ruleOf(c)))
		}
	}
	return lasting, refused, destructive
}

// mostOfAKind keeps a long night's attention to about one screen.
const mostOfAKind = 5

// folded returns rows of one kind, with one row for those that are too many.
func (r *Report) folded(rows []Row, noun string) []Row {
	if r.IsFull || len(rows) <= mostOfAKind {
		return rows
	}
	rest := rows[mostOfAKind-1:]
	sum := Row{
		Label:  rest[0].Label,
		Tone:   rest[0].Tone,
		Text:   "and " + display.Count(len(rest), "more "+noun),
		Folded: rest,
	}
	return append(slices.Clone(rows[:mostOfAKind-1]), sum)
}

// stillRunning has one row for all the processes, once the session is over or they hold a port.
func (r *Report) stillRunning() []Row {
	var ports []int
	for _, p := range r.Processes {
		ports = append(ports, p.Ports...)
	}
	slices.Sort(ports)
	text := fmt.Sprint(len(r.Processes), " processes")
	switch {
	case len(r.Processes) == 0 || r.End.IsZero() && len(ports) == 0:
		return nil
	case len(r.Processes) == 1:
		text = display.Line(r.Processes[0].Command, maxCommand)
	}
	if len(ports) > 0 {
		text += ", on " + processes.PortsInWords(slices.Compact(ports))
	}
	note := "hermes-sh sessions stop " + r.Session
	return []Row{
		{
			Label:            "still running",
			Text:             text,
			Note:             note,
			Tone:             Notable,
			Folded:           r.processRows(),
			IsAboutProcesses: true,
		},
	}
}

func (r *Report) processRows() (rows []Row) {
	for _, p := range r.Processes {
		rows = append(rows, Row{
			Label:            fmt.Sprint("process ", p.PID),
			Text:             display.Line(p.Command, maxCommand),
			Note:             processes.PortsInWords(p.Ports),
			IsAboutProcesses: true,
		})
	}
	return rows
}

func ruleOf(c *Command) string {
	if len(c.Rules) == 0 {
		return ""
	}
	return display.Line(c.Rules[0], 60)
}

// lostFiles counts the files that were there before the session, that are still gone, and that
// a command was the last to delete.
func (r *Report) lostFiles(c *Command) int {
	if r.lost != nil {
		return r.lost[c]
	}
	isGone := map[string]bool{}
	for _, net := range r.Changes {
		isGone[net.Path] = net.Kind == journal.Deleted && !net.Folder && !r.isScratch(net.Path)
	}
	r.lost = map[*Command]int{}
	for _, later := range slices.Backward(r.Commands) {
		for _, change := range later.Changes {
			if change.Kind == journal.Deleted && isGone[change.Path] {
				isGone[change.Path] = false
				r.lost[later]++
			}
		}
	}
	return r.lost[c]
}

func (r *Report) labelled(label string, tone Tone, changes []journal.Change) []Row {
	rows := r.FileRows(changes)
	for i := range rows {
		rows[i].Note = cmp.Or(rows[i].Note, rows[i].Label)
		rows[i].Label = label
		rows[i].Tone = tone
	}
	return r.markUndone(rows)
}
