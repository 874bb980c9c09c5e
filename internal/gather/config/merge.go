package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Merge returns the settings that some layers give, over the defaults.
func Merge(layers ...Layer) Config {
	c := defaults()
	for i, layer := range layers {
		c.Err = errors.Join(c.Err, layer.err)
		if len(layer.Data)+len(layer.values) > 0 {
			c.apply(layer)
		}
		if layer.Kind != PolicyLayer {
			continue
		}
		c.Policy.Files = append(c.Policy.Files, layer.File)
		// A policy that was carried here is another one than this machine's.
		next := layers[i+1:]
		if len(next) == 0 || next[0].Kind != PolicyLayer || next[0].isCarried() != layer.isCarried() {
			c.seal()
		}
	}
	return c
}

func (layer Layer) isCarried() bool { return layer.values != nil }

func (layer Layer) settings() []setting {
	if layer.Kind == PolicyLayer {
		return policySettings()
	}
	return settings
}

func (layer Layer) variablesFor(key string) func(string) (string, error) {
	if layer.variable == nil || layer.Kind == PolicyLayer && !slices.Contains(credentialKeys, key) {
		return func(string) (string, error) { return "", nil }
	}
	return layer.variable
}

func (c *Config) apply(layer Layer) {
	r := readValues(layer)
	maps.Copy(r.values, layer.values)
	c.Err = errors.Join(c.Err, errors.Join(r.errs...))
	c.Sandbox.Err = errors.Join(c.Sandbox.Err, r.sandboxErr)
	c.Unknown = append(c.Unknown, r.unknown...)
	for _, s := range r.settings {
		if v, isSet := r.values[s.key]; isSet {
			c.set(s, v, layer)
		}
	}
}

func (c *Config) set(s setting, v value, layer Layer) {
	isLocked := c.Policy.Locks(s.key)
	v.layer = layer.Kind
	v.shared = v.shared && layer.Kind != PolicyLayer && !strings.HasSuffix(layer.File, RCName)
	v.mayLoosen = layer.MayLoosen && !isLocked
	v.variable = layer.variablesFor(s.key)
	if v.read = layer.read; v.read == nil {
		v.read = readFile
	}
	expanded := expansion{lookup: v.variable}
	if !slices.Contains(literalKeys, s.key) {
		v.Node = expanded.node(v.Node)
	}
	next, origin := *c, v.origin(s.key, v.Line)
	switch err := s.apply(&next, v); {
	case err != nil && expanded.unset != nil && v.shared:
		c.Unset = append(c.Unset, origin)
	case err != nil:
		faults := &c.Err
		if isSandboxKey(s.key) {
			faults = &c.Sandbox.Err
		}
		*faults = errors.Join(*faults,
			&Error{layer.File, v.Line, fmt.Errorf("%s: %w", s.key, cmp.Or(expanded.unset, err))})
		// The sound entries of a list that tightens still protect.
		c.Deny, c.Toolsets.Disabled = next.Deny, next.Toolsets.Disabled
		c.Rules, c.Paths = next.Rules, next.Paths
	case v.mayLoosen || s.tightens != nil && s.tightens(c, &next):
		*c = next
		c.Origins = append(c.Origins, origin)
	case isLocked:
		c.Overruled = append(c.Overruled, origin)
	default:
		c.Untrusted = append(c.Untrusted, origin)
	}
}
