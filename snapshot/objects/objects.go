// Package objects is a version of a database as a set of objects, each with its definition and its rows, and the
// three-way merge of such versions. It knows no engine, and contacts no server.
//
// Start with [Merge], which works out what a database should become, and [Edits], which lists the rows to write.
package objects

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Set is one version of a database, by the objects' names. A database that does not exist has none.
type Set map[string]Object

// Root is the name of the object that stands for the database itself, in the engines that make one by a statement.
const Root = "the database"

// Object is a table, an index, a grant, a collection or the like.
type Object struct {
	// Label is what a person is told that it is called, if that is not its name.
	Label string `json:"label,omitempty"`
	// Definition is what its engine needs to make it.
	Definition json.RawMessage `json:"definition,omitempty"`
	// Sum is a hash of what counts in the definition.
	Sum uint64 `json:"sum,omitempty"`
	// Owner is empty where the engine has none. It counts in Sum too.
	Owner string `json:"owner,omitempty"`
	// Needs are the objects without which it cannot exist.
	Needs []string `json:"needs,omitempty"`
	// IsMinor marks what only serves another object, such as an index.
	IsMinor bool `json:"minor,omitempty"`
	// IsImplicit says that it is there whenever it has rows, and is neither made nor dropped.
	IsImplicit bool `json:"implicit,omitempty"`
	// Counter is set for a sequence. It grows with each number that is given out.
	Counter *int64 `json:"counter,omitempty"`
	// Rows is nil for an object that cannot have any.
	Rows *Rows `json:"rows,omitempty"`
	// Mark is the server's proof that it has not changed: it has not, for as long as the server gives the same.
	Mark string `json:"mark,omitempty"`
}

// Rows are those of a table, the documents of a collection, or the keys of a server.
type Rows struct {
	Layout
	Count int64 `json:"count,omitempty"`
	// Bytes is how large they were when they were read.
	Bytes int64 `json:"bytes,omitempty"`
	// Sum is a hash of them all, in whatever order.
	Sum    uint64  `json:"sum,omitempty"`
	Chunks []Chunk `json:"chunks,omitempty"`
}

// Layout says what the fields of an object's rows mean.
type Layout struct {
	// Unit is what one is called, such as "row".
	Unit    string   `json:"unit"`
	Columns []string `json:"columns,omitempty"`
	// Types are those of the columns, in the engine's words.
	Types []string `json:"types,omitempty"`
	// Key has the indexes of the fields that identify a row. Without any, rows are counted by value.
	Key []int `json:"key,omitempty"`
	// Compared, if not zero, is how many of the first fields say whether two rows are the same.
	Compared int `json:"compared,omitempty"`
	// Expiry, if not zero, is the index of the field that says when a row goes by itself, in milliseconds since 1970.
	Expiry int `json:"expiry,omitempty"`
	// IsNamedByKey says that a person knows each row by its first field, which is to be followed by Suffix.
	IsNamedByKey bool   `json:"named,omitempty"`
	Suffix       string `json:"suffix,omitempty"`
}

// Chunk is some whole rows in the store.
type Chunk struct {
	ID   string `json:"id"`
	Rows int    `json:"rows"`
}

// Define returns an object whose definition is some plain data. Its Sum is that of the texts that count.
func Define[Definition any](definition Definition, texts ...string) Object {
	data, _ := json.Marshal(definition) // Plain data always can be.
	sum := xxhash.New()
	for _, text := range texts {
		_, _ = sum.WriteString(text + "\x00") // A hash takes all that it is given.
	}
	return Object{Definition: data, Sum: sum.Sum64()}
}

// DefinitionOf returns what [Define] was given. It is the zero value for an object without a definition.
func DefinitionOf[Definition any](o Object) (definition Definition) {
	_ = json.Unmarshal(o.Definition, &definition) // The store has checked it against its hash.
	return definition
}

// Fits reports whether the rows of one layout can stand beside those of another.
func (l Layout) Fits(other Layout) bool {
	return slices.Equal(l.Columns, other.Columns) && slices.Equal(l.Types, other.Types)
}

// AreSame reports whether two objects have the same rows. Either may be nil.
func (r *Rows) AreSame(other *Rows) bool {
	if r == nil || other == nil {
		return r == other
	}
	return r.Count == other.Count && r.Sum == other.Sum && r.Fits(other.Layout)
}

// IsSameAs reports whether two objects have the same definition and the same rows.
func (o Object) IsSameAs(other Object) bool { return o.Sum == other.Sum && o.Rows.AreSame(other.Rows) }

// IsSameAs reports whether two versions hold the same.
func (s Set) IsSameAs(other Set) bool { return len(Differing(s, other)) == 0 }

// Differing returns the names of the objects that are not the same in two versions, in order.
func Differing(a, b Set) []string {
	return slices.DeleteFunc(NamesIn(a, b), func(name string) bool {
		one, isInA := a.Find(name, b)
		other, isInB := b.Find(name, a)
		return isInA == isInB && one.IsSameAs(other)
	})
}

// Find returns an object. One that is implicit in any of the other versions is there, without rows.
func (s Set) Find(name string, others ...Set) (_ Object, isThere bool) {
	if o, isThere := s[name]; isThere {
		return o, true
	}
	for _, other := range others {
		if o := other[name]; o.IsImplicit {
			o.Rows = &Rows{Layout: o.Rows.Layout}
			return o, true
		}
	}
	return Object{}, false
}

// NamesIn returns those of the objects in any of some versions, in order.
func NamesIn(sets ...Set) (names []string) {
	for _, s := range sets {
		names = slices.AppendSeq(names, maps.Keys(s))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ChunkIDs returns the content that a version needs.
func (s Set) ChunkIDs() (ids []string) {
	for _, o := range s {
		for _, chunk := range o.Rows.chunks() {
			ids = append(ids, chunk.ID)
		}
	}
	return ids
}

func (r *Rows) chunks() []Chunk {
	if r == nil {
		return nil
	}
	return r.Chunks
}

// WithDependents adds to some names those of all the objects that need one of them, however indirectly.
func (s Set) WithDependents(names map[string]bool) {
	isNamed := func(name string) bool { return names[name] }
	for hasGrown := true; hasGrown; {
		hasGrown = false
		for name, o := range s {
			if !names[name] && slices.ContainsFunc(o.Needs, isNamed) {
				names[name], hasGrown = true, true
			}
		}
	}
}

// InOrder returns some names so that each comes after those that its object needs. Otherwise they keep their order.
func (s Set) InOrder(names []string) (ordered []string) {
	isWaiting := map[string]bool{}
	for _, name := range names {
		isWaiting[name] = true
	}
	var visit func(name string)
	visit = func(name string) {
		if !isWaiting[name] {
			return
		}
		delete(isWaiting, name)
		for _, need := range s[name].Needs {
			visit(need)
		}
		ordered = append(ordered, name)
	}
	for _, name := range names {
		visit(name)
	}
	return ordered
}

// WithRowsOf returns a version in which one table has the rows of another version. Each counter is the other's too,
// since those rows may have numbers from it. It is false if the table is not defined alike in both.
func (s Set) WithRowsOf(name string, other Set) (_ Set, isAlike bool) {
	if s[name].Rows == nil || other[name].Rows == nil || s[name].Sum != other[name].Sum {
		return nil, false
	}
	mixed := maps.Clone(s)
	mixed[name] = other[name]
	for counter, o := range other {
		if o.Counter != nil && s[counter].Counter != nil {
			mixed[counter] = o
		}
	}
	return mixed, true
}
