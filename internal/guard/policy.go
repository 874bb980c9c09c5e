package guard

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/sys/fnmatch"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// The rules that policy raises, besides the classifier's and the user's.
const (
	DenyRule    classify.RuleID = "policy.deny"
	ToolsetRule classify.RuleID = "policy.toolset"
	BackendRule classify.RuleID = "policy.backend"
	unsavedRule classify.RuleID = "checkpoint.incomplete"
)

// The classifier's rules that policy treats apart.
const (
	injectRule classify.RuleID = "input.inject"
	mcpRule    classify.RuleID = "agent.mcp-change"
)

// cover is why a finding needs no question.
type cover uint8

const (
	uncovered cover = iota
	byLine
	byMode
	bySessionGrant
	byGrant
	byAllowlist
	byCheckpoint
)

// Finding is a classifier's finding as policy sees it.
type Finding struct {
	classify.Finding
	// grant is the id of the grant that would cover it, or "" if none can.
	grant string
	cover cover
}

func (f Finding) loosens() bool { return strings.HasPrefix(string(f.Rule), "guard.") }

// Assessment is what policy makes of a request before anyone is asked.
type Assessment struct {
	Config   config.Config
	Findings []Finding
	// Checkpoint says that one is taken if the command runs.
	Checkpoint bool
	// Contained are the findings that a sandbox has made harmless.
	Contained []classify.Finding

	// req is the request, with a sandbox's paths turned into the host's.
	req Request
}

// Level returns block, ask, or allow.
func (a *Assessment) Level() classify.Level {
	level := config.Allow
	for _, f := range a.Findings {
		if f.Level == classify.Block {
			return classify.Block
		}
		if f.cover == uncovered {
			level = classify.Ask
		}
	}
	return level
}

func (a *Assessment) with(c cover) []Finding {
	return slices.DeleteFunc(slices.Clone(a.Findings), func(f Finding) bool { return f.cover != c })
}

// Assess applies the rules, the mode and the grants. It changes nothing.
func (g *Guard) Assess(req Request) *Assessment {
	box := req.At.Sandbox
	if box != nil {
		req.Result = onHost(req.Result, box)
	}
	a := &Assessment{req: req}
	if visited := g.visitedFiles(req); req.Config != nil && len(visited) == 0 {
		a.Config = *req.Config
	} else {
		a.Config = g.Config(req.At, visited...)
	}
	c := &a.Config
	if req.Manual {
		c.Mode = config.Manual
	}
	if isWayOut(req) {
		// A project's file must never trap someone inside the project.
		*c = g.Config(Place{})
	}
	findings := slices.Concat(req.Result.Findings, injection(req), matchUserRules(req, c), g.matchToolsets(req, c))
	if f, found := g.strays(req, c); found {
		findings = append(findings, f)
	}
	remote := box != nil && len(req.Result.Findings) > 0 && reachesOut(box, req.Text)
	for i, f := range findings {
		if level, changed := c.Levels[f.Rule]; changed {
			f.Level = level
		} else if f.Rule == mcpRule && !c.MCPConfirm {
			f.Level = config.Allow
		}
		switch builtin := i < len(req.Result.Findings); {
		case f.Level == config.Allow:
		case builtin && box != nil && contains(box, f, remote):
			a.Contained = append(a.Contained, f)
		default:
			a.Findings = append(a.Findings, Finding{Finding: f, grant: grantID(f, req.At)})
		}
	}
	a.Checkpoint = c.Checkpoints.Enabled && needsCheckpoint(req)
	if len(a.Findings) > 0 {
		g.cover(a, req)
	}
	return a
}

// visitedFiles returns the .hermesrc paths of the other folders that a line runs in.
func (g *Guard) visitedFiles(req Request) []string {
	var files, dirs []string
	for _, c := range req.Result.Commands {
		if c.Dir == "" || c.Dir == req.At.Dir || len(dirs) > 100 || slices.Contains(dirs, c.Dir) {
			continue
		}
		dirs = append(dirs, c.Dir)
		at := g.PlaceOf(c.Dir)
		for _, file := range config.RCFiles(at.Dir, at.Project) {
			if !slices.Contains(files, file) && !slices.Contains(config.RCFiles(req.At.Dir, req.At.Project), file) {
				files = append(files, file)
			}
		}
	}
	return files
}

func isWayOut(req Request) bool {
	commands := req.Result.Commands
	return len(commands) == 1 && !req.Result.UnknownChanges && len(req.Result.Changes) == 0 &&
		(wild.OneOf(commands[0].Argv[0], "cd", "exit", "logout") || path.Base(commands[0].Argv[0]) == "hermes-sh" && !commands[0].Wrapper)
}

// normal is a command as globs see it: the program's bare name, single spaces.
func normal(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return strings.Join(append([]string{path.Base(argv[0])}, argv[1:]...), " ")
}

// findingAt returns a finding, as yet without a rule, against one command of a line.
func findingAt(req Request, c classify.Command) classify.Finding {
	text := normal(c.Argv)
	f := classify.Finding{Command: text, Argv: c.Argv, Dir: c.Dir, Vague: strings.Contains(text, "<unknown>")}
	f.Start, f.End = span(req.Text, text)
	return f
}

// span returns where a part stands in a text, or the whole text if it does not.
func span(text, part string) (start, end int) {
	if at := strings.Index(text, part); at >= 0 {
		return at, at + len(part)
	}
	return 0, len(text)
}

