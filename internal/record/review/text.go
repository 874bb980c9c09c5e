package review

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// WriteText writes the review as plain text. On a terminal, its lines break between words.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	hasFolded := writeSections(out, display.ColumnsOf(w), r)
	if len(r.Prompts) > 0 {
		fmt.Fprint(out, "\nto take back one prompt:  hermes-sh undo ID")
	}
	fmt.Fprintf(out, "\nto take back one command: "+
		"hermes-sh undo ID\nto take back all of it:   hermes-sh undo --session %s\n", r.Session)
	if hasFolded && !r.IsFull {
		fmt.Fprintf(out, "to see every row whole:   hermes-sh review %s --full\n", r.Session)
	}
	return out.Flush()
}

// writeSections reports whether some row stands for others.
func writeSections(out *bufio.Writer, columns int, view View) (hasFolded bool) {
	title, counts := view.Heading()
	fmt.Fprint(out, display.Wrap(title+"\n"+counts+"\n", columns))
	for _, section := range view.Sections() {
		fmt.Fprintf(out, "\n%s\n", section.Title)
		if len(section.Rows) == 0 {
			fmt.Fprintln(out, "  nothing")
		}
		for _, row := range section.Rows {
			// A mark sets a row apart from those that come under it.
			line := "  " + row.String()
			if row.Tone == Heading {
				line = fmt.Sprintf("%-*s%s", textColumn, "> "+row.Label, row.textWithNote())
			}
			fmt.Fprintln(out, display.Hang(line, columns, textColumn))
			hasFolded = hasFolded || len(row.Folded) > 0
		}
	}
	return hasFolded
}

// textColumn is where a row's text starts.
const textColumn = 20

func (row Row) textWithNote() string {
	if row.Note == "" {
		return row.Text
	}
	return row.Text + "  (" + row.Note + ")"
}

// String returns the row as plain text.
func (row Row) String() string { return fmt.Sprintf("%-16s  %s", row.Label, row.textWithNote()) }

// WriteStat writes how many lines of each file changed.
func (r *Report) WriteStat(w io.Writer) error {
	differ, err := r.Differ()
	if err != nil {
		return err
	}
	defer differ.Close()
	out := bufio.NewWriter(w)
	for _, row := range r.FileRows(r.Changes) {
		note := row.Note
		if len(row.Changes) == 1 && !row.Changes[0].Folder {
			hunks, why := differ.Hunks(row.Changes[0])
			note = fmt.Sprintf("+%d -%d", strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-"))
			if why != "" {
				note = why
			}
		}
		fmt.Fprintf(out, "  %-8s  %s  %s\n", row.Label, row.Text, note)
	}
	_, counts := r.Heading()
	fmt.Fprintln(out, counts)
	return out.Flush()
}
