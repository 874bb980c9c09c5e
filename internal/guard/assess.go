package guard

import (
	"os"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/mounts"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// Request is a command that is about to run.
type Request struct {
	Situation
	Text   string
	Result classify.Result
	// Tool is the agent's own tool that is called, unless that is its shell.
	Tool toolset.Tool
	// OutsideSandbox marks a shell on the host, under a run that has a sandbox for its shells.
	OutsideSandbox bool
	// Within is the approved line that started this command, if any.
	Within *Line
	// Continues, if not empty, is the id in the journal of a command that has become this one.
	Continues string
	// Incidental keeps it out of the journal, unless there is something to decide.
	Incidental bool
	// IsCall says that it is one system call of a program that is running.
	IsCall bool
	// Host is the target of a connection from a sandbox, if the request is about one.
	Host string
	// Background is what a person who is asked should know besides the findings.
	Background []string
}

// Assessment is a command, the settings in force for it, and what policy makes of them.
type Assessment struct {
	policy.Command
	Config config.Config
	policy.Decision
}

// Assess gathers what policy needs, and has it decide. It changes nothing.
func (g *Guard) Assess(req Request) Assessment {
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
		cmd.Result = onMachine(cmd.Result, g.Brief.Machine)
	}
	if req.Within != nil {
		cmd.Caller.Limits = cmd.Caller.Limits.And(req.Within.Limits)
	}
	settings := req.Config
	if policy.IsWayOut(cmd.Result) {
		settings = g.Config(project.Place{})
	} else if visited := g.visitedFiles(cmd); len(visited) > 0 {
		settings = g.Config(req.At, visited...)
	}
	settings = policy.Tighten(settings, cmd.Caller.Limits)
	if box := req.Caller.Sandbox; box != nil && box.IsBlind {
		settings.Checkpoints.Enabled = false
	}
	req.Result, req.Config = cmd.Result, settings
	cmd.Result.Findings = slices.Concat(
		g.secretFindings(req),
		g.otherWorkFindings(req),
		g.withoutStashAdvice(g.withoutOwnStashes(req), req.Caller),
		g.outwardFindings(req),
	)
	cmd.Protected = g.pathFindings(cmd, settings)
	machine := policy.Machine{TempDir: os.TempDir(), Victims: g.victimsOf(cmd)}
	if slices.ContainsFunc(cmd.Result.Findings, func(f classify.Finding) bool { return f.Contained || f.Recoverable }) {
		machine.Mounts = mounts.Points()
	}
	if cmd.Caller.Watched && cmd.Caller.Sandbox == nil && settings.Checkpoints.Enabled {
		machine.EffectOf = func(f classify.Finding) policy.Effect { return g.effectOf(f, cmd, settings) }
	}
	return Assessment{cmd, settings, policy.Decide(cmd, settings, g.standing(req.Within), machine)}
}

// standing returns what holds besides the settings. The line may be nil.
func (g *Guard) standing(within *Line) policy.Standing {
	s := policy.Standing{Yolo: g.Yolo(), Cron: g.Flags.Cron, Platform: g.Platform, Grants: g.Session.Grants()}
	if g.Brief != nil {
		s.Grants = append(s.Grants, g.Brief.SessionGrants...)
	}
	if within != nil {
		s.Approved = within.Approved
	}
	return s
}

const maxVisited = 100

// visitedFiles returns the .hermesrc paths of the other folders that a line runs in.
func (g *Guard) visitedFiles(cmd policy.Command) (files []string) {
	seen := []string{"", cmd.At.Dir}
	for _, c := range cmd.Result.Commands {
		if len(seen) > maxVisited || slices.Contains(seen, c.Dir) {
			continue
		}
		seen = append(seen, c.Dir)
		at := g.PlaceOf(c.Dir)
		own := config.RCFiles(cmd.At.Dir, cmd.At.Project)
		for _, file := range config.RCFiles(at.Dir, at.Project) {
			if !slices.Contains(files, file) && !slices.Contains(own, file) {
				files = append(files, file)
			}
		}
	}
	return files
}
