package review

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Tone is how much a row should stand out.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Good
	Notable
	Bad
	// Heading is for a row that others come under.
	Heading
)

// Row is one line of a review. Its texts are safe to show on a terminal.
type Row struct {
	// Label is short, and Note is what follows the text.
	Label, Text, Note string
	Tone              Tone

	// Session is the one that a row of the overview is about.
	Session string
	// Command is the one that it is about, if any, and Request the id of its open question.
	Command *Command
	Request string
	// Prompt is set instead for the row that the commands of a prompt come after.
	Prompt *journal.Prompt
	// Changes are those that it stands for, and Path holds them all.
	Changes []journal.Change
	Path    string
	// Folded are the rows that it stands for, if it is a sum of several.
	Folded []Row
	// IsAboutProcesses marks a row of what still runs.
	IsAboutProcesses bool
}

// Section is a heading and its rows.
type Section struct {
	Title string
	Rows  []Row
}

// View is a review or the overview.
type View interface {
	Heading() (title, counts string)
	Sections() []Section
}

// Heading returns the two lines that open a review.
func (r *Report) Heading() (title, counts string) {
	s := r.counts()
	title = fmt.Sprintf("session %s of %s in %s",
		r.Session, Who(r.session), r.Short(cmp.Or(r.Project, "no project")+"/"))
	prompts := ""
	if len(r.Prompts) > 0 {
		prompts = display.Count(len(r.Prompts), "prompt") + ", "
	}
	counts = fmt.Sprintf("began %s, %s; %s%s, %d refused, %s changed", r.Start.Format("Mon 15:04"), s.Length(), prompts,
		display.Count(s.Commands, "command"), s.Refusals, display.Count(s.Changed, "file"))
	return strings.TrimSuffix(title, "/"), counts
}

// Sections returns what needs attention, the timeline, and the changed files.
func (r *Report) Sections() []Section {
	sections := []Section{{"Needs attention", r.attention()}}
	if len(r.Processes) > 0 {
		sections = append(sections, Section{"Still running", r.processRows()})
	}
	sections = append(sections, Section{"Commands", r.timeline()})
	if len(r.Commits) > 0 {
		sections = append(sections, Section{"Commits", r.commitRows()})
	}
	sections = append(sections, Section{"Files", r.markUndone(r.netFileRows())})
	for _, s := range []Section{{"Databases", r.resourceRows(false)}, {"Elsewhere", r.resourceRows(true)}} {
		if len(s.Rows) > 0 {
			sections = append(sections, s)
		}
	}
	if len(r.Unseen) > 0 {
		sections = append(sections, Section{"Changed by something else", r.FileRows(r.Unseen)})
	}
	if len(r.Hosts)+len(r.Connections) > 0 {
		sections = append(sections, Section{"Hosts", append(r.hostRows(), r.connectionRows()...)})
	}
	return sections
}

func (r *Report) hostRows() (rows []Row) {
	for _, h := range r.Hosts {
		row := Row{
			Label: string(h.Verdict),
			Text:  display.Line(h.Host, maxCommand),
			Note:  "by " + string(h.By),
			Tone:  Notable,
		}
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

// tally counts changed files by kind, the worst first. Temporary ones and the agent's own do not count.
func (r *Report) tally(changes []journal.Change) (notes []string) {
	counts := map[journal.Kind]int{}
	for _, c := range changes {
		if !c.Folder && r.isUsers(c) {
			counts[c.Kind]++
		}
	}
	worstFirst := []journal.Kind{journal.Deleted, journal.Modified, journal.Renamed, journal.Created, journal.Mode}
	for _, kind := range worstFirst {
		if counts[kind] > 0 {
			notes = append(notes, fmt.Sprint(display.Count(counts[kind], "file"), " ", kind))
		}
	}
	return notes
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
		row := Row{
			Label:   string(c.Kind),
			Text:    r.Short(c.Path),
			Tone:    tones[c.Kind],
			Path:    c.Path,
			Changes: changes[:1],
		}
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
