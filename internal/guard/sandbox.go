package guard

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/backends"
	"github.com/hermes-sh/hermes-sh/internal/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

// Plan returns the sandbox that a backend's name stands for at a place, or nil for
// the host. Of site, only what concerns an agent need be set.
func (g *Guard) Plan(backend string, c config.Config, at Place, platform toolset.Platform, site sandbox.Site) (*sandbox.Spec, error) {
	if sandbox.IsLocal(backend) {
		return nil, nil
	}
	kind, err := backends.All().Find(backend)
	if err != nil {
		return nil, err
	}
	site.Dir, site.Project, site.UserHome, site.Home = at.Dir, at.Project, g.realHome(), string(g.Loader.Home)
	site.Leases = g.Loader.Home.Own("sandboxes")
	site.ReadOnly = append(config.RCFiles(at.Dir, at.Project), site.ReadOnly...)
	if c.Toolsets.Why(toolset.Network, g.platforms(Request{Platform: platform})...) != "" {
		c.Sandbox.NoNetwork = true
	}
	return kind.Plan(c.Sandbox, site)
}

// PlaceIn is PlaceOf for a folder as a sandbox names it. Box may be nil.
func (g *Guard) PlaceIn(box *sandbox.Reach, dir string) Place {
	if box != nil {
		var mounted bool
		if dir, mounted = box.Host(dir); !mounted {
			dir = box.Origin
		}
	}
	at := g.PlaceOf(dir)
	at.Sandbox = box
	return at
}

// onHost restates what a command in a sandbox does as what it does to the host.
func onHost(result classify.Result, box *sandbox.Reach) classify.Result {
	dir := func(inside string) string {
		if host, mounted := box.Host(inside); mounted {
			return host
		}
		return inside
	}
	out := classify.Result{UnknownChanges: result.UnknownChanges && box.Writes()}
	for _, c := range result.Commands {
		c.Dir = dir(c.Dir)
		out.Commands = append(out.Commands, c)
	}
	for _, f := range result.Findings {
		f.Dir = dir(f.Dir)
		// No checkpoint holds a named volume.
		f.Contained = f.Contained && !slices.ContainsFunc(f.Targets, func(t string) bool { return slices.Contains(box.Hit(t), "") })
		out.Findings = append(out.Findings, f)
	}
	for _, c := range result.Changes {
		for _, c.Path = range box.Hit(c.Path) {
			if c.Path != "" {
				out.Changes = append(out.Changes, c)
			}
		}
	}
	return out
}

// What a rule's damage needs in order to leave a sandbox. Any other rule needs the
// network and credentials.
var (
	// Nothing lets these out: they act on the sandbox's own processes and system.
	systemRules = wild.Set{"proc.*", "service.stop", "service.power", "service.network-down", "account.*", "firewall.*", "cron.*", "package.remove", "system.kernel", "disk.*", "macos.*"}
	// These need a writable mount that holds their target.
	fileRules = wild.Set{"fs.*", "system.*file", "git.discard", "git.clean", "git.delete-ref", "git.rewrite-history", "git.remove-worktree", "agent.mcp-change"}
	// These can do their damage through any writable mount, or through the network.
	eitherRules = wild.Set{"code.*", "sql.*", "migrate.*", "sync.*", "backup.*", "infra.state", "agent.mcp-change"}
)

// reachesOut reports whether a text in a sandbox has both network and a credential.
func reachesOut(box *sandbox.Reach, text string) bool {
	return box.Network && (box.Credentials || secrets.Mask(text) != text)
}

// contains reports whether a sandbox keeps in all the damage of a finding. Remote
// is what reachesOut says of the finding's text.
func contains(box *sandbox.Reach, f classify.Finding, remote bool) bool {
	rule := string(f.Rule)
	switch {
	case len(box.Openings) > 0 || f.Level == classify.Block || wild.OneOf(rule, "guard.*"):
		return false
	case rule == "secret.send":
		return !box.Network || !box.Credentials && len(box.Mounts) == 0
	case f.Dir == "" && !f.Local && !(eitherRules.Has(rule) || wild.Match("git.*", rule)):
		return !remote // It is on another machine, through ssh or an engine.
	case systemRules.Has(rule):
		return true
	case fileRules.Has(rule) && len(f.Targets) > 0 && !f.Vague && f.Dir != "":
		return !slices.ContainsFunc(f.Targets, func(t string) bool { return box.Hit(t) != nil })
	case fileRules.Has(rule) && f.Local:
		return !box.Writes()
	case fileRules.Has(rule):
		return !box.Writes() && (f.Dir != "" || !remote)
	case eitherRules.Has(rule):
		return !box.Writes() && !remote
	}
	return !remote
}

// strays reports a command that is about to run on the host, although the settings
// put it in a sandbox.
func (g *Guard) strays(req Request, c *config.Config) (f classify.Finding, found bool) {
	f = classify.Finding{Rule: BackendRule, Level: classify.Block, Command: req.Text, End: len(req.Text)}
	switch kind := strings.ToLower(c.Backend); {
	case req.Strayed:
		f.Reason = "would run in a shell on the host, outside the sandbox; start it through $SHELL, or have a person drop --commands-only"
	case sandbox.IsLocal(kind) || req.At.Sandbox != nil || g.Platform != "" || isWayOut(req) || len(req.Result.Commands)+len(req.Result.Changes) == 0:
		return f, false
	case req.Way == audit.Interactive:
		f.Reason = "belongs in the " + kind + " sandbox, and this shell is on the host; type `hermes-sh` for one inside"
	case req.Way == audit.Hook && req.Tool.Name == "":
		f.Reason = "belongs in the " + kind + " sandbox, where a hook cannot move it; a person must start the agent with `hermes-sh run`"
	}
	return f, f.Reason != ""
}
