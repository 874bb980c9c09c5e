package resource

import (
	"cmp"
	"errors"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// This file tells how two versions of a database differ, in the words of any other resource's parts.

// changesBetween is [Compare] for versions that may have objects.
func changesBetween(content objects.Content, before, after Summary, at time.Time) ([]Change, error) {
	if before.Objects == nil && after.Objects == nil {
		return Compare(before, after, at), nil
	}
	was, now := Summary{IsAbsent: before.IsAbsent}, Summary{IsAbsent: after.IsAbsent}
	for _, name := range objects.Differing(before.Objects, after.Objects) {
		old, wasThere := before.Objects.Find(name, after.Objects)
		current, isThere := after.Objects.Find(name, before.Objects)
		if wasThere && isThere && old.Rows != nil && old.Rows.IsNamedByKey {
			if isNamed, err := nameRows(content, old.Rows, current.Rows, &was, &now); err != nil {
				return nil, err
			} else if isNamed {
				continue
			}
		}
		if wasThere && isThere && old.Rows != nil && current.Rows != nil && old.Rows.Expiry != 0 {
			var err error
			if old.Rows, err = withoutExpired(content, old.Rows, current.Rows, at); err != nil {
				return nil, err
			}
		}
		if wasThere {
			was.addObject(name, old)
		}
		if isThere {
			now.addObject(name, current)
		}
	}
	return Compare(was, now, at), nil
}

func (s *Summary) addObject(name string, o objects.Object) {
	s.Update(cmp.Or(o.Label, name), func(p *Part) {
		p.Sum += o.Sum
		p.IsMinor = o.IsMinor
		if o.Rows != nil {
			p.Unit, p.Count, p.Sum, p.Columns = o.Rows.Unit, o.Rows.Count, p.Sum+o.Rows.Sum, o.Rows.Columns
		}
	})
}

// mostNamed is how many rows of one object are named. More of them are counted.
const mostNamed = 1000

var errTooManyToName = errors.New("too many rows differ to name them")

// nameRows gives two summaries a part for each row that differs, unless there are too many.
func nameRows(content objects.Content, from, to *objects.Rows, was, now *Summary) (isNamed bool, _ error) {
	type namedRow struct {
		summary *Summary
		name    string
		part    Part
	}
	var rows []namedRow
	err := objects.Edits(content, from, to, func(e objects.Edit) error {
		part := Part{Sum: from.SumOf(e.Row), Expires: from.ExpiryOf(e.Row)}
		row := namedRow{now, string(e.Row.Values()[0]) + from.Suffix, part}
		if e.IsOld() {
			row.summary = was
		}
		if rows = append(rows, row); len(rows) > mostNamed {
			return errTooManyToName
		}
		return nil
	})
	if errors.Is(err, errTooManyToName) {
		return false, nil
	}
	for _, row := range rows {
		row.summary.Update(row.name, func(p *Part) { *p = row.part })
	}
	return true, err
}

// withoutExpired returns the count and the sum of some rows, less those that have since gone by themselves.
func withoutExpired(content objects.Content, from, to *objects.Rows, at time.Time) (*objects.Rows, error) {
	rest := *from
	err := objects.Edits(content, from, to, func(e objects.Edit) error {
		if e.Kind == objects.Deleted && from.HasExpired(e.Row, at) {
			rest.Count, rest.Sum = rest.Count-1, rest.Sum-from.SumOf(e.Row)
		}
		return nil
	})
	return &rest, err
}
