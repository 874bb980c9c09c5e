package classify

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// Rule describes one kind of dangerous command.
type Rule struct {
	ID     RuleID
	Family string
	Level  Level
	Reason string
	Safer  string
	// Examples are commands that the rule finds.
	Examples []string
}

// Rules lists the built-in rules, family by family.
func Rules() []Rule {
	var list []Rule
	for family, r := range rules.All() {
		list = append(list, Rule{RuleID(r.ID), family.Name, levelOf(r), r.Reason, r.Safer, append([]string(nil), r.Hits...)})
	}
	return list
}

func levelOf(r *rules.Rule) Level {
	if r.Hardline {
		return Block
	}
	return Ask
}
