package screen

import (
	"fmt"
	"slices"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"github.com/hermes-sh/hermes-sh/internal/record/review"
)

// list draws only the lines that are in sight, so its length costs nothing.
type list struct {
	*tview.Box
	lines []line
	// at is the selected line, and top the first in sight.
	at, top int

	sections []review.Section
	// width is the one that the lines were laid out for.
	width int
}

// line is a row, or without one a heading, a gap, or a part of the note of the row above.
type line struct {
	row     *review.Row
	heading string
	// section is the title that a row comes under.
	section string
	// hasNoteBelow says that the row's note is on the lines that follow.
	hasNoteBelow bool
	note         string
}

const (
	labelWidth = 16
	textColumn = labelWidth + 3
)

// show keeps the same row selected and in its place, if that is still there.
// So a key that is on its way hits what was meant.
func (l *list) show(sections []review.Section) {
	var selected line
	if len(l.lines) > 0 {
		selected = l.lines[l.at]
	}
	l.sections = sections
	l.layOut()
	if at := slices.IndexFunc(l.lines, selected.isSameRow); at >= 0 {
		l.top, l.at = max(l.top+at-l.at, 0), at
	}
	l.goTo(l.at, 1)
}

func (l *list) clear() { l.lines, l.at, l.top = nil, 0, 0 }

func (l line) isSameRow(other line) bool {
	a, b := l.row, other.row
	return a != nil && b != nil && l.section == other.section &&
		a.Session == b.Session && a.Label == b.Label && a.Text == b.Text && a.Request == b.Request
}

// layOut gives each row a line, and more for a note that does not fit beside it. So a note is never cut.
func (l *list) layOut() {
	l.lines = nil
	room := l.width - textColumn
	for _, section := range l.sections {
		count := 0
		for _, row := range section.Rows {
			// The overview counts sessions.
			if row.Session == "" || row.Tone == review.Heading {
				count++
			}
		}
		heading := fmt.Sprintf("%s (%d)", section.Title, count)
		l.lines = append(l.lines, line{}, line{heading: heading})
		for i := range section.Rows {
			row := &section.Rows[i]
			fitsBeside := len(row.Note) <= room/3 || len(row.Text)+len(row.Note)+2 <= room || room <= 0
			l.lines = append(l.lines, line{row: row, section: section.Title, hasNoteBelow: !fitsBeside})
			if fitsBeside {
				continue
			}
			for _, part := range tview.WordWrap(tview.Escape(row.Note), room-2) {
				l.lines = append(l.lines, line{note: part})
			}
		}
	}
}

// resize lays the lines out anew, and keeps the same row selected.
func (l *list) resize(width int) {
	selected := l.selected()
	l.width = width
	l.layOut()
	l.goTo(slices.IndexFunc(l.lines, func(other line) bool { return other.row == selected }), 1)
}

func (l *list) selected() *review.Row { return l.lines[l.at].row }

// goTo selects the row nearest to a line, looking in one direction first.
func (l *list) goTo(target, direction int) {
	target = max(min(target, len(l.lines)-1), 0)
	l.at = target
	for _, step := range []int{direction, -direction} {
		for i := target; i >= 0 && i < len(l.lines); i += step {
			if l.lines[i].row != nil {
				l.at = i
				return
			}
		}
	}
}

func (l *list) move(key *tcell.EventKey) {
	_, _, _, height := l.GetInnerRect()
	switch k, letter := key.Key(), key.Rune(); {
	case k == tcell.KeyDown || letter == 'j':
		l.goTo(l.at+1, 1)
	case k == tcell.KeyUp || letter == 'k':
		l.goTo(l.at-1, -1)
	case k == tcell.KeyPgDn || letter == ' ':
		l.goTo(l.at+height, 1)
	case k == tcell.KeyPgUp:
		l.goTo(l.at-height, -1)
	case k == tcell.KeyHome || letter == 'g':
		l.goTo(0, 1)
	case k == tcell.KeyEnd || letter == 'G':
		l.goTo(len(l.lines), -1)
	case k == tcell.KeyTab:
		l.nextSection()
	}
}

func (l *list) nextSection() {
	for offset := range l.lines {
		i := (l.at + offset) % len(l.lines)
		if l.lines[i].heading != "" && i+1 < len(l.lines) && l.lines[i+1].row != nil {
			l.at = i + 1
			l.top = i - 1
			return
		}
	}
}

var colours = map[review.Tone]string{
	review.Plain: "-", review.Good: "green", review.Notable: "olive", review.Bad: "maroon", review.Heading: "teal",
}

// Draw implements [tview.Primitive].
func (l *list) Draw(screen tcell.Screen) {
	l.DrawForSubclass(screen, l)
	x, y, width, height := l.GetInnerRect()
	if width != l.width {
		l.resize(width)
	}
	last := l.at
	for last+1 < len(l.lines) && l.lines[last+1].note != "" {
		last++
	}
	// The two lines above the selection stay in sight, since they may be its heading. So does its note.
	l.top = max(min(l.top, l.at-2), min(last-height+1, l.at), 0)
	for i := l.top; i < min(l.top+height, len(l.lines)); i++ {
		l.lines[i].draw(i == l.at, width, func(text string, from, room int) {
			tview.Print(screen, text, x+from, y+i-l.top, room, tview.AlignLeft, tcell.ColorDefault)
		})
	}
}

// draw calls put with each stretch of the line, its column, and the room that it has.
func (l line) draw(isSelected bool, width int, put func(text string, from, room int)) {
	if l.row == nil {
		put("[::bu]"+l.heading, 0, width)
		put("[::d]"+l.note, textColumn+2, width-textColumn-2)
		return
	}
	mark, weight := " ", "-"
	if isSelected {
		mark, weight = ">", "b"
	}
	put(fmt.Sprintf("[::%s]%s [%s]%s", weight, mark, colours[l.row.Tone], tview.Escape(l.row.Label)), 0, labelWidth+2)
	room := width - textColumn
	if note := tview.Escape(l.row.Note); note != "" && !l.hasNoteBelow {
		noteWidth := tview.TaggedStringWidth(note)
		put("[::d]"+note, width-noteWidth, noteWidth)
		room -= noteWidth + 1
	}
	text := tview.Escape(l.row.Text)
	if tview.TaggedStringWidth(text) > room {
		room--
		put("…", textColumn+room, 1)
	}
	colour := "-"
	if l.row.Tone == review.Heading {
		colour = colours[review.Heading]
	}
	put(fmt.Sprintf("[%s::%s]%s", colour, weight, text), textColumn, room)
}
