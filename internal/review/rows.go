package review

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/journal"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// Tone is how much a row should stand out.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Good
	Notable
	Bad
)

// Row is one line of a review. Its texts are safe to show on a terminal.
type Row struct {
	// Label is short, and Note is what follows the text.
	Label, Text, Note string
	Tone              Tone

	// Command is the one that it is about, if any, and Request the id of its open question.
	Command *Command
	Request string
	// Changes are those that it stands for, and Path holds them all.
	Changes []journal.Change
	Path    string
}

// Section is a heading and its rows.
type Section struct {
	Title string
	Rows  []Row
}

// Heading returns the two lines that open a review.
func (r *Report) Heading() (title, counts string) {
	s := r.Summary()
	title = fmt.Sprintf("session %s of %s in %s", r.Session, Who(r.session), r.Short(cmp.Or(r.Project, "no project")+"/"))
	counts = fmt.Sprintf("began %s, %s; %s, %d refused, %s changed", r.Start.Format("Mon 15:04"), r.Length(),
		display.Count(s.Commands, "command"), s.Refusals, display.Count(s.Changed, "file"))
	return strings.TrimSuffix(title, "/"), counts
}

// Sections returns what needs attention, the timeline, and the changed files.
func (r *Report) Sections() []Section {
	var timeline []Row
	for _, c := range r.Commands {
		timeline = append(timeline, r.commandRow(c))
	}
	sections := []Section{{"Needs attention", r.attention()}, {"Commands", timeline}, {"Files", r.FileRows(r.Changes)}}
	if len(r.Hosts) > 0 {
		sections = append(sections, Section{"Hosts", r.hostRows()})
	}
	return sections
}

func (r *Report) hostRows() (rows []Row) {
	for _, h := range r.Hosts {
		row := Row{Label: string(h.Verdict), Text: display.Line(h.Host, maxCommand), Note: "by " + string(h.By), Tone: Notable}
		if h.By == audit.ByRule {
			row.Note, row.Tone = "listed", Plain
		}
		rows = append(rows, row)
	}
	return rows
}

// Short returns a path as its owner would write it.
func (r *Report) Short(path string) string {
	if paths.Beneath(strings.TrimSuffix(path, "/"), r.Project) {
		path = path[len(r.Project)+1:]
	} else if paths.Beneath(path, r.home()) {
		path = "~" + path[len(r.home()):]
	}
	return display.Line(path, 1000)
}

const maxCommand = 2000

func (r *Report) commandRow(c *Command) Row {
	row := Row{Label: c.Time.Format("15:04") + " " + c.ID, Text: display.Line(c.Command, maxCommand), Command: c, Changes: c.Changes}
	if c.Within != "" {
		row.Text = "└ " + row.Text
	}
	var notes []string
	switch {
	case c.Verdict != audit.Allowed:
		row.Tone = Bad
		notes = append(notes, string(c.Verdict))
	case c.Status != nil && *c.Status != 0:
		row.Tone = Notable
		notes = append(notes, fmt.Sprint("exit ", *c.Status))
	}
	if c.Undone {
		notes = append(notes, "undone")
	}
	row.Note = strings.Join(append(notes, r.tally(c.Changes)...), ", ")
	return row
}

// tally counts changed files by kind, the worst first. Temporary ones do not count.
func (r *Report) tally(changes []journal.Change) (notes []string) {
	counts := map[journal.Kind]int{}
	for _, c := range changes {
		if !c.Folder && !r.isScratch(c.Path) {
			counts[c.Kind]++
		}
	}
	for _, kind := range []journal.Kind{journal.Deleted, journal.Modified, journal.Renamed, journal.Created, journal.Mode} {
		if counts[kind] > 0 {
			notes = append(notes, fmt.Sprint(counts[kind], " ", kind))
		}
	}
	return notes
}

func (r *Report) home() string {
	if r.userHome == "" {
		r.userHome = project.Real(config.UserHome())
	}
	return r.userHome
}

func (r *Report) isScratch(path string) bool {
	isTemp := wild.OneOf(path, "/tmp/*", "/var/tmp/*") || paths.Beneath(path, os.TempDir())
	return isTemp && !paths.Within(path, r.Project) && !paths.Within(path, r.home())
}

