package review

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// This file says who changed a path, across sessions.

// Blamed is what one command did at or beneath a path. Its JSON is an item of `blame --json`.
type Blamed struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Agent   string    `json:"agent"`
	// Prompt is the one that the command answered, if the agent's hook has told of that.
	Prompt   string `json:"prompt,omitempty"`
	PromptID string `json:"prompt_id,omitempty"`
	// ID is the command's.
	ID      string           `json:"id"`
	Command string           `json:"command"`
	Changes []journal.Change `json:"changes"`
	// IsUndo says that the command was an undo, a redo or a rollback.
	IsUndo bool `json:"is_undo,omitempty"`
	// Undone says that an undo has taken it back. Otherwise Undo is the command that would, if one can.
	Undone bool   `json:"undone,omitempty"`
	Undo   string `json:"undo,omitempty"`
}

// Blame is the history of a path, the latest first.
type Blame struct {
	Path    string
	Entries []Blamed
	// IsChangedSince says that the file is not as the latest entry left it.
	IsChangedSince bool
}

// BlameOf searches all sessions. A file is followed back through its renames.
// A session that cannot be read is named in the error.
func BlameOf(path string, sources Sources) (Blame, error) {
	s := shareOf(sources)
	b := Blame{Path: path, Entries: []Blamed{}}
	var failures error
	var latest *journal.Session
	for name, before := path, time.Now(); name != ""; {
		entries, sessions, err := s.blame(name)
		failures = errors.Join(failures, err)
		current := name
		name = ""
		for _, e := range entries {
			if !e.Time.Before(before) || slices.ContainsFunc(b.Entries[max(len(b.Entries)-1, 0):], func(
				last Blamed,
			) bool {
				return last.ID == e.ID
			}) {
				continue
			}
			latest = cmp.Or(latest, sessions[e.Session])
			b.Entries = append(b.Entries, e)
			isItsArrival := func(c journal.Change) bool { return c.Kind == journal.Renamed && c.Path == current }
			if i := slices.IndexFunc(e.Changes, isItsArrival); i >= 0 {
				name, before = e.Changes[i].From, e.Time
				break
			}
		}
	}
	if latest != nil {
		span, isAsLeft := latest.LastChangeAt(path)
		b.IsChangedSince = span != nil && span.After != nil && !isAsLeft
	}
	return b, failures
}

func (s shared) blame(path string) (entries []Blamed, sessions map[string]*journal.Session, _ error) {
	ids, err := s.sessions.IDs()
	// Git's own files count only for whoever asks about those.
	isWanted := func(other string) bool {
		return paths.Within(other, path) && !strings.Contains(other[len(path):]+"/", "/.git/")
	}
	excerpts, failures := make([]*journal.Session, len(ids)), make([]error, len(ids))
	found := make([][]Blamed, len(ids))
	parallel.Each(len(ids), func(i int) {
		if excerpts[i], failures[i] = s.sessions.Excerpt(ids[i], isWanted); excerpts[i] != nil {
			standings, err := s.standingsIn(excerpts[i])
			found[i] = blameIn(excerpts[i], standings, path, isWanted)
			failures[i] = errors.Join(failures[i], err, s.maskBlamed(excerpts[i], found[i]))
		}
	})
	sessions = map[string]*journal.Session{}
	for i, id := range ids {
		sessions[id] = excerpts[i]
	}
	entries = slices.Concat(found...)
	slices.SortFunc(entries, func(a, b Blamed) int { return b.Time.Compare(a.Time) })
	return entries, sessions, errors.Join(err, errors.Join(failures...))
}

func blameIn(
	excerpt *journal.Session, standings map[string]journal.Standing, path string, isWanted journal.PathFilter,
) (entries []Blamed) {
	for id, changes := range excerpt.Changes().ByCommand {
		changes = slices.DeleteFunc(changes, func(c journal.Change) bool {
			return !isWanted(c.Path) && !isWanted(c.From)
		})
		if len(changes) == 0 {
			continue
		}
		e := Blamed{Session: excerpt.ID, Agent: excerpt.Agent, ID: id, Changes: changes, IsUndo: excerpt.Undo != nil}
		e.Time = slices.MaxFunc(changes, func(a, b journal.Change) int { return a.Time().Compare(b.Time()) }).Time()
		e.Undone = standings[id] == journal.WhollyUndone
		if c := excerpt.Command(id); c != nil {
			e.Command = c.Text
			if prompt := excerpt.Prompt(c.Prompt); prompt != nil {
				e.Prompt, e.PromptID = prompt.Text, prompt.ID
			}
		}
		if !e.Undone && slices.ContainsFunc(changes, func(c journal.Change) bool { return c.Saved }) {
			e.Undo = "hermes-sh " + display.Words(append([]string{"undo", id, "--"}, namesFor(changes, path)...))
		}
		entries = append(entries, e)
	}
	return entries
}

