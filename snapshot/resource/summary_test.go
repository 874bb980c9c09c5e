package resource

import (
	"slices"
	"testing"
	"time"
)

func TestChangesInWords(t *testing.T) {
	now := time.Now()
	table := func(rows int64, sum uint64, columns ...string) Part {
		return Part{Unit: "row", Count: rows, Sum: sum, Columns: columns}
	}
	before := Summary{Parts: map[string]Part{
		"orders": table(2000, 1), "users": table(3, 2, "id", "nick"), "same": table(1, 3), "edited": table(1, 4), "cart:1": {Sum: 5},
		"index by_nick": {IsMinor: true}, "expired": {Expires: now.UnixMilli() - 1}, "lease": {Expires: now.UnixMilli() + 60_000},
	}}
	after := Summary{Parts: map[string]Part{
		"orders": table(0, 0), "users": table(3, 6, "id"), "same": table(1, 3), "edited": table(1, 7), "new": table(1, 8), "lease": {},
	}}
	const want = "cart:1 deleted; orders: 2,000 rows to 0; users: column nick dropped; edited: changed, still 1 row; " +
		"lease modified; new created, with 1 row"
	changes := Compare(before, after, now)
	if got := InWords(changes, 10); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if losses := slices.DeleteFunc(changes, func(c Change) bool { return !c.IsLoss() }); len(losses) != 3 {
		t.Errorf("the losses are %v", losses)
	}
	made := Summary{Parts: map[string]Part{"reviews": table(0, 0)}}
	if got := InWords(Compare(Summary{}, made, now), 1); got != "empty table reviews created" {
		t.Error(got)
	}
	if got := InWords(Compare(Summary{}, Summary{IsAbsent: true}, now), 1); got != "all of it deleted" {
		t.Error(got)
	}
}
