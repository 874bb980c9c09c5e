package objects

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
)

// memory is content that also counts how often it is read.
type memory struct {
	chunks sync.Map
	reads  int
}

func (m *memory) Add(data []byte) (string, error) {
	id := fmt.Sprint(xxhash.Sum64(data))
	m.chunks.Store(id, data)
	return id, nil
}

func (m *memory) Read(id string) ([]byte, error) {
	m.reads++
	if data, isThere := m.chunks.Load(id); isThere {
		return data.([]byte), nil
	}
	return nil, errors.New("no such chunk")
}

func (m *memory) Has(id string) bool {
	_, isThere := m.chunks.Load(id)
	return isThere
}

func (m *memory) table(t testing.TB, layout Layout, rows []string) Object {
	w := NewWriter(m, layout)
	for _, row := range rows {
		if err := w.Add(Row(strings.ReplaceAll(row, "=", "\t"))); err != nil {
			t.Fatal(err)
		}
	}
	o := Define("table", layout.Columns...)
	var err error
	if o.Rows, err = w.Finish(); err != nil {
		t.Fatal(err)
	}
	return o
}

func (m *memory) rowsOf(t testing.TB, o Object) (rows []string) {
	var sum uint64
	err := o.Rows.Each(m, func(row Row) error {
		rows, sum = append(rows, strings.ReplaceAll(string(row), "\t", "=")), sum+o.Rows.SumOf(row)
		return nil
	})
	if err != nil || o.Rows != nil && (sum != o.Rows.Sum || len(rows) != int(o.Rows.Count)) {
		t.Fatal("the rows do not add up to their count and their sum", err)
	}
	slices.Sort(rows)
	return rows
}

var (
	keyed    = Layout{Unit: "row", Columns: []string{"id", "v"}, Types: []string{"int", "text"}, Key: []int{0}}
	keyless  = Layout{Unit: "row", Columns: []string{"v"}, Types: []string{"text"}}
	expiring = Layout{Unit: "key", Key: []int{0}, Expiry: 1}

	certain, inDoubt = Step{IsCertain: true}, Step{}
)

func TestRowsAreMerged(t *testing.T) {
	for name, c := range map[string]struct {
		layout                   Layout
		step                     Step
		before, after, now, want string
		isConflict               bool
	}{
		"lost rows return beside later ones": {keyed, certain, "1=a 2=b", "", "3=c", "1=a 2=b 3=c", false},
		"an added row goes":                  {keyed, certain, "1=a", "1=a 2=b", "1=x 2=b", "1=x", false},
		"the same row changed by both":       {keyed, certain, "1=a 2=a", "1=b 2=b", "1=c 2=b", "1=c 2=a", true},
		"its key is taken":                   {keyed, certain, "1=a 2=b", "", "1=z", "1=z 2=b", true},
		"someone has deleted it since":       {keyed, certain, "1=a", "1=b", "2=c", "2=c", true},
		"force keeps other rows":             {keyed, Step{Force: true}, "1=a", "1=b", "1=c 2=d", "1=a 2=d", false},
		"in doubt only what is gone returns": {keyed, inDoubt, "1=a 2=a", "2=b 3=c", "2=b 3=c", "1=a 2=b 3=c", true},
		"equal rows are counted":             {keyless, certain, "a a b", "a c", "a a c c", "a a a b c", false},
		"a repeat adds no more":              {keyless, Step{IsCertain: true, IsRepeat: true}, "a a", "c", "a a d", "a a d", false},
		"in doubt no equal row goes":         {keyless, inDoubt, "a", "b", "b", "a b", true},
		"what has expired stays away":        {expiring, certain, "old=5 new=0", "", "", "new=0", false},
	} {
		m := &memory{}
		version := func(rows string) Set { return Set{"t": m.table(t, c.layout, strings.Fields(rows))} }
		c.step.Before, c.step.After, c.step.At = version(c.before), version(c.after), time.Now()
		merged, conflicts, err := Merge(m, c.step, version(c.now))
		if got := strings.Join(m.rowsOf(t, merged["t"]), " "); err != nil || got != c.want || c.isConflict != (conflicts != nil) {
			t.Errorf("%s: got %q with %v, %v; want %q", name, got, conflicts, err, c.want)
		}
	}
}

