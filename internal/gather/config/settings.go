package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
)

// setting is one key of ours.
type setting struct {
	key   string
	apply func(c *Config, v value) error
	// tightens reports whether a change is one that an untrusted file may make.
	// When nil, none is.
	tightens func(before, after *Config) bool
}

func always(_, _ *Config) bool { return true }

var settings = slices.Concat([]setting{
	{ModeKey, func(c *Config, v value) (err error) {
		// A YAML 1.1 writer turns a bare off into false.
		c.Mode, err = mode.Parse(strings.Replace(strings.ToLower(v.Value), "false", "off", 1))
		return err
	}, func(b, a *Config) bool { return mode.Stricter(b.Mode, a.Mode) == a.Mode }},
	{"approvals.timeout", func(c *Config, v value) error { return v.seconds(&c.Timeout) }, nil},
	{"approvals.remote_timeout", func(c *Config, v value) error { return v.seconds(&c.RemoteTimeout) }, nil},
	{"approvals.via", applyVia, nil},
	{"approvals.cron_mode", applyCronMode, func(_, a *Config) bool { return !a.CronApproves }},
	{"approvals.deny", func(c *Config, v value) error {
		patterns, err := v.patterns(true)
		for _, p := range patterns {
			c.Deny = append(slices.Clip(c.Deny), Deny{p, v.file})
		}
		return err
	}, always},
	{"approvals.rules", applyRules, always},
	{"approvals.packs", applyPacks, always},
	{"approvals.paths", applyPaths, always},
	{"approvals.tools", applyTools, addsNoAllowedTool},
	{"approvals.production", applyProduction, always},
	{"approvals.protected_branches", applyProtectedBranches, always},
	{"approvals.levels", applyLevels, func(b, a *Config) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(a.Levels)), func(id classify.RuleID) bool {
			return a.Levels[id] != b.Levels[id] && a.Levels[id] != classify.Block
		})
	}},
	{"approvals.always", func(c *Config, v value) error {
		var grants []Grant
		err := v.Decode(&grants)
		c.Grants = slices.Concat(c.Grants, grants)
		return err
	}, nil},
	{
		"approvals.smart_local", func(c *Config, v value) error { return v.boolean(&c.SmartLocal) },
		func(_, a *Config) bool { return !a.SmartLocal },
	},
	{"approvals.smart_scope", func(c *Config, v value) error { return v.either("once", "session", &c.SmartSession) },
		func(_, a *Config) bool { return !a.SmartSession }},
	{"approvals.smart_policy", func(c *Config, v value) error { return v.text(&c.SmartPolicy) }, nil},
	{"approvals.notify_command", func(c *Config, v value) error { return v.text(&c.NotifyCommand) }, nil},
	{"approvals.destructive_slash_confirm", func(c *Config, v value) error { return v.boolean(&c.SlashConfirm) },
		func(_, a *Config) bool { return a.SlashConfirm }},
	{
		"approvals.mcp_reload_confirm", func(c *Config, v value) error { return v.boolean(&c.MCPConfirm) },
		func(_, a *Config) bool { return a.MCPConfirm },
	},
	{"disabled_toolsets", applyDisabledToolsets, always},
	{"agent.disabled_toolsets", applyDisabledToolsets, always},
	{"platform_toolsets", applyPlatformToolsets, turnsNothingOn},
	{"command_allowlist", func(c *Config, v value) error {
		patterns, err := v.patterns(false)
		c.Allowlist = slices.Concat(c.Allowlist, patterns)
		return err
	}, func(b, a *Config) bool { return len(a.Allowlist) == len(b.Allowlist) }},
	{"auxiliary.approval.base_url", func(c *Config, v value) error { return v.text(&c.Model.BaseURL) }, nil},
	{"auxiliary.approval.model", func(c *Config, v value) error { return v.text(&c.Model.Name) }, nil},
	{"auxiliary.approval.api_key", func(c *Config, v value) error { return v.text(&c.Model.APIKey) }, nil},
	{"auxiliary.approval.timeout", func(c *Config, v value) error { return v.seconds(&c.Model.Timeout) }, nil},
	{CheckpointsKey, func(c *Config, v value) error {
		err := v.boolean(&c.Checkpoints.Enabled)
		c.Checkpoints.IsHermesAgents = v.shared && !c.Checkpoints.Enabled
		return err
	}, func(_, a *Config) bool { return a.Checkpoints.Enabled }},
	{"checkpoints.max_snapshots", func(c *Config, v value) error {
		return v.orZero(&c.Checkpoints.MaxSnapshots, 1)
	}, nil},
	{"checkpoints.max_total_size_mb", func(c *Config, v value) error {
		return v.orZero(&c.Checkpoints.MaxTotalMB, largestNumber)
	}, nil},
	{"checkpoints.max_file_size_mb", func(c *Config, v value) error {
		return v.orZero(&c.Checkpoints.MaxFileMB, largestNumber)
	}, nil},
	{"checkpoints.retention_days", func(c *Config, v value) error {
		return v.orZero(&c.Checkpoints.RetentionDays, largestNumber)
	}, nil},
	{"checkpoints.runaway_files", func(c *Config, v value) error { return v.positive(&c.Checkpoints.RunawayFiles) },
		func(b, a *Config) bool { return a.Checkpoints.RunawayFiles <= b.Checkpoints.RunawayFiles }},
	{"checkpoints.database_mb", func(c *Config, v value) error { return v.positive(&c.Checkpoints.DatabaseMB) }, nil},
	{"databases", applyDatabases, nil},
	{"checkpoints.time_budget", func(c *Config, v value) error { return v.seconds(&c.Checkpoints.TimeBudget) }, nil},
	{BackendKey, func(c *Config, v value) error {
		err := v.text(&c.RunBackend)
		if !v.shared {
			c.Backend = c.RunBackend
		}
		return err
	}, nil},
	{"terminal.shell", func(c *Config, v value) error { return v.text(&c.Shell) }, nil},
	{"quiet", func(c *Config, v value) error { return v.boolean(&c.Quiet) }, func(_, a *Config) bool {
		return !a.Quiet
	}},
	{ExecGateKey, func(c *Config, v value) error {
		c.ExecGate = new(bool)
		return v.boolean(c.ExecGate)
	}, nil},
}, sandboxSettings, auditSettings, secretSettings)

// applyCronMode takes Hermes Agent's words too. Whether its yes and off approve depends on
// their quotes, so here they deny.
func applyCronMode(c *Config, v value) error {
	if strings.EqualFold(v.Value, "allow") {
		c.CronApproves = true
	} else if v.boolean(new(bool)) == nil {
		c.CronApproves = false
	} else {
		return v.either("deny", "approve", &c.CronApproves)
	}
	return nil
}

// Keys lists the keys that are read, as dotted paths.
func Keys() []string {
	keys := make([]string, len(settings))
	for i, s := range settings {
		keys[i] = s.key
	}
	return keys
}
