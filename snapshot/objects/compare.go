package objects

import (
	"hash/maphash"
	"slices"
)

// This file lays the rows of up to three versions side by side, in a fixed amount of memory.

// rowsPerPass is how many rows that differ are compared at a time. More of them take more passes.
const rowsPerPass = 200_000

// identity is a hash of a row's key, or of all of a row that has none.
type identity [2]uint64

// state is a row's sum, or without a key, how many such rows there are. Zero says that there is none.
type state = uint64

// comparison is some versions of an object's rows, without the chunks that they all share.
type comparison struct {
	content Content
	layout  Layout
	shared  []Chunk
	sides   [][]Chunk
	seeds   [2]maphash.Seed
	key     []byte
	// pass is the one at hand, of so many passes. Each looks at the rows whose identity falls to it.
	pass, passes uint64
	// states has the rows that are not the same on all sides.
	states map[identity][3]state
}

func compare(content Content, layout Layout, versions ...*Rows) *comparison {
	c := &comparison{content: content, layout: layout, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
	sharedTimes := timesIn(versions[0].chunks())
	for _, rows := range versions[1:] {
		times := timesIn(rows.chunks())
		for chunk := range sharedTimes {
			sharedTimes[chunk] = min(sharedTimes[chunk], times[chunk])
		}
	}
	for _, rows := range versions {
		var own []Chunk
		c.shared = nil
		seen := map[Chunk]int{}
		for _, chunk := range rows.chunks() {
			if seen[chunk]++; seen[chunk] <= sharedTimes[chunk] {
				c.shared = append(c.shared, chunk)
			} else {
				own = append(own, chunk)
			}
		}
		c.sides = append(c.sides, own)
	}
	return c
}

func timesIn(chunks []Chunk) map[Chunk]int {
	times := map[Chunk]int{}
	for _, chunk := range chunks {
		times[chunk]++
	}
	return times
}

func (c *comparison) isKeyed() bool { return len(c.layout.Key) > 0 }

func (c *comparison) identityOf(row Row) identity {
	key := c.layout.compared(row)
	if c.isKeyed() {
		c.key = c.key[:0]
		for _, index := range c.layout.Key {
			c.key = append(append(c.key, row.field(index)...), '\t')
		}
		key = c.key
	}
	return identity{maphash.Bytes(c.seeds[0], key), maphash.Bytes(c.seeds[1], key)}
}

// eachPass fills in the states for each pass, and then calls f.
func (c *comparison) eachPass(f func() error) error {
	c.states, c.pass, c.passes = map[identity][3]state{}, 0, 1
	for c.pass < c.passes {
		isWhole, err := c.fill()
		if err != nil {
			return err
		}
		if !isWhole {
			c.passes = uint64(c.mostRows()/rowsPerPass + 2)
			continue
		}
		if err := f(); err != nil {
			return err
		}
		c.pass++
	}
	return nil
}

func (c *comparison) mostRows() (most int) {
	for _, chunks := range c.sides {
		rows := 0
		for _, chunk := range chunks {
			rows += chunk.Rows
		}
		most = max(most, rows)
	}
	return most
}

// fill reads the sides in step, so that most rows meet their equals soon and are forgotten. It gives up if one pass
// turns out not to be enough.
func (c *comparison) fill() (isWhole bool, _ error) {
	clear(c.states)
	const steps = 1000
	for step := range steps {
		for side, chunks := range c.sides {
			next := chunks[len(chunks)*step/steps : len(chunks)*(step+1)/steps]
			if err := c.eachIn(next, func(row Row, id identity) error { return c.note(side, row, id) }); err != nil {
				return false, err
			}
		}
		if c.passes == 1 && len(c.states) > rowsPerPass {
			return false, nil
		}
	}
	return true, nil
}

func (c *comparison) note(side int, row Row, id identity) error {
	states := c.states[id]
	if states[side]++; c.isKeyed() {
		states[side] = c.layout.SumOf(row)
	}
	if slices.Min(states[:len(c.sides)]) == slices.Max(states[:len(c.sides)]) {
		delete(c.states, id)
	} else {
		c.states[id] = states
	}
	return nil
}

// each calls f for each row of one version that belongs to the pass at hand.
func (c *comparison) each(side int, f func(Row, identity) error) error {
	return c.eachIn(c.sides[side], f)
}

func (c *comparison) eachIn(chunks []Chunk, f func(Row, identity) error) error {
	return eachRow(c.content, chunks, func(row Row) error {
		if id := c.identityOf(row); id[0]%c.passes == c.pass {
			return f(row, id)
		}
		return nil
	})
}

// hasAny reports whether one side has any of the rows that differ.
func (c *comparison) hasAny(side int) bool {
	for _, states := range c.states {
		if states[side] != 0 {
			return true
		}
	}
	return false
}

// EditKind says what becomes of a row.
type EditKind byte

// The kinds. A row that changes gives two edits with the same key.
const (
	Deleted   EditKind = 'd'
	Replaced  EditKind = 'o'
	Replacing EditKind = 'n'
	Inserted  EditKind = 'i'
)

// Edit is a row that is in only one of two versions.
type Edit struct {
	Kind EditKind
	// Row is valid only during the call.
	Row Row
	// Was is the sum of the row that has this key now, or zero.
	Was uint64
}

// IsOld reports whether the row is one that goes.
func (e Edit) IsOld() bool { return e.Kind == Deleted || e.Kind == Replaced }

// Edits calls f for each edit that turns some rows into others of the same layout. Either may be nil. A row that is
// replaced comes before the one that replaces it.
func Edits(content Content, from, to *Rows, f func(Edit) error) error {
	if from.AreSame(to) {
		return nil
	}
	c := compare(content, layoutOf(to, from), from, to)
	if len(c.sides[0]) == 0 {
		return eachRow(content, c.sides[1], func(row Row) error { return f(Edit{Kind: Inserted, Row: row}) })
	}
	if len(c.sides[1]) == 0 {
		return eachRow(content, c.sides[0], func(row Row) error { return f(Edit{Deleted, row, c.layout.SumOf(row)}) })
	}
	return c.eachPass(func() error {
		if err := c.editsOf(0, Deleted, Replaced, f); err != nil {
			return err
		}
		return c.editsOf(1, Inserted, Replacing, f)
	})
}

// editsOf calls f for the rows of one side that the other lacks, or has with another value.
func (c *comparison) editsOf(side int, ifAlone, ifChanged EditKind, f func(Edit) error) error {
	if !c.hasAny(side) {
		return nil
	}
	return c.each(side, func(row Row, id identity) error {
		states := c.states[id]
		own, other := states[side], states[1-side]
		switch {
		case own == other, !c.isKeyed() && own < other:
			return nil
		case !c.isKeyed():
			states[side]--
			c.states[id] = states
			return f(Edit{Kind: ifAlone, Row: row})
		case other == 0:
			return f(Edit{ifAlone, row, states[0]})
		}
		return f(Edit{ifChanged, row, states[0]})
	})
}

// layoutOf returns that of the first of some versions that has rows. It has a key only if they all have that key.
func layoutOf(versions ...*Rows) Layout {
	versions = slices.DeleteFunc(versions, func(rows *Rows) bool { return rows == nil })
	layout := versions[0].Layout
	for _, rows := range versions {
		if !slices.Equal(rows.Key, layout.Key) {
			layout.Key = nil
		}
	}
	return layout
}
