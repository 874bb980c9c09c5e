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
	UnsavedRule classify.RuleID = "checkpoint.incomplete"
	RunawayRule classify.RuleID = "checkpoint.runaway"
)

// ClassifierRule returns one of the classifier's rules.
func ClassifierRule(id classify.RuleID) (classify.Rule, bool) {
	for _, r := range classify.Rules() {
		if r.ID == id {
			return r, true
		}
	}
	return classify.Rule{}, false
}

// IsBuiltIn reports whether an id is reserved, so that no user's rule can take it.
func IsBuiltIn(id classify.RuleID) bool {
	_, known := ClassifierRule(id)
	return known || slices.Contains([]classify.RuleID{DenyRule, ToolsetRule, BackendRule, UnsavedRule, RunawayRule}, id)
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
				err = f.either("ask", "block", &blocks)
				if blocks {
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
		if IsBuiltIn(rule.ID) || rule.ID == "" || len(rule.Match) == 0 {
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
		id := classify.RuleID(strings.ToLower(k.Value))
		level := classify.Level(strings.ToLower(field.Value))
		switch usual, known := ClassifierRule(id); {
		case !known && IsBuiltIn(id):
			return fmt.Errorf("%s comes from other settings, and has no level to change", id)
		case !known && !slices.ContainsFunc(c.Rules, func(r Rule) bool { return r.ID == id }):
			return fmt.Errorf("there is no rule %q; `hermes-sh rules` lists them", id)
		case level != Allow && level != classify.Ask && level != classify.Block:
			return fmt.Errorf("the level of %s must be allow, ask or block", id)
		case usual.Level == classify.Block:
			return fmt.Errorf("%s is a hardline rule, whose level cannot be changed", id)
		case level == Allow && known && !usual.Traits.Waivable:
			return fmt.Errorf("%s protects hermes-sh itself, and cannot be turned off", id)
		}
		levels[id] = level
	}
	return nil
}
