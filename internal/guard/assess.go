package guard

import (
	"os"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/mounts"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// Assess gathers what policy needs, and has it decide. It changes nothing.
func (g *Guard) Assess(req judgement.Request) judgement.Assessment {
	cmd := policy.Command{
		Caller:         req.Caller,
		At:             req.At,
		Text:           req.Text,
		Result:         req.Result,
		Tool:           req.Tool,
		OutsideSandbox: req.OutsideSandbox,
	}
	if box := req.Caller.Sandbox; box != nil {
		cmd.Result = policy.OnHost(req.Result, box)
	}
	if g.Brief != nil {
		cmd.Result = gather.OnMachine(cmd.Result, g.Brief.Machine)
	}
	if req.Within != nil {
		cmd.Caller.Limits = cmd.Caller.Limits.And(req.Within.Limits)
	}
	settings := req.Config
	if policy.IsWayOut(cmd.Result) {
		settings = g.Config(project.Place{})
	} else if visited := g.VisitedFiles(cmd); len(visited) > 0 {
		settings = g.Config(req.At, visited...)
	}
	settings = policy.Tighten(settings, cmd.Caller.Limits)
	if box := req.Caller.Sandbox; box != nil && box.IsBlind {
		settings.Checkpoints.Enabled = false
	}
	req.Result, req.Config = cmd.Result, settings
	cmd.Result.Findings = g.Findings(req)
	cmd.Protected = g.PathFindings(cmd, settings)
	machine := policy.Machine{TempDir: os.TempDir(), Victims: g.VictimsOf(cmd)}
	machine.StashOf = func(f classify.Finding) policy.Stash { return g.StashOf(f, req) }
	if slices.ContainsFunc(cmd.Result.Findings, func(f classify.Finding) bool { return f.Contained || f.Recoverable }) {
		machine.Mounts = mounts.Points()
	}
	if cmd.Caller.Watched && cmd.Caller.Sandbox == nil && settings.Checkpoints.Enabled {
		machine.EffectOf = func(f classify.Finding) policy.Effect { return g.EffectOf(f, cmd, settings) }
	}
	return judgement.Assessment{
		Command:  cmd,
		Config:   settings,
		Decision: policy.Decide(cmd, settings, g.Standing(req.Within), machine),
	}
}
