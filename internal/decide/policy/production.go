package policy

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// On a protected branch, the usual safer way of a forced push is asked about too.
const (
	forcePushRule classify.RuleID = "git.force-push"
	pushElsewhere string          = "git push origin HEAD:NEW-BRANCH"
)

// inProduction reports whether a finding acts on production or on a protected branch.
// A context that is not known may be either.
func inProduction(f classify.Finding, p config.Production) bool {
	for key, value := range f.Context {
		isProtected := key == classify.Branch &&
			(f.OnDefaultBranch || slices.ContainsFunc(strings.Fields(value), func(branch string) bool {
				return branch == classify.EveryBranch || p.Branches.Has(branch)
			}))
		// A name such as test_<unknown> says enough of itself.
		isUnknown := slices.Contains(strings.FieldsFunc(value, func(r rune) bool {
			return r == '/' || r == ' '
		}), "<unknown>")
		if isProtected || isUnknown || p.Has(value) {
			return true
		}
	}
	return false
}

// routineInProduction returns the routine changes that are findings where they act.
func routineInProduction(cmd Command, p config.Production) (findings []classify.Finding) {
	for _, f := range cmd.Result.Routine {
		if inProduction(f, p) {
			findings = append(findings, f)
		}
	}
	return findings
}

// Where describes a finding's context to a person, or is empty.
func (f Finding) Where() string {
	switch text := f.Context.String(); {
	case !f.Production:
		return text
	case hasUnknown(text):
		return text + " (may be production)"
	case f.Context[classify.Branch] != "":
		return text + " (protected)"
	default:
		return text + " (production)"
	}
}
