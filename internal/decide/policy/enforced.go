package policy

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// This file has the findings that are due to an administrator's policy. No mode, grant,
// allowlist, model, checkpoint or sandbox covers one.

func isEnforced(f classify.Finding, c config.Config) bool {
	return c.Policy.Levels[f.Rule] != "" || f.Rule == config.PathsRule && !f.Traits.Waivable
}

// enforcedBy picks them from some that have their levels, and adds those of the policy's lists.
func enforcedBy(
	c config.Config, cmd Command, session Standing, levelled []classify.Finding,
) (enforced []classify.Finding) {
	for _, f := range slices.Concat(levelled, cmd.Protected) {
		if isEnforced(f, c) {
			f.Traits.Waivable = false
			enforced = append(enforced, f)
		}
	}
	return slices.Concat(enforced, matchDeny(cmd, c.Deny[:c.Policy.Denies]),
		matchToolsets(cmd, c.Policy.Toolsets, session))
}

func notEnforced(findings []classify.Finding, c config.Config) []classify.Finding {
	return slices.DeleteFunc(findings, func(f classify.Finding) bool { return isEnforced(f, c) })
}

// without leaves out the findings that are among some others.
func without(findings, others []classify.Finding) []classify.Finding {
	return slices.DeleteFunc(findings, func(f classify.Finding) bool {
		return slices.ContainsFunc(others, func(other classify.Finding) bool {
			return other.Rule == f.Rule && other.Reason == f.Reason
		})
	})
}
