package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

// platforms returns those whose toolsets apply. What a request says of itself can
// add to a session's, but not replace it.
func (g *Guard) platforms(req Request) []toolset.Platform {
	own := cmp.Or(g.Platform, req.Platform, toolset.Script)
	switch {
	case req.Way == audit.Interactive && g.Platform == "":
		own = toolset.Interactive
	case own == toolset.Script && g.Flags.Cron:
		own = toolset.Cron
	}
	list := []toolset.Platform{own}
	if req.Platform != "" && req.Platform.IsAgent() {
		list = append(list, req.Platform)
	}
	if req.Cron || g.Flags.Cron {
		list = append(list, toolset.Cron)
	}
	return list
}

// matchToolsets blocks the first use of each toolset that is off.
func (g *Guard) matchToolsets(req Request, c *config.Config) (findings []classify.Finding) {
	if !c.Toolsets.AnyOff() {
		return nil
	}
	platforms := g.platforms(req)
	var seen []toolset.Name
	use := func(sets []toolset.Name, f classify.Finding) {
		for _, set := range sets {
			if key := c.Toolsets.Why(set, platforms...); key != "" && !slices.Contains(seen, set) {
				f.Rule, f.Level, f.Reason = ToolsetRule, classify.Block, fmt.Sprintf("uses the %s toolset, which %s turns off", set, key)
				seen, findings = append(seen, set), append(findings, f)
			}
		}
	}
	use(req.Tool.Sets(), classify.Finding{Command: req.Tool.Name, End: len(req.Text)})
	for _, command := range req.Result.Commands {
		if sets := toolset.Of(command.Argv); sets != nil {
			use(sets, findingAt(req, command))
		}
	}
	return findings
}

// injection is the finding for an agent's tool that sends input to the desktop.
func injection(req Request) (findings []classify.Finding) {
	if !req.Tool.Injects() {
		return nil
	}
	for _, r := range classify.Rules() {
		if r.ID == injectRule {
			findings = append(findings, classify.Finding{
				Rule: r.ID, Level: r.Level, Reason: r.Reason, Command: req.Text, End: len(req.Text), Argv: strings.Fields(req.Text), Dir: req.At.Dir,
			})
		}
	}
	return findings
}
