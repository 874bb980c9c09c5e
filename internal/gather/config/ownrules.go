package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/fnmatch"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// Rule is one of the user's own rules.
type Rule struct {
	ID classify.RuleID
	// A command is a finding if it fits one of Match or one of When.
	Match         []fnmatch.Pattern
	When          []classify.Pattern
	Level         classify.Level
	Reason, Safer string
	// Hits are commands that it must find, and Passes commands that it must not.
	Hits, Passes []string
	Origin       Origin
}

// PathRule protects the files that some patterns match.
type PathRule struct {
	// Match has gitignore patterns. They start at the project's root, at ~/ or at //.
	Match []string
	// Write and Read are empty where the rule says nothing.
	Write, Read classify.Level
	Origin      Origin
}

// eachEntry calls read for each field of each entry of a list, and then done for the entry.
func (v value) eachEntry(read func(name string, field value) error, done func(line int) error) error {
	if v.Kind != yaml.SequenceNode {
		return errors.New("it must be a list, with a dash before each entry")
	}
	for _, item := range v.Content {
		for k, field := range pairs(resolved(item)) {
			if err := read(strings.ToLower(k.Value), value{Node: field}); err != nil {
				return fmt.Errorf("%s at line %d: %w", k.Value, k.Line, err)
			}
		}
		if err := done(item.Line); err != nil {
			return err
		}
	}
	return nil
}

func (v value) level(into *classify.Level) error {
	var blocks bool
	err := v.either("ask", "block", &blocks)
	*into = classify.Ask
	if blocks {
		*into = classify.Block
	}
	return err
}

func applyRules(c *Config, v value) error {
	blank := Rule{Level: classify.Ask, Reason: "matches one of your own rules"}
	rule := blank
	var when, valueFlags []string
	read := func(name string, f value) (err error) {
		switch name {
		case "id":
			return f.text((*string)(&rule.ID))
		case "match":
			rule.Match, err = f.patterns(true)
			return err
		case "when":
			return f.replace(&when)
		case "value_flags":
			return f.replace(&valueFlags)
		case "level":
			return f.level(&rule.Level)
		case "reason":
			return f.text(&rule.Reason)
		case "safer":
			return f.text(&rule.Safer)
		case "hits":
			return f.replace(&rule.Hits)
		case "passes":
			return f.replace(&rule.Passes)
		}
		return errors.New("a rule has only id, when, value_flags, match, level, reason, safer, hits and passes")
	}
	return v.eachEntry(read, func(line int) error {
		for _, text := range when {
			pattern, err := classify.CompilePattern(text, valueFlags)
			if err != nil {
				return fmt.Errorf("the rule at line %d: %w", line, err)
			}
			rule.When = append(rule.When, pattern)
		}
		if isReserved(rule.ID) || rule.ID == "" || len(rule.Match)+len(rule.When) == 0 {
			return fmt.Errorf("the rule at line %d needs a match or a when, and an id that no built-in rule has", line)
		}
		rule.Origin = v.origin("approvals.rules", line)
		c.Rules = append(slices.Clip(c.Rules), rule)
		rule, when, valueFlags = blank, nil, nil
		return nil
	})
}

func applyPaths(c *Config, v value) error {
	var rule PathRule
	read := func(name string, f value) error {
		switch name {
		case "match":
			return f.replace(&rule.Match)
		case "write":
			return f.level(&rule.Write)
		case "read":
			return f.level(&rule.Read)
		}
		return errors.New("an entry has only match, write and read")
	}
	return v.eachEntry(read, func(line int) error {
		if len(rule.Match) == 0 || rule.Write+rule.Read == "" {
			return fmt.Errorf("the entry at line %d needs a match, "+
				"and a write or a read, as in {match: [migrations/], write: block}", line)
		}
		if slices.ContainsFunc(rule.Match, func(pattern string) bool { return strings.Contains(pattern, "../") }) {
			return fmt.Errorf("the entry at line %d has ../ in a pattern; "+
				"start it with ~/ or // to leave the project", line)
		}
		rule.Origin = v.origin("approvals.paths", line)
		if v.layer == PolicyLayer {
			rule.Match = withAccountHome(rule.Match)
		}
		c.Paths = append(slices.Clip(c.Paths), rule)
		rule = PathRule{}
		return nil
	})
}

func applyPacks(c *Config, v value) error {
	names, err := v.list()
	for _, name := range names {
		if v.layer == PolicyLayer && strings.HasPrefix(name, "~/") {
			return errors.New("a policy's pack cannot be in a user's home folder")
		}
		name = packPath(name, v.file)
		if !slices.Contains(c.Packs, name) {
			err = errors.Join(err, c.addPack(value{file: name, layer: v.layer, read: v.read}))
		}
	}
	return err
}

// ReadPack returns the settings that one pack gives.
func ReadPack(file string) (Config, error) {
	var c Config
	err := c.addPack(value{file: file, read: readFile})
	return c, err
}

// addPack reads a file that has rules and paths, or only a list of rules.
func (c *Config) addPack(pack value) error {
	file := pack.file
	c.Packs = append(slices.Clip(c.Packs), file)
	data, err := pack.read(file)
	if err != nil {
		return err
	}
	if data == nil {
		return fmt.Errorf("the pack %s does not exist", file)
	}
	doc, err := document(data)
	if err != nil {
		return syntaxError(file, err)
	}
	if doc == nil {
		return fmt.Errorf("the pack %s is empty", file)
	}
	pack.Node = doc.Content[0]
	return c.addPackSection(pack)
}

func (c *Config) addPackSection(pack value) error {
	n := pack.Node
	located := func(at *yaml.Node, err error) error {
		if err == nil {
			return nil
		}
		return &Error{pack.file, at.Line, err}
	}
	if n.Kind != yaml.MappingNode {
		return located(n, applyRules(c, pack))
	}
	var errs error
	for k, field := range pairs(n) {
		var err error
		v := pack
		v.Node = field
		switch strings.ToLower(k.Value) {
		case "approvals":
			err = c.addPackSection(v)
		case "rules":
			err = located(k, applyRules(c, v))
		case "paths":
			err = located(k, applyPaths(c, v))
		default:
			err = located(k, fmt.Errorf("a pack has only rules and paths, not %q", k.Value))
		}
		errs = errors.Join(errs, err)
	}
	return errs
}

// packPath returns the path of a pack that a file names.
func packPath(name, namedIn string) string {
	if rest, isInHome := strings.CutPrefix(name, "~/"); isInHome {
		return filepath.Join(UserHome(), rest)
	}
	return paths.From(filepath.Dir(namedIn), name)
}