// firstMatch tries globs on the whole line, and on each command in it.
func firstMatch(req Request, patterns ...fnmatch.Pattern) (f classify.Finding, found bool) {
	matches := func(text string) bool {
		return slices.ContainsFunc(patterns, func(p fnmatch.Pattern) bool { return p.Match(text) })
	}
	for _, c := range req.Result.Commands {
		if text := normal(c.Argv); matches(text) || matches(strings.Join(c.Argv, " ")) {
			return findingAt(req, c), true
		}
	}
	line := strings.Join(strings.Fields(req.Text), " ")
	return classify.Finding{Command: line, Detail: line, End: len(req.Text)}, matches(line) || matches(req.Text)
}

func matchUserRules(req Request, c *config.Config) (findings []classify.Finding) {
	for _, deny := range c.Deny {
		if f, found := firstMatch(req, deny.Pattern); found {
			f.Rule, f.Level, f.Reason = DenyRule, classify.Block, fmt.Sprintf("matches %q of approvals.deny in %s", deny.Text, deny.File)
			findings = append(findings, f)
		}
	}
	for _, rule := range c.Rules {
		// Each command is a finding of its own, so that a grant for one covers no other.
		for rest := req; ; {
			f, found := firstMatch(rest, rule.Match...)
			if !found || f.Argv == nil && len(rest.Result.Commands) < len(req.Result.Commands) {
				break
			}
			f.Rule, f.Level, f.Reason, f.Safer = rule.ID, rule.Level, rule.Reason, rule.Safer
			if findings = append(findings, f); f.Argv == nil {
				break
			}
			at := slices.IndexFunc(rest.Result.Commands, func(c classify.Command) bool { return c.Dir == f.Dir && slices.Equal(c.Argv, f.Argv) })
			rest.Result.Commands = rest.Result.Commands[at+1:]
		}
	}
	return findings
}

// scope is where a grant holds: the project, or without one the folder.
func (p Place) scope() string { return cmp.Or(p.Project, p.Dir) }

// identity is a digest of this rule, this command with these targets, here.
func identity(f classify.Finding, at Place) string {
	where := at.scope()
	if len(f.Targets) == 0 {
		// Without targets, the folder decides what a command such as terraform acts on.
		where += "\x00" + f.Dir
	}
	command := []string{f.Command}
	if len(f.Argv) > 0 {
		command = append([]string{path.Base(f.Argv[0])}, f.Argv[1:]...)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %t", f.Rule, command, f.Detail, f.Targets, where, f.Dir == ""))
	return hex.EncodeToString(sum[:8])
}

func grantID(f classify.Finding, at Place) string {
	// On another machine the command alone does not say which one is meant.
	if f.Vague || f.Dir == "" && f.Argv != nil || f.Level == classify.Block || (Finding{Finding: f}).loosens() {
		return ""
	}
	return identity(f, at)
}

func (g *Guard) cover(a *Assessment, req Request) {
	c, sessionGrants := &a.Config, g.Session.Grants()
	unattended := c.Err == nil && !req.Manual && (c.Mode == config.Off || g.Yolo())
	listed := allowlisted(req.Result.Commands, c.Allowlist)
	local := c.Mode == config.Smart && c.SmartLocal && c.Checkpoints.Enabled && !req.Result.UnknownChanges
	for i := range a.Findings {
		switch f := &a.Findings[i]; {
		case f.Level == classify.Block:
		case req.Within.covers(*f, req.At):
			f.cover = byLine
		case f.loosens():
		case unattended:
			f.cover = byMode
		case f.grant != "" && slices.ContainsFunc(c.Grants, func(g config.Grant) bool { return g.ID == f.grant }):
			f.cover = byGrant
		case f.grant != "" && slices.Contains(sessionGrants, f.grant):
			f.cover = bySessionGrant
		case listed && f.Argv != nil:
			f.cover = byAllowlist
		case local && f.Contained && !f.Vague && !crossesMount(f.Targets, req.At.Project):
			f.cover = byCheckpoint
		}
	}
}

// allowlisted reports whether each command has its own match. A match covers
// what its command runs; a wrapper that changes neither user nor machine needs none.
func allowlisted(commands []classify.Command, patterns []fnmatch.Pattern) bool {
	covered := -1
	for _, c := range commands {
		if covered >= 0 && c.Depth > covered {
			continue
		}
		covered = -1
		if slices.ContainsFunc(patterns, func(p fnmatch.Pattern) bool { return p.Match(strings.Join(c.Argv, " ")) }) {
			covered = c.Depth
		} else if !c.Wrapper || !wild.OneOf(path.Base(c.Argv[0]), "sh", "bash", "zsh", "dash", "eval", "env", "command", "exec", "nice", "nohup", "time", "timeout") {
			return false
		}
	}
	return len(patterns) > 0
}

// crossesMount reports whether a target holds another file system, or is reached
// through one that is mounted inside the project or a temporary folder.
func crossesMount(targets []string, project string) bool {
	return slices.ContainsFunc(mountPoints(), func(mount string) bool {
		inside := paths.Beneath(mount, project) || !paths.Within(project, mount) && wild.OneOf(mount, "/tmp/*", "/var/tmp/*") && mount != os.TempDir()
		return slices.ContainsFunc(targets, func(t string) bool { return paths.Within(mount, t) || inside && paths.Within(t, mount) })
	})
}

// AllowedBy returns what lets the finding run without a question, if anything.
func (f Finding) AllowedBy() audit.Decider {
	switch f.cover {
	case uncovered:
		return ""
	case byMode:
		return audit.ByMode
	case byCheckpoint:
		return audit.ByCheckpoint
	}
	return audit.ByGrant
}
