package gather

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// This file counts what a session makes that other people see, and asks each time that there have been many more.

// outwardStep is how many are allowed at first, and after each yes.
const outwardStep = 20

// outwardNote is a line of a session's count.
type outwardNote struct {
	// Command has made Count things, as its text showed, or if Process is set, as that one of its programs did.
	Command string `json:"command"`
	Count   int    `json:"count"`
	Process int    `json:"process,omitempty"`
	// IsApproved says that the rule was asked about for them.
	IsApproved bool `json:"approved,omitempty"`
}

// outwardTally is a session's count.
type outwardTally struct {
	// A command may be told of by its hook, by its shell and by its programs. It counts once.
	inText, asPrograms map[string]int
	made, allowed      int
	// latest is the last note, whose process a shim may turn into the real program.
	latest outwardNote
}

func (t *outwardTally) add(n *outwardNote) {
	before := t.made
	t.made -= max(t.inText[n.Command], t.asPrograms[n.Command])
	if n.Process == 0 {
		t.inText[n.Command] = n.Count
	} else if n.Process != t.latest.Process || n.Command != t.latest.Command {
		t.asPrograms[n.Command] += n.Count
	}
	t.latest = *n
	t.made += max(t.inText[n.Command], t.asPrograms[n.Command])
	if n.IsApproved {
		t.allowed = max(before+outwardStep, t.made)
	}
}

// outwardOf returns what a request would add to its session's count. A person's own shell has none.
func (g *Gatherer) outwardOf(req judgement.Request) (note outwardNote) {
	from := req.Caller
	isAgents := cmp.Or(g.Platform, from.Platform) != "" || from.IsAgent && from.Way != audit.Exec
	if !isAgents || g.SessionOf(from) == "" {
		return note
	}
	if use := req.Tool.Use; use != nil && use.IsSeenByOthers() {
		return outwardNote{Count: 1}
	}
	if req.Tool.Use == nil && judgement.IsLeftToGate(req) {
		return note
	}
	for _, c := range req.Result.Commands {
		if toolset.IsSeenByOthers(c.Argv) {
			note.Count++
		}
	}
	note.Command = req.Continues
	if from.Way == audit.Exec {
		note.Process = from.Process
	}
	if req.Within != nil {
		note.Command = req.Within.ID
	}
	return note
}

func (g *Gatherer) outwardLog(from caller.Caller) string {
	return agents.NoteFile(g.Loader.Home, "outward-"+g.SessionOf(from))
}

func (g *Gatherer) outwardFindings(req judgement.Request) []classify.Finding {
	note := g.outwardOf(req)
	if note.Count == 0 {
		return nil
	}
	tally := outwardTally{inText: map[string]int{}, asPrograms: map[string]int{}, allowed: outwardStep}
	_, err := store.ReadLog(g.outwardLog(req.Caller), tally.add)
	before := tally.made
	if tally.add(&note); tally.made <= tally.allowed && err == nil {
		return nil
	}
	f := classify.Finding{
		Rule:    config.OutwardRule,
		Level:   classify.Ask,
		Command: req.Text,
		End:     len(req.Text),
		Detail:  fmt.Sprintf("%d so far in session %s", before, g.SessionOf(req.Caller)),
		Reason: fmt.Sprintf("adds to the pull requests, issues, messages and the like that "+
			"this session has made for other people to see; a yes allows %d more", outwardStep),
		// No grant can stand for a count.
		Vague:  true,
		Traits: classify.Traits{Waivable: true, Harm: classify.HarmServices},
	}
	if err != nil {
		f.Detail = "their number is not known: " + err.Error()
	}
	return []classify.Finding{f}
}

// CountOutward adds a command that has been allowed, and has an id in the journal.
func (g *Gatherer) CountOutward(req judgement.Request, id string, findings policy.Findings) error {
	note := g.outwardOf(req)
	if note.Count == 0 {
		return nil
	}
	note.Command = id
	note.IsApproved = slices.Contains(findings.Rules(), config.OutwardRule)
	log := g.outwardLog(req.Caller)
	return errors.Join(os.MkdirAll(filepath.Dir(log), 0o700), store.AddToLog(log, note))
}
