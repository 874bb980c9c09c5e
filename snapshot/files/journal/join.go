package journal

import (
	"cmp"
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// Join makes one session of several, as if all their commands had been its own. They must have been
// loaded with their changes, and the result has the id of the first.
func Join(parts []*Session) (*Session, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	first := parts[0]
	joined := &Session{
		ID: first.ID, Header: first.Header, Began: first.Began, Active: first.Active, Ended: first.Ended,
		dir: first.dir, byID: map[string]*Command{}, folderOfCopy: map[string]string{},
	}
	var lines []history.Entry
	for _, part := range parts {
		joined.addPart(part)
		_, err := part.eachChange(func(line *history.Entry) {
			lines = append(lines, *line)
			joined.folderOfCopy[line.Copy] = part.dir
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(joined.Commands, func(a, b *Command) int { return a.Time.Compare(b.Time) })
	slices.SortStableFunc(lines, func(a, b history.Entry) int { return cmp.Compare(a.Time, b.Time) })
	joined.History.Recreated = joined.Parts[0].History.Recreated
	for i := range lines {
		joined.History.Add(&lines[i])
	}
	return joined, nil
}

func (s *Session) addPart(part *Session) {
	s.Parts = append(s.Parts, part)
	s.Commands = append(s.Commands, part.Commands...)
	s.Gaps = append(s.Gaps, part.Gaps...)
	s.Damaged += part.Damaged
	for id, c := range part.byID {
		s.byID[id] = c
	}
	if part.Began.Before(s.Began) {
		s.Began = part.Began
	}
}

// Members returns the parts of a joined session, and for any other just itself.
func (s *Session) Members() []*Session {
	if len(s.Parts) > 0 {
		return s.Parts
	}
	return []*Session{s}
}