func TestObjectsStayWithWhatTheyNeed(t *testing.T) {
	m := &memory{}
	needing := func(text string, needs ...string) Object {
		o := Define(text, text)
		o.Needs = needs
		return o
	}
	table := func(rows ...string) Object {
		o := m.table(t, keyed, rows)
		o.Needs = []string{"type"}
		return o
	}
	made := Set{"type": needing("a"), "t": table(), "index": needing("i", "t")}
	with := func(s Set, name string, o Object) Set {
		s = maps.Clone(s)
		s[name] = o
		return s
	}
	counter := func(n int64) Object {
		o := needing(fmt.Sprint(n), "t")
		o.Counter = &n
		return o
	}
	counting := func(n int64, rows ...string) Set { return with(with(made, "t", table(rows...)), "next", counter(n)) }
	renamed := Set{"type": made["type"], "u": made["t"], "index": needing("i", "u")}
	narrow := m.table(t, Layout{Columns: keyed.Columns[:1], Types: keyed.Types[:1]}, []string{"1"})
	for name, c := range map[string]struct {
		step                     Step
		before, after, now, want Set
		isConflict               bool
	}{
		"all that was made goes":          {certain, nil, made, made, nil, false},
		"all that is gone returns":        {inDoubt, made, nil, nil, made, false},
		"nothing goes in doubt":           {inDoubt, nil, made, made, made, true},
		"others' rows keep it all":        {certain, nil, made, with(made, "t", table("1=a")), with(made, "t", table("1=a")), true},
		"another's view keeps its table":  {certain, nil, made, with(made, "v", needing("v", "t")), with(made, "v", needing("v", "t")), true},
		"force takes the view along":      {Step{Force: true}, nil, made, with(made, "v", needing("v", "t")), nil, false},
		"no index without its table":      {certain, made, Set{"type": made["type"], "t": made["t"]}, nil, nil, true},
		"a lost column returns in doubt":  {inDoubt, with(made, "t", table("1=a")), with(made, "t", narrow), with(made, "t", narrow), with(made, "t", table("1=a")), false},
		"a renamed table keeps its index": {certain, made, renamed, renamed, made, false},
		"a counter goes back":             {certain, counting(1), counting(2, "1=a"), counting(2, "1=a"), counting(1), false},
		"but not below a row that stays":  {certain, counting(1), counting(2, "1=a"), counting(3, "1=a", "2=b"), counting(3, "2=b"), false},
		"a counter is raised in doubt":    {inDoubt, counting(9, "8=a"), counting(1), counting(2, "1=b"), counting(9, "1=b", "8=a"), false},
	} {
		c.step.Before, c.step.After = c.before, c.after
		merged, conflicts, err := Merge(m, c.step, c.now)
		if wrong := Differing(merged, c.want); err != nil || len(wrong) > 0 || c.isConflict != (conflicts != nil) {
			t.Errorf("%s: %v are wrong, with %v, %v", name, wrong, conflicts, err)
		}
	}
}

// The model is a map for each version. Two writers change rows at random, and the first one's changes are taken back.
func TestRandomMergesAgreeWithAPlainModel(t *testing.T) {
	for seed := range uint64(12) {
		random, m := rand.New(rand.NewPCG(seed, 0)), &memory{}
		size := []int{5, 300, 8000}[seed%3]
		changed := func(rows map[int]string, times int) map[int]string {
			rows = maps.Clone(rows)
			for range times {
				if key := random.IntN(size); random.IntN(3) == 0 {
					delete(rows, key)
				} else {
					rows[key] = strings.Repeat(fmt.Sprint(random.IntN(3)), 60)
				}
			}
			return rows
		}
		version := func(rows map[int]string) Object {
			var lines []string
			for _, key := range slices.Sorted(maps.Keys(rows)) {
				lines = append(lines, fmt.Sprint(key, "=", rows[key]))
			}
			return m.table(t, keyed, lines)
		}
		was := changed(map[int]string{}, 2*size)
		left := changed(was, 1+random.IntN(6))
		now := changed(left, random.IntN(6))
		want := maps.Clone(now)
		for key := range size {
			if now[key] == left[key] {
				want[key] = was[key]
			}
		}
		maps.DeleteFunc(want, func(_ int, value string) bool { return value == "" })
		merged, _, err := Merge(m, Step{Before: Set{"t": version(was)}, After: Set{"t": version(left)}, IsCertain: true}, Set{"t": version(now)})
		if err != nil || !slices.Equal(m.rowsOf(t, merged["t"]), m.rowsOf(t, version(want))) {
			t.Fatalf("seed %d: the merge differs from the model: %v", seed, err)
		}
		// The edits lead from the present rows to the merged ones.
		rows := m.rowsOf(t, version(now))
		err = Edits(m, version(now).Rows, merged["t"].Rows, func(e Edit) error {
			line := strings.ReplaceAll(string(e.Row), "\t", "=")
			if i := slices.Index(rows, line); e.IsOld() {
				rows = slices.Delete(rows, i, i+1)
			} else {
				rows = append(rows, line)
			}
			return nil
		})
		if slices.Sort(rows); err != nil || !slices.Equal(rows, m.rowsOf(t, merged["t"])) {
			t.Fatalf("seed %d: the edits lead elsewhere: %v", seed, err)
		}
	}
}

func TestALargeDifferenceTakesSeveralPassesAndASmallOneFewReads(t *testing.T) {
	m := &memory{}
	rows := make([]string, rowsPerPass+1000)
	for i := range rows {
		rows[i] = fmt.Sprint(i, "=a")
	}
	all, most, other := m.table(t, keyed, rows), m.table(t, keyed, rows[10:]), m.table(t, keyed, []string{"x=b"})
	step := Step{Before: Set{"t": all}, After: Set{"t": most}}
	if merged, _, err := Merge(m, step, step.After); err != nil || !merged.IsSameAs(step.Before) || m.reads > 10 {
		t.Errorf("it read %d of %d chunks: %v", m.reads, len(all.Rows.Chunks), err)
	}
	step.After = Set{"t": m.table(t, keyed, nil)}
	if merged, _, err := Merge(m, step, Set{"t": other}); err != nil || len(m.rowsOf(t, merged["t"])) != len(rows)+1 {
		t.Error("not all rows are back", err)
	}
}

func TestARowKeepsItsValues(t *testing.T) {
	values := [][]byte{nil, {}, []byte(`\N`), []byte("a\tb\nc\r\\"), {0, 0xff}}
	row := AppendRow(nil, values...)
	isSame := func(a, b []byte) bool { return string(a) == string(b) && (a == nil) == (b == nil) }
	if !slices.EqualFunc(row.Values(), values, isSame) || strings.Contains(string(row), "\n") {
		t.Errorf("%q gives %q", row, row.Values())
	}
}
