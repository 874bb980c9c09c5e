package classify

import (
	"slices"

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
	Traits   Traits
	// Routine says that its findings are among a result's Routine.
	Routine bool
}

// Traits say how a guard may treat what a rule finds. The zero value is the cautious
// one: only a person allows it, and neither a sandbox nor a checkpoint covers it.
type Traits struct {
	// Waivable says that a mode, a grant or a model may allow it in a person's place.
	Waivable bool
	// Harm says what a sandbox must shut off in order to contain it.
	Harm Harm
	// Local says that it affects only the machine that runs the command.
	Local bool
	// EndsAtTargets says that it harms nothing but a finding's Targets.
	EndsAtTargets bool
	// Undoable says that saving those targets first can take it back.
	Undoable bool
}

// Harm is where a rule's damage lands.
type Harm string

// The kinds of harm. The zero value is HarmAnywhere, which no sandbox contains.
const (
	HarmAnywhere = Harm(rules.HarmAnywhere)
	// HarmSystem is to the processes, accounts and devices of the machine itself.
	HarmSystem = Harm(rules.HarmSystem)
	// HarmFiles is to the files that the command can write.
	HarmFiles = Harm(rules.HarmFiles)
	// HarmServices is to something on the network that takes credentials.
	HarmServices = Harm(rules.HarmServices)
	// HarmFilesOrServices can be either, as with a database.
	HarmFilesOrServices = Harm(rules.HarmFilesOrServices)
	// HarmSecrets is the leak of what the command can read.
	HarmSecrets = Harm(rules.HarmSecrets)
)

// Rules lists the built-in rules, family by family.
func Rules() []Rule {
	var list []Rule
	for family, r := range rules.All() {
		list = append(list, Rule{
			ID:       RuleID(r.ID),
			Family:   family.Name,
			Level:    levelOf(r),
			Reason:   r.Reason,
			Safer:    r.Safer,
			Examples: slices.Clone(r.Hits),
			Traits:   traitsOf(r),
			Routine:  r.Routine,
		})
	}
	return list
}

func levelOf(r *rules.Rule) Level {
	if r.Hardline {
		return Block
	}
	return Ask
}

func traitsOf(r *rules.Rule) Traits {
	return Traits{
		Waivable:      r.Traits.Waivable,
		Harm:          Harm(r.Traits.Harm),
		Local:         r.Traits.Local,
		EndsAtTargets: r.Traits.EndsAtTargets,
		Undoable:      r.Traits.Undoable,
	}
}
