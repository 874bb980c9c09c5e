package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/classify"
)

// The rules that come from the settings and the guard, and not from the classifier.
const (
	DenyRule    classify.RuleID = "policy.deny"
	ToolsetRule classify.RuleID = "policy.toolset"
	BackendRule classify.RuleID = "policy.backend"
	PathsRule   classify.RuleID = "policy.path"
	UnsavedRule classify.RuleID = "checkpoint.incomplete"
	RunawayRule classify.RuleID = "checkpoint.runaway"
	HostRule    classify.RuleID = "network.host"

	RemoteDatabaseRule  classify.RuleID = "database.remote"
	UnsavedDatabaseRule classify.RuleID = "database.unsaved"
	ToolCallRule        classify.RuleID = "mcp.destructive"

	PublishRule classify.RuleID = "secret.publish"
	MaskRule    classify.RuleID = "secret.mask"

	OtherWorkRule classify.RuleID = "session.other-work"
	DiskRule      classify.RuleID = "runaway.disk"
	OutwardRule   classify.RuleID = "runaway.outward"
)

// levelledRules are those of them whose level can be changed, as that of a classifier's rule can.
var levelledRules = []classify.RuleID{
	PublishRule, MaskRule, OtherWorkRule, DiskRule, OutwardRule, RemoteDatabaseRule, UnsavedDatabaseRule, ToolCallRule,
}

// ClassifierRule returns one of the classifier's rules.
func ClassifierRule(id classify.RuleID) (classify.Rule, bool) {
	for _, r := range classify.Rules() {
		if r.ID == id {
			return r, true
		}
	}
	return classify.Rule{}, false
}

// laterRules came after the first release, so a user's rule may have one of their ids already.
var laterRules = []classify.RuleID{
	"unlisted.destroy", "production.change", "storage.destroy",
	"hardware.firmware", "hardware.security-key", "system.audit",
	"container.privileged", "hosting.delete-secret", HostRule, RemoteDatabaseRule, ToolCallRule, "forge.override",
	UnsavedDatabaseRule, PublishRule, MaskRule, OtherWorkRule, DiskRule, OutwardRule,
}

// isReserved reports whether no user's rule can take an id.
func isReserved(id classify.RuleID) bool { return !slices.Contains(laterRules, id) && IsBuiltIn(id) }

// IsBuiltIn reports whether an id is that of one of hermes-sh's own rules.
func IsBuiltIn(id classify.RuleID) bool {
	_, known := ClassifierRule(id)
	others := []classify.RuleID{DenyRule, ToolsetRule, BackendRule, PathsRule, UnsavedRule, RunawayRule, HostRule}
	return known || slices.Contains(others, id) || slices.Contains(levelledRules, id)
}

func applyLevels(c *Config, v value) error {
	if v.Kind != yaml.MappingNode {
		return errors.New("it must map rule ids to allow, ask or block")
	}
	levels := map[classify.RuleID]classify.Level{}
	maps.Copy(levels, c.Levels)
	c.Levels = levels
	for k, field := range pairs(v.Node) {
		id := classify.RuleID(strings.ToLower(k.Value))
		level := classify.Level(strings.ToLower(field.Value))
		switch usual, known := ClassifierRule(id); {
		case !known && IsBuiltIn(id) && !slices.Contains(levelledRules, id):
			return fmt.Errorf("%s comes from other settings, and has no level to change", id)
		case !IsBuiltIn(id) && !slices.ContainsFunc(c.Rules, func(r Rule) bool { return r.ID == id }):
			return fmt.Errorf("there is no rule %q; `hermes-sh rules` lists them", id)
		case level != Allow && level != classify.Ask && level != classify.Block:
			return fmt.Errorf("the level of %s must be allow, ask or block", id)
		case usual.Level == classify.Block:
			return fmt.Errorf("%s is a hardline rule, whose level cannot be changed", id)
		case level == Allow && known && !usual.Traits.Waivable:
			return fmt.Errorf("%s protects hermes-sh itself, and cannot be turned off", id)
		}
		if isLooser(level, c.Policy.Levels[id]) {
			c.Overruled = append(slices.Clip(c.Overruled), v.origin("approvals.levels."+string(id), k.Line))
		} else {
			levels[id] = level
		}
	}
	return nil
}

// SignalRule is the classifier's rule that the gate raises too, for a signal that it sees being sent.
const SignalRule classify.RuleID = "proc.kill-other"

// SendRule is the classifier's rule that the gate raises too, for a connection after a key store was read.
const SendRule classify.RuleID = "secret.send"
