package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/sys/fnmatch"
)

// setting is one key of ours.
type setting struct {
	key   string
	apply func(c *Config, v value) error
	// tightens reports whether a change is one that an untrusted file may make.
	// When nil, none is.
	tightens func(before, after *Config) bool
}

// value is a key's value in a file.
type value struct {
	*yaml.Node
	file string
	// shared says that it stands in the part of config.yaml that Hermes Agent reads too.
	shared bool
}

func always(_, _ *Config) bool { return true }

var settings = append([]setting{
	{"approvals.mode", func(c *Config, v value) (err error) {
		// A YAML 1.1 writer turns a bare off into false.
		c.Mode, err = ParseMode(strings.Replace(strings.ToLower(v.Value), "false", "off", 1))
		return err
	}, func(b, a *Config) bool { return Stricter(b.Mode, a.Mode) == a.Mode }},
	{"approvals.timeout", func(c *Config, v value) error { return v.seconds(&c.Timeout) }, nil},
	{"approvals.cron_mode", func(c *Config, v value) error { return v.either("deny", "approve", &c.CronApproves) },
		func(_, a *Config) bool { return !a.CronApproves }},
	{"approvals.deny", func(c *Config, v value) error {
		patterns, err := v.patterns(true)
		for _, p := range patterns {
			c.Deny = append(slices.Clip(c.Deny), Deny{p, v.file})
		}
		return err
	}, always},
	{"approvals.rules", applyRules, always},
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
	{"approvals.smart_local", func(c *Config, v value) error { return v.boolean(&c.SmartLocal) }, func(_, a *Config) bool { return !a.SmartLocal }},
	{"approvals.smart_scope", func(c *Config, v value) error { return v.either("once", "session", &c.SmartSession) },
		func(_, a *Config) bool { return !a.SmartSession }},
	{"approvals.smart_policy", func(c *Config, v value) error { return v.text(&c.SmartPolicy) }, nil},
	{"approvals.notify_command", func(c *Config, v value) error { return v.text(&c.NotifyCommand) }, nil},
	{"approvals.destructive_slash_confirm", func(c *Config, v value) error { return v.boolean(&c.SlashConfirm) },
		func(_, a *Config) bool { return a.SlashConfirm }},
	{"approvals.mcp_reload_confirm", func(c *Config, v value) error { return v.boolean(&c.MCPConfirm) }, func(_, a *Config) bool { return a.MCPConfirm }},
	{"disabled_toolsets", applyDisabledToolsets, always},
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
	{"checkpoints.enabled", func(c *Config, v value) error { return v.boolean(&c.Checkpoints.Enabled) },
		func(_, a *Config) bool { return a.Checkpoints.Enabled }},
	{"checkpoints.max_snapshots", func(c *Config, v value) error { return v.positive(&c.Checkpoints.MaxSnapshots) }, nil},
	{"checkpoints.max_total_size_mb", func(c *Config, v value) error { return v.positive(&c.Checkpoints.MaxTotalMB) }, nil},
	{"checkpoints.max_file_size_mb", func(c *Config, v value) error { return v.positive(&c.Checkpoints.MaxFileMB) }, nil},
	{"checkpoints.retention_days", func(c *Config, v value) error { return v.positive(&c.Checkpoints.RetentionDays) }, nil},
	{"checkpoints.time_budget", func(c *Config, v value) error { return v.seconds(&c.Checkpoints.TimeBudget) }, nil},
	{"terminal.backend", func(c *Config, v value) error {
		err := v.text(&c.RunBackend)
		if !v.shared {
			c.Backend = c.RunBackend
		}
		return err
	}, nil},
	{"terminal.shell", func(c *Config, v value) error { return v.text(&c.Shell) }, nil},
	{"quiet", func(c *Config, v value) error { return v.boolean(&c.Quiet) }, func(_, a *Config) bool { return !a.Quiet }},
	{"exec_gate", func(c *Config, v value) error {
		c.ExecGate = new(bool)
		return v.boolean(c.ExecGate)
	}, nil},
}, sandboxSettings...)

// Keys lists the keys that are read, as dotted paths.
func Keys() []string {
	keys := make([]string, len(settings))
	for i, s := range settings {
		keys[i] = s.key
	}
	return keys
}

func (v value) text(into *string) error {
	if v.Kind != yaml.ScalarNode {
		return errors.New("it must be text")
	}
	*into = v.Value
	return nil
}

