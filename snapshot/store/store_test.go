package store

import "testing"

func TestTheDefaultSizeFollowsTheFreeSpace(t *testing.T) {
	for free, want := range map[int64]int64{0: 500 << 20, 1 << 30: 500 << 20, 100 << 30: 10 << 30, 1 << 40: 20 << 30} {
		if got := DefaultBytes(free); got != want {
			t.Errorf("with %d bytes free, the store has %d, want %d", free, got, want)
		}
	}
}