func (s shared) maskBlamed(session *journal.Session, entries []Blamed) error {
	if len(entries) == 0 {
		return nil
	}
	finder, err := s.finderFor(session, nil)
	for i, e := range entries {
		entries[i].Command = finder.Hide(e.Command)
		entries[i].Prompt = finder.Hide(e.Prompt)
	}
	return err
}

// standingsIn reads more of a session than its excerpt only if something has been taken back there.
func (s shared) standingsIn(excerpt *journal.Session) (map[string]journal.Standing, error) {
	rolledBack, err := s.rolledBack()
	if err != nil {
		return nil, err
	}
	isAboutIt := func(undo *journal.Session) bool { return undo.Undo.IsAbout(excerpt.ID) }
	read := s.sessions.Timeline
	if rolledBack.Concerns(excerpt) {
		read = s.sessions.Load
	} else if !slices.ContainsFunc(s.undos(), isAboutIt) {
		return map[string]journal.Standing{}, nil
	}
	whole, err := read(excerpt.ID)
	if err != nil {
		return nil, err
	}
	// Only the excerpt's paths count.
	maps.DeleteFunc(whole.History.Trails, func(path string, _ history.Trail) bool {
		return excerpt.History.Trails[path] == nil
	})
	return s.standingsOf(whole, resource.Reports{})
}

// namesFor returns the paths that an undo must be given, so that it takes back both halves of each rename.
func namesFor(changes []journal.Change, path string) []string {
	names := []string{path}
	for _, c := range changes {
		for _, name := range []string{c.Path, c.From} {
			if name != "" && !slices.ContainsFunc(names, func(given string) bool { return paths.Within(name, given) }) {
				names = append(names, name)
			}
		}
	}
	return names
}

// mostBlamedFiles is how many of one command's files are named.
const mostBlamedFiles = 5

// WriteText writes the history as plain text. Paths are shown from a folder.
func (b Blame) WriteText(w io.Writer, dir string) error {
	shown := &Report{Project: dir}
	out := bufio.NewWriter(w)
	columns := display.ColumnsOf(w)
	line := func(label, text string) {
		fmt.Fprintln(out, display.Hang(fmt.Sprintf("  %-10s%s", label, text), columns, 12))
	}
	if len(b.Entries) == 0 {
		fmt.Fprintf(out, "no session that is on record has changed %s\n", shown.Short(b.Path))
	} else {
		fmt.Fprintf(out, "who changed %s, the latest first\n", shown.Short(b.Path))
	}
	if b.IsChangedSince {
		fmt.Fprintln(out, "\nsince then, something that is no session has changed it")
	}
	for _, e := range b.Entries {
		who := "session " + e.Session + " of " + nameOfAgent(e.Agent)
		if e.IsUndo {
			who = "hermes-sh"
		}
		fmt.Fprintf(out, "\n%s  %s\n", e.Time.Format("Mon 2 Jan 15:04:05"), who)
		if e.Prompt != "" {
			line("prompt", display.Line(e.Prompt, maxCommand))
		}
		line("command", e.ID+"  "+display.Line(e.Command, 300))
		rows := shown.FileRows(e.Changes)
		for _, row := range rows[:min(len(rows), mostBlamedFiles)] {
			line(row.Label, row.textWithNote())
		}
		if more := len(rows) - mostBlamedFiles; more > 0 {
			line("", fmt.Sprintf("and %d more", more))
		}
		switch {
		case e.Undone:
			line("undo", "it has been undone")
		case e.Undo == "":
			line("undo", "none: "+display.Line(e.Changes[0].Reason, maxCommand))
		default:
			// It is not broken into lines, so that it can be copied.
			fmt.Fprintf(out, "  %-10s%s\n", "undo", display.Text(strings.ReplaceAll(e.Undo, " "+dir+"/", " ")))
		}
	}
	return out.Flush()
}