func (v value) boolean(into *bool) error {
	switch strings.ToLower(v.Value) {
	case "true", "yes", "on":
		*into = true
	case "false", "no", "off":
		*into = false
	default:
		return errors.New("it must be true or false")
	}
	return nil
}

func (v value) either(no, yes string, into *bool) error {
	if !strings.EqualFold(v.Value, no) && !strings.EqualFold(v.Value, yes) {
		return fmt.Errorf("it must be %s or %s", no, yes)
	}
	*into = strings.EqualFold(v.Value, yes)
	return nil
}

func (v value) positive(into *float64) error {
	n, err := strconv.ParseFloat(v.Value, 64)
	if err != nil || !(n > 0 && n <= 1e8) {
		return errors.New("it must be a number above 0, and at most 100000000")
	}
	*into = n
	return nil
}

func (v value) seconds(into *time.Duration) error {
	n := into.Seconds()
	err := v.positive(&n)
	*into = time.Duration(n * float64(time.Second))
	return err
}

// list reads a list of text, or one text as a list of one.
func (v value) list() ([]string, error) {
	if v.Kind == yaml.ScalarNode {
		return strings.FieldsFunc(v.Value, func(r rune) bool { return r == '\n' }), nil
	}
	var items []string
	var err error
	for _, item := range v.Content {
		if item = resolved(item); v.Kind == yaml.SequenceNode && item.Kind == yaml.ScalarNode {
			items = append(items, item.Value)
		} else {
			err = fmt.Errorf("the entry at line %d must be text; put it in quotes if it has a colon or brackets", item.Line)
		}
	}
	return items, err
}

func (v value) patterns(fold bool) ([]fnmatch.Pattern, error) {
	texts, err := v.list()
	var patterns []fnmatch.Pattern
	for _, text := range texts {
		p, bad := fnmatch.Compile(strings.TrimSpace(text), fold)
		patterns, err = append(patterns, p), errors.Join(err, bad)
	}
	return patterns, err
}

func builtinLevel(id classify.RuleID) (classify.Level, bool) {
	for _, r := range classify.Rules() {
		if r.ID == id {
			return r.Level, true
		}
	}
	return "", false
}

func applyRules(c *Config, v value) error {
	if v.Kind != yaml.SequenceNode {
		return errors.New("it must be a list of rules")
	}
	for _, item := range v.Content {
		rule := Rule{Level: classify.Ask, Reason: "matches one of your own rules"}
		for k, field := range pairs(resolved(item)) {
			var err error
			switch f := (value{Node: field}); k.Value {
			case "id":
				err = f.text((*string)(&rule.ID))
			case "match":
				rule.Match, err = f.patterns(true)
			case "level":
				var blocks bool
				if err = f.either("ask", "block", &blocks); blocks {
					rule.Level = classify.Block
				}
			case "reason":
				err = f.text(&rule.Reason)
			case "safer":
				err = f.text(&rule.Safer)
			default:
				err = errors.New("a rule has only id, match, level, reason and safer")
			}
			if err != nil {
				return fmt.Errorf("%s at line %d: %w", k.Value, k.Line, err)
			}
		}
		if _, taken := builtinLevel(rule.ID); taken || rule.ID == "" || len(rule.Match) == 0 {
			return fmt.Errorf("the rule at line %d needs a match, and an id that no built-in rule has", item.Line)
		}
		c.Rules = append(slices.Clip(c.Rules), rule)
	}
	return nil
}

func applyLevels(c *Config, v value) error {
	if v.Kind != yaml.MappingNode {
		return errors.New("it must map rule ids to allow, ask or block")
	}
	levels := map[classify.RuleID]classify.Level{}
	maps.Copy(levels, c.Levels)
	c.Levels = levels
	for k, field := range pairs(v.Node) {
		id, level := classify.RuleID(strings.ToLower(k.Value)), classify.Level(strings.ToLower(field.Value))
		switch usual, known := builtinLevel(id); {
		case !known && !slices.ContainsFunc(c.Rules, func(r Rule) bool { return r.ID == id }):
			return fmt.Errorf("there is no rule %q; `hermes-sh rules` lists them", id)
		case level != Allow && level != classify.Ask && level != classify.Block:
			return fmt.Errorf("the level of %s must be allow, ask or block", id)
		case usual == classify.Block:
			return fmt.Errorf("%s is a hardline rule, whose level cannot be changed", id)
		case level == Allow && strings.HasPrefix(string(id), "guard."):
			return fmt.Errorf("%s protects hermes-sh itself, and cannot be turned off", id)
		}
		levels[id] = level
	}
	return nil
}