func (r *Report) attention() (rows []Row) {
	about := func(c *Command, label string, tone Tone, note string) Row {
		return Row{Label: label, Text: display.Line(c.Command, maxCommand), Note: note, Tone: tone, Command: c, Changes: c.Changes}
	}
	isWaiting := map[string]bool{}
	for _, request := range r.Waiting {
		isWaiting[request.ID] = true
	}
	var waiting, refused, lasting, destructive []Row
	seen := map[string]bool{}
	for _, c := range r.Commands {
		switch key := fmt.Sprint(c.Verdict, c.Command, c.Request); {
		case c.Verdict == audit.Allowed && c.Elsewhere:
			lasting = append(lasting, about(c, "cannot be undone", Bad, ""))
		case c.Verdict == audit.Allowed:
			if gone := r.lostFiles(c); gone > 0 && c.Undone {
				destructive = append(destructive, about(c, "deleted files", Good, "undone"))
			} else if gone > 0 {
				destructive = append(destructive, about(c, "deleted files", Notable, display.Count(gone, "file")))
			}
		case seen[key]:
		case isWaiting[c.Request]:
			seen[key] = true
			row := about(c, "waits for you", Bad, "id "+c.Request)
			row.Request = c.Request
			waiting = append(waiting, row)
		default:
			seen[key] = true
			refused = append(refused, about(c, string(c.Verdict), Notable, ruleOf(c)))
		}
	}
	var unsaved, outside []journal.Change
	for _, c := range r.Changes {
		switch {
		case !c.Saved:
			unsaved = append(unsaved, c)
		case !paths.Within(c.Path, r.Project) && !r.isScratch(c.Path) && r.Project != "":
			outside = append(outside, c)
		}
	}
	rows = slices.Concat(waiting, lasting, r.labelled("not saved", Bad, unsaved), refused,
		r.labelled("outside project", Notable, outside), destructive)
	for _, gap := range r.NotCovered {
		rows = append(rows, Row{Label: "not covered", Text: display.Line(gap, maxCommand)})
	}
	return rows
}

func ruleOf(c *Command) string {
	if len(c.Rules) == 0 {
		return ""
	}
	return display.Line(string(c.Rules[0]), 60)
}

// lostFiles counts the files that were there before the session, that a command deleted,
// and that are still gone.
func (r *Report) lostFiles(c *Command) (n int) {
	if r.gone == nil {
		r.gone = map[string]bool{}
		for _, net := range r.Changes {
			if net.Kind == journal.Deleted && !net.Folder && !r.isScratch(net.Path) {
				r.gone[net.Path] = true
			}
		}
	}
	for _, change := range c.Changes {
		if change.Kind == journal.Deleted && r.gone[change.Path] {
			n++
		}
	}
	return n
}

func (r *Report) labelled(label string, tone Tone, changes []journal.Change) []Row {
	rows := r.FileRows(changes)
	for i := range rows {
		rows[i].Note = cmp.Or(rows[i].Note, rows[i].Label)
		rows[i].Label = label
		rows[i].Tone = tone
	}
	return rows
}

// foldAbove is the number of changes from which a folder that came or went stands for them.
const foldAbove = 20

// bulk names the folders whose files no one wants to read one by one.
var bulk = []string{"node_modules", "vendor", ".venv", "venv", "site-packages", "__pycache__"}

// FileRows lists sorted changes, with one row for a folder of many.
func (r *Report) FileRows(changes []journal.Change) (rows []Row) {
	tones := map[journal.Kind]Tone{journal.Created: Good, journal.Deleted: Bad, journal.Modified: Notable}
	for len(changes) > 0 {
		c := changes[0]
		row := Row{Label: string(c.Kind), Text: r.Short(c.Path), Tone: tones[c.Kind], Path: c.Path, Changes: changes[:1]}
		dir, isBulk := bulkAbove(c.Path)
		if !isBulk && c.Folder {
			dir = c.Path
		}
		n := slices.IndexFunc(changes, func(other journal.Change) bool { return !paths.Within(other.Path, dir) })
		if n < 0 {
			n = len(changes)
		}
		switch {
		case isBulk && n > 1 || n > foldAbove && c.Kind != journal.Mode:
			row.Path = dir
			row.Text = r.Short(dir) + "/"
			row.Changes = changes[:n]
			row.Note = cmp.Or(strings.Join(r.tally(row.Changes), ", "), display.Count(n, "path"))
		case c.Folder && n > 1 && c.Kind != journal.Mode:
			changes = changes[1:] // Its files speak for it.
			continue
		case c.Folder:
			row.Text += "/"
		case c.Kind == journal.Renamed:
			row.Text = r.Short(c.From) + " → " + row.Text
		}
		rows = append(rows, row)
		changes = changes[len(row.Changes):]
	}
	return rows
}

func bulkAbove(path string) (dir string, found bool) {
	for at := path; at != "/" && at != "."; at = filepath.Dir(at) {
		if slices.Contains(bulk, filepath.Base(at)) {
			dir, found = at, true
		}
	}
	return dir, found
}

// Details says all that is known of a command, one fact to a line.
func (r *Report) Details(c *Command) (lines []string) {
	add := func(name, text string) {
		if text != "" {
			lines = append(lines, fmt.Sprintf("%-9s%s", name+":", display.Line(text, maxCommand)))
		}
	}
	add("id", c.ID+", at "+c.Time.Format("Mon 15:04:05"))
	add("in", r.Short(c.Dir))
	add("verdict", strings.TrimSuffix(string(c.Verdict)+" by "+string(c.By), " by "))
	add("rule", strings.Trim(ruleOf(c)+": "+c.Concern, ": "))
	add("reason", c.Reason)
	if c.Status != nil {
		add("exit", fmt.Sprint(*c.Status))
	}
	if c.Elsewhere {
		add("note", "it changes something that is not on this machine, which undo cannot reach")
	}
	if c.Unwatched {
		add("note", "it ran unwatched, so only what its text names was saved")
	}
	return lines
}
