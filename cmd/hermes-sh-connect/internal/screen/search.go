package screen

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"

	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file has the search that / begins. It leaves only the rows that hold some text, in any letter case.

// matching returns the sections with only the rows that hold a text. Rows that were folded are searched too.
// In the overview, a session is kept whole.
func matching(sections []review.Section, text string) (found []review.Section) {
	text = strings.ToLower(text)
	for _, section := range sections {
		rows := matchingRows(section.Rows, text)
		if len(rows) > 0 && rows[0].Session != "" {
			isFound := map[string]bool{}
			for _, row := range rows {
				isFound[row.Session] = true
			}
			rows = slices.DeleteFunc(slices.Clone(section.Rows), func(row review.Row) bool {
				return !isFound[row.Session]
			})
		}
		found = append(found, review.Section{Title: section.Title, Rows: rows})
	}
	return found
}

func matchingRows(rows []review.Row, text string) (found []review.Row) {
	hasIt := func(c journal.Change) bool { return strings.Contains(strings.ToLower(c.Path), text) }
	for _, row := range rows {
		isFolder := row.Command == nil && len(row.Changes) > 1
		if strings.Contains(strings.ToLower(row.String()), text) ||
			isFolder && slices.ContainsFunc(row.Changes, hasIt) {
			found = append(found, row)
		} else {
			found = append(found, matchingRows(row.Folded, text)...)
		}
	}
	return found
}

// typeSearch takes a key while the search is being typed.
func (s *screen) typeSearch(key *tcell.EventKey) {
	switch key.Key() {
	case tcell.KeyEnter:
		s.isTyping = false
	case tcell.KeyEscape:
		s.isTyping, s.search = false, ""
	case tcell.KeyBackspace, tcell.KeyBackspace2:
		_, size := utf8.DecodeLastRuneInString(s.search)
		s.search = s.search[:len(s.search)-size]
	case tcell.KeyRune:
		s.search += string(key.Rune())
	default:
		s.list.move(key)
	}
	s.showRows()
}
