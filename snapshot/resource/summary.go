package resource

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// Summary is what a version holds, in so far as it is compared with another.
type Summary struct {
	// IsAbsent says that there was no such resource.
	IsAbsent bool            `json:"absent,omitempty"`
	Parts    map[string]Part `json:"parts,omitempty"`
	// Setup is what its kind needs to make it anew.
	Setup string `json:"setup,omitempty"`
	// IfDeleted says why it could not be made anew, if so.
	IfDeleted string `json:"if_deleted,omitempty"`
	// A database has these in place of parts.
	Objects   objects.Set        `json:"objects,omitempty"`
	Obstacles []objects.Obstacle `json:"obstacles,omitempty"`
}

// Part is a table, a key, an index or the like.
type Part struct {
	// Unit is what Count counts, such as "row". It is empty for a part that is one thing.
	Unit  string `json:"unit,omitempty"`
	Count int64  `json:"count,omitempty"`
	// Sum is a hash of all that is in it, in whatever order.
	Sum     uint64   `json:"sum,omitempty"`
	Columns []string `json:"columns,omitempty"`
	// Position is the commit that a ref is at.
	Position string `json:"position,omitempty"`
	// Expires is when it goes by itself, in milliseconds since 1970.
	Expires int64 `json:"expires,omitempty"`
	// IsMinor marks what only serves another part, such as an index.
	IsMinor bool `json:"minor,omitempty"`
}

// Add takes some content into the part's sum.
func (p *Part) Add(content []byte) { p.Sum += xxhash.Sum64(content) }

// Update changes a part, and adds it if it is new.
func (s *Summary) Update(name string, change func(*Part)) {
	if s.Parts == nil {
		s.Parts = map[string]Part{}
	}
	if !utf8.ValidString(name) {
		name = strconv.Quote(name)
	}
	part := s.Parts[name]
	change(&part)
	s.Parts[name] = part
}

// ChangeKind is what happened to a part.
type ChangeKind string

// The kinds.
const (
	Created  ChangeKind = "created"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// Change is how a part differs between two versions. Without a Name, it is the whole resource's.
type Change struct {
	Name string     `json:"name"`
	Kind ChangeKind `json:"kind"`
	// Before and After count its Unit, if it has one.
	Before         *int64   `json:"before,omitempty"`
	After          *int64   `json:"after,omitempty"`
	Unit           string   `json:"unit,omitempty"`
	DroppedColumns []string `json:"dropped_columns,omitempty"`
	AddedColumns   []string `json:"added_columns,omitempty"`
	IsMinor        bool     `json:"minor,omitempty"`
	// From and To are a ref's commits.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Compare returns the changes from one version to another: first the losses, and last the minor ones.
// What has expired by some time is no change.
func Compare(before, after Summary, at time.Time) (changes []Change) {
	for name, was := range before.Parts {
		now, isThere := after.Parts[name]
		switch {
		case !isThere && was.hasExpired(at):
		case !isThere:
			changes = append(changes, changeOf(name, Deleted, was, Part{Columns: was.Columns}))
		case was.Sum != now.Sum || was.Count != now.Count ||
			!slices.Equal(was.Columns, now.Columns) || !was.expiresWith(now):
			changes = append(changes, changeOf(name, Modified, was, now))
		}
	}
	for name, now := range after.Parts {
		if _, wasThere := before.Parts[name]; !wasThere && !now.hasExpired(at) {
			changes = append(changes, changeOf(name, Created, Part{Columns: now.Columns}, now))
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(a.rank()-b.rank(), strings.Compare(a.Name, b.Name))
	})
	switch {
	case after.IsAbsent && !before.IsAbsent:
		return slices.Insert(changes, 0, Change{Kind: Deleted})
	case before.IsAbsent && !after.IsAbsent:
		return slices.Insert(changes, 0, Change{Kind: Created})
	}
	return changes
}

// IsSameAs reports whether there is no change from one version to another.
func (s Summary) IsSameAs(other Summary) bool { return len(Compare(s, other, time.Now())) == 0 }

// clockSlack is how far two readings of when a key expires may differ, in milliseconds.
const clockSlack = 2000

func (p Part) hasExpired(at time.Time) bool { return p.Expires != 0 && p.Expires <= at.UnixMilli() }

func (p Part) expiresWith(other Part) bool {
	return max(p.Expires, other.Expires)-min(p.Expires, other.Expires) <= clockSlack
}

func changeOf(name string, kind ChangeKind, was, now Part) Change {
	c := Change{Name: name, Kind: kind, Unit: cmp.Or(was.Unit, now.Unit), IsMinor: was.IsMinor || now.IsMinor}
	c.From, c.To = was.Position, now.Position
	if c.Unit != "" {
		c.Before, c.After = &was.Count, &now.Count
	}
	c.DroppedColumns, c.AddedColumns = without(was.Columns, now.Columns), without(now.Columns, was.Columns)
	return c
}

func without(all, others []string) (rest []string) {
	for _, name := range all {
		if !slices.Contains(others, name) {
			rest = append(rest, name)
		}
	}
	return rest
}

// IsLoss reports whether rows, columns, keys or the like are gone.
func (c Change) IsLoss() bool {
	hasShrunk := c.Unit != "" && *c.After < *c.Before
	return !c.IsMinor && (c.Kind == Deleted || hasShrunk || len(c.DroppedColumns) > 0)
}

func (c Change) rank() int {
	switch {
	case c.IsLoss():
		return 0
	case !c.IsMinor:
		return 1
	}
	return 2
}

// String gives the change in words, as in "orders: 2,000 rows to 0".
func (c Change) String() string {
	switch {
	case c.Name == "":
		return "all of it " + string(c.Kind)
	case c.From != "" && c.To != "":
		return fmt.Sprintf("%s: %.7s to %.7s", c.Name, c.From, c.To)
	case c.Kind != Modified && c.Unit != "" && *c.Before+*c.After == 0:
		return fmt.Sprintf("empty %s %s %s", c.container(), c.Name, c.Kind)
	case c.Kind != Modified && c.Unit != "":
		return fmt.Sprintf("%s %s, with %s", c.Name, c.Kind, c.count(*c.Before+*c.After))
	case c.Kind != Modified || c.Unit == "":
		return c.Name + " " + string(c.Kind)
	}
	var facts []string
	if *c.Before != *c.After {
		facts = append(facts, c.count(*c.Before)+" to "+display.Number(*c.After))
	}
	for _, column := range c.DroppedColumns {
		facts = append(facts, "column "+column+" dropped")
	}
	for _, column := range c.AddedColumns {
		facts = append(facts, "column "+column+" added")
	}
	return c.Name + ": " + cmp.Or(strings.Join(facts, ", "), "changed, still "+c.count(*c.After))
}

// container says what kind of thing holds the change's units.
func (c Change) container() string {
	return cmp.Or(map[string]string{"row": "table", "document": "collection", "file": "folder"}[c.Unit], "set")
}

func (c Change) count(n int64) string {
	if n == 1 {
		return "1 " + c.Unit
	}
	return display.Number(n) + " " + c.Unit + "s"
}

// InWords gives some changes on one line. It names at most so many, and the minor ones only if there are no others.
func InWords(changes []Change, most int) string {
	if i := slices.IndexFunc(changes, func(c Change) bool { return c.IsMinor }); i > 0 {
		changes = changes[:i]
	}
	var words []string
	for _, c := range changes[:min(len(changes), most)] {
		words = append(words, c.String())
	}
	if len(changes) > most {
		words = append(words, "and more")
	}
	return strings.Join(words, "; ")
}
