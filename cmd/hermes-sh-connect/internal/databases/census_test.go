package databases

import (
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
)

func TestWhenAStrangerMayHaveWritten(t *testing.T) {
	type open = map[string]engine.Client
	type probe struct {
		arrived, explained int64
		open               open
	}
	idle, busy := open{"7": {Stamp: "a"}}, open{"7": {Stamp: "b"}}
	for name, c := range map[string]struct {
		probes  []probe
		mayHave bool
	}{
		"only the session connects":          {[]probe{{5, 0, nil}, {7, 2, nil}}, false},
		"one more has come and gone":         {[]probe{{5, 0, nil}, {8, 2, nil}}, true},
		"a stranger is idle":                 {[]probe{{5, 0, idle}, {6, 1, idle}}, false},
		"a stranger has been idle for long":  {[]probe{{5, 0, open{"7": {}}}, {6, 1, open{"7": {Idle: time.Hour}}}}, false},
		"a stranger has sent a statement":    {[]probe{{5, 0, idle}, {6, 1, busy}}, true},
		"a stranger has left":                {[]probe{{5, 0, idle}, {6, 1, nil}}, true},
		"a stranger's activity is hidden":    {[]probe{{5, 0, open{"7": {}}}, {6, 1, open{"7": {}}}}, true},
		"the session's own server is busy":   {[]probe{{5, 0, nil}, {6, 1, idle}, {6, 1, busy}}, false},
		"one that came with a stranger acts": {[]probe{{5, 0, nil}, {7, 1, idle}, {7, 1, busy}}, true},
	} {
		var seen census
		var before, after string
		for i, p := range c.probes {
			clients := engine.Clients{IsKnown: true, Arrived: p.arrived, Open: p.open}
			before, after = after, seen.take(clients, p.explained, time.Unix(int64(i), 0))
		}
		if (before != after) != c.mayHave || after == "" {
			t.Errorf("%s: the witness went from %q to %q", name, before, after)
		}
	}
	if witness := new(census).take(engine.Clients{}, 0, time.Now()); witness != "" {
		t.Error("a server that says nothing has a witness")
	}
}
