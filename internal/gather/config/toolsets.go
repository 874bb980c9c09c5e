package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
)

// Toolsets says which toolsets are off, and where.
type Toolsets struct {
	// Off holds what each platform's own list leaves out.
	Off map[toolset.Platform][]toolset.Name
	// Disabled are off on every platform, whatever its list says.
	Disabled []toolset.Name
}

// Why returns the key that turns a toolset off on one of the platforms, or ""
// when it is on.
func (t Toolsets) Why(name toolset.Name, platforms ...toolset.Platform) string {
	if slices.Contains(t.Disabled, name) {
		return "disabled_toolsets"
	}
	for _, p := range platforms {
		if slices.Contains(t.Off[p], name) {
			return "platform_toolsets." + string(p)
		}
	}
	return ""
}

// AnyOff reports whether some toolset may be off.
func (t Toolsets) AnyOff() bool { return len(t.Off)+len(t.Disabled) > 0 }

// toolsets reads a list of names. Where Hermes Agent reads it too, a name that
// is nothing like ours is one of its toolsets.
func (v value) toolsets() (names []toolset.Name, err error) {
	texts, err := v.list()
	for _, text := range strings.FieldsFunc(strings.ToLower(strings.Join(texts, ",")),
		func(r rune) bool { return r == ',' || r == ' ' }) {
		i := slices.IndexFunc(toolset.All, func(t toolset.Toolset) bool { return resembles(text, string(t.Name)) })
		switch {
		case i >= 0 && strings.ReplaceAll(text, "_", "-") == strings.ReplaceAll(string(toolset.All[i].Name), "_", "-"):
			names = append(names, toolset.All[i].Name)
		case i >= 0:
			err = errors.Join(err, fmt.Errorf("there is no toolset %q; did you mean %s?", text, toolset.All[i].Name))
		case !v.shared:
			err = errors.Join(err, fmt.Errorf("there is no toolset %q; `hermes-sh tools --summary` lists them", text))
		}
	}
	return names, err
}

func applyDisabledToolsets(c *Config, v value) error {
	names, err := v.toolsets()
	c.Toolsets.Disabled = slices.Concat(c.Toolsets.Disabled, names)
	return err
}

func applyPlatformToolsets(c *Config, v value) error {
	if v.Kind != yaml.MappingNode {
		return errors.New("it must map each platform to the list of its toolsets")
	}
	off := map[toolset.Platform][]toolset.Name{}
	maps.Copy(off, c.Toolsets.Off)
	for k, list := range pairs(v.Node) {
		p := toolset.Named(k.Value)
		// Hermes Agent has platforms of its own here, and cron is one of them.
		if isNull(list) || v.shared && (p == toolset.Cron ||
			!slices.Contains(slices.Concat(toolset.Platforms, toolset.MoreAgents), p)) {
			continue
		}
		on, err := value{Node: list}.toolsets()
		if err != nil {
			return fmt.Errorf("%s at line %d: %w", k.Value, k.Line, err)
		}
		off[p] = toolset.Names(on...)
	}
	if len(off) > 0 {
		c.Toolsets.Off = off
	}
	return nil
}

func turnsNothingOn(before, after *Config) bool {
	for p, off := range before.Toolsets.Off {
		if slices.ContainsFunc(off, func(n toolset.Name) bool { return !slices.Contains(after.Toolsets.Off[p], n) }) {
			return false
		}
	}
	return true
}

// SaveToolsets records the toolsets of some platforms, under sh.
func (h Home) SaveToolsets(on map[toolset.Platform][]toolset.Name) error {
	return h.edit(func(data []byte) (_ []byte, err error) {
		for _, p := range slices.Sorted(maps.Keys(on)) {
			var names []string
			for _, name := range on[p] {
				names = append(names, string(name))
			}
			if data, err = withValue(data, []string{"sh", "platform_toolsets", string(p)},
				"["+strings.Join(names, ", ")+"]"); err != nil {
				return nil, err
			}
		}
		return data, nil
	})
}
