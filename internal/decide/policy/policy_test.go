package policy_test

import (
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

var app = project.Place{Dir: "/home/dev/app", Project: "/home/dev/app"}

// scenario is one input of policy, with the settings as YAML.
type scenario struct {
	text, settings string
	from           caller.Caller
	session        policy.Standing
	mounts         []string
}

func (s scenario) decide(t *testing.T) policy.Decision {
	t.Helper()
	c := config.Merge(config.Layer{File: "config.yaml", Data: []byte(s.settings), MayLoosen: true})
	if c.Err != nil {
		t.Fatal(c.Err)
	}
	result := classify.Classify(s.text, classify.Surroundings{Dir: app.Dir, Home: "/home/dev", Project: app.Project})
	cmd := policy.Command{Caller: s.from, At: app, Text: s.text, Result: result}
	return policy.Decide(cmd, policy.Tighten(c, s.from.Limits), s.session, policy.Machine{Mounts: s.mounts})
}

func limited(to mode.Mode) caller.Caller { return caller.Caller{Limits: caller.Limits{Mode: to}} }

func TestTheOrderOfTheDecision(t *testing.T) {
	const allow, ask, block = config.Allow, classify.Ask, classify.Block
	const off, push = "approvals: {mode: off}", "git push -f"
	yolo := policy.Standing{Yolo: true}
	for name, c := range map[string]struct {
		scenario
		want classify.Level
	}{
		"no finding":                       {scenario{text: "ls"}, allow},
		"a finding":                        {scenario{text: push}, ask},
		"hardline under YOLO":              {scenario{text: "rm -rf /", session: yolo}, block},
		"a deny glob under YOLO":           {scenario{text: "sudo ls", settings: "approvals: {deny: [ls]}", session: yolo}, block},
		"loosening under YOLO":             {scenario{text: "hermes-sh trust", session: yolo}, ask},
		"YOLO":                             {scenario{text: push, session: yolo}, allow},
		"mode off":                         {scenario{text: push, settings: off}, allow},
		"a caller's manual under YOLO":     {scenario{text: push, session: yolo, from: limited(mode.Manual)}, ask},
		"a caller's smart under mode off":  {scenario{text: push, settings: off, from: limited(mode.Smart)}, ask},
		"undoable":                         {scenario{text: "rm -rf src"}, allow},
		"undoable, in manual":              {scenario{text: "rm -rf src", from: limited(mode.Manual)}, ask},
		"undoable, with no checkpoints":    {scenario{text: "rm -rf src", settings: "checkpoints: false"}, ask},
		"undoable, but holding a mount":    {scenario{text: "rm -rf src", mounts: []string{"/home/dev/app/src/disk"}}, ask},
		"allowlisted":                      {scenario{text: "nice " + push, settings: "command_allowlist: ['git push*']"}, allow},
		"allowlisted, but under sudo":      {scenario{text: "sudo " + push, settings: "command_allowlist: ['git push*']"}, ask},
		"allowlisted in part":              {scenario{text: push + "; dropdb x", settings: "command_allowlist: ['git push*']"}, ask},
		"a rule that is turned off":        {scenario{text: push, settings: "approvals: {levels: {git.force-push: allow}}"}, allow},
		"the user's own rule":              {scenario{text: "make deploy", settings: "approvals: {rules: [{id: a, match: make d*}]}"}, ask},
		"a toolset that is off":            {scenario{text: "curl x", settings: "disabled_toolsets: [network]", session: yolo}, block},
		"another platform's toolset":       {scenario{text: "curl x", settings: "sh: {platform_toolsets: {cron: []}}"}, allow},
		"a hook, where a sandbox is meant": {scenario{text: "ls", settings: "sh: {terminal: {backend: bwrap}}", from: caller.Caller{Way: audit.Hook}}, block},
	} {
		if got := c.decide(t).Level(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNoLevelTurnsOffADenyGlob(t *testing.T) {
	c := config.Merge(config.Layer{Data: []byte("approvals: {deny: [ls]}")})
	c.Levels = map[classify.RuleID]classify.Level{config.DenyRule: config.Allow}
	if got := policy.Decide(policy.Command{Text: "ls"}, c, policy.Standing{}, policy.Machine{}).Level(); got != classify.Block {
		t.Error(got)
	}
}

func TestAnApprovalIsNarrow(t *testing.T) {
	first := scenario{text: "git push -f origin a"}.decide(t).Findings
	id := first[0].GrantID
	for cover, s := range map[policy.Cover]scenario{
		policy.ByGrant:        {settings: "approvals: {always: [{id: '" + id + "'}]}"},
		policy.BySessionGrant: {session: policy.Standing{Grants: []string{id}}},
		policy.ByLine:         {session: policy.Standing{Approved: new(policy.Approvals).With(first, app, audit.ByPerson)}},
	} {
		for text, want := range map[string]policy.Cover{
			"/usr/bin/git push -f origin a":   cover,
			"git push -f origin b":            policy.Uncovered,
			"cd /srv && git push -f origin a": policy.Uncovered,
		} {
			s.text = text
			if got := s.decide(t).Findings[0].Cover; got != want {
				t.Errorf("%s: got cover %d, want %d", text, got, want)
			}
		}
	}
	for _, text := range []string{"hermes-sh trust", "git push -f $(pick)", "ssh host git push -f"} {
		if (scenario{text: text}).decide(t).Findings[0].GrantID != "" {
			t.Errorf("%s can be granted", text)
		}
	}
}

func TestWhatASandboxContains(t *testing.T) {
	shut := sandbox.Reach{}
	writable := sandbox.Reach{Mounts: []sandbox.Mount{{Host: app.Dir, Inside: app.Dir, Writable: true}}}
	online := sandbox.Reach{Network: true, Credentials: true}
	opened := sandbox.Reach{Openings: []string{"privileged"}}
	for harm, want := range map[classify.Harm][4]bool{
		classify.HarmAnywhere:        {false, false, false, false},
		classify.HarmSystem:          {true, true, true, false},
		classify.HarmFiles:           {true, false, true, false},
		classify.HarmServices:        {true, true, false, false},
		classify.HarmFilesOrServices: {true, false, false, false},
		classify.HarmSecrets:         {true, true, false, false},
	} {
		f := classify.Finding{Level: classify.Ask, Dir: app.Dir, Targets: []string{app.Dir + "/a"}, Traits: classify.Traits{Harm: harm}}
		for i, box := range []sandbox.Reach{shut, writable, online, opened} {
			cmd := policy.Command{Caller: caller.Caller{Sandbox: &box}, Result: classify.Result{Findings: []classify.Finding{f}}}
			d := policy.Decide(cmd, config.Merge(), policy.Standing{}, policy.Machine{})
			if got := len(d.Sandboxed) == 1; got != want[i] {
				t.Errorf("harm %q in %+v: contained is %v", harm, box, got)
			}
		}
	}
}

func TestARuleThatSaysNothingNeedsAPerson(t *testing.T) {
	cmd := policy.Command{Result: classify.Result{Findings: []classify.Finding{{Level: classify.Ask}}}}
	if d := policy.Decide(cmd, config.Merge(), policy.Standing{Yolo: true}, policy.Machine{}); d.Level() != classify.Ask {
		t.Errorf("%+v", d)
	}
}

func TestALinesApprovalDoesNotReachAStricterCaller(t *testing.T) {
	for _, c := range []struct {
		scenario
		by      audit.Decider
		holdsIn []mode.Mode
	}{
		{scenario{text: "dropdb a", settings: "approvals: {mode: off}"}, audit.ByRule, []mode.Mode{""}},
		{scenario{text: "rm -rf src"}, audit.ByRule, []mode.Mode{"", mode.Smart}},
		{scenario{text: "dropdb a"}, audit.ByModel, []mode.Mode{"", mode.Smart}},
		{scenario{text: "dropdb a"}, audit.ByPerson, []mode.Mode{"", mode.Smart, mode.Manual}},
	} {
		c.session.Approved = c.session.Approved.With(c.decide(t).Findings, app, c.by)
		for _, asked := range []mode.Mode{"", mode.Smart, mode.Manual} {
			c.from = limited(asked)
			if got := c.decide(t).Findings[0].Cover == policy.ByLine; got != slices.Contains(c.holdsIn, asked) {
				t.Errorf("%s, allowed by %s, for a caller in %q: covered is %v", c.text, c.by, asked, got)
			}
		}
	}
}

func TestOnlyAnAgentDropsItsOwnStashUnasked(t *testing.T) {
	result := classify.Classify("git stash drop", classify.Surroundings{Dir: app.Dir, Project: app.Project})
	for _, c := range []struct {
		isAgent bool
		stash   policy.Stash
		want    classify.Level
	}{
		{true, policy.OwnStash, config.Allow},
		{true, policy.StashToCome, config.Allow},
		{true, policy.OtherStash, classify.Ask},
		{false, policy.OwnStash, classify.Ask},
	} {
		cmd := policy.Command{Caller: caller.Caller{IsAgent: c.isAgent}, At: app, Result: result}
		machine := policy.Machine{StashOf: func(classify.Finding) policy.Stash { return c.stash }}
		settings := policy.Tighten(config.Merge(), caller.Limits{Mode: mode.Manual})
		if got := policy.Decide(cmd, settings, policy.Standing{}, machine).Level(); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
