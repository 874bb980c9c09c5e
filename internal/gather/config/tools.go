package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/fnmatch"
)

// ToolRule is an entry of approvals.tools.
type ToolRule struct {
	// Match has globs over "server/tool".
	Match  []fnmatch.Pattern
	Level  classify.Level
	Origin Origin
	// IsPolicy says that it is an administrator's.
	IsPolicy bool
}

func applyTools(c *Config, v value) error {
	var rule ToolRule
	read := func(name string, f value) (err error) {
		switch name {
		case "match":
			rule.Match, err = f.patterns(true)
			return err
		case "level":
			rule.Level = classify.Level(strings.ToLower(f.Value))
			return nil
		}
		return errors.New("an entry has only match and level")
	}
	return v.eachEntry(read, func(line int) error {
		if len(rule.Match) == 0 || rule.Level != Allow && rule.Level != classify.Ask && rule.Level != classify.Block {
			return fmt.Errorf(
				`the entry at line %d needs a match, and a level of allow, ask or block, as in {match: ["github/merge_*"], level: ask}`,
				line)
		}
		rule.Origin, rule.IsPolicy = v.origin("approvals.tools", line), v.layer == PolicyLayer
		c.Tools = append(slices.Clip(c.Tools), rule)
		rule = ToolRule{}
		return nil
	})
}

func addsNoAllowedTool(before, after *Config) bool {
	return !slices.ContainsFunc(after.Tools[len(before.Tools):], func(r ToolRule) bool { return r.Level == Allow })
}
