package config

import (
	"errors"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Carried is one machine's policy, as it travels to another. It has no credential, and
// nothing that is Hermes Agent's alone.
type Carried struct {
	Layers []CarriedLayer
	// Packs has the content of each.
	Packs map[string][]byte
}

// CarriedLayer is a [Layer] whose values have been read, with their variables put in.
type CarriedLayer struct {
	Kind      LayerKind
	File      string
	MayLoosen bool
	Values    map[string]carriedValue
}

type carriedValue struct {
	Node   *yaml.Node
	Shared bool
}

// staysHere reports whether a key is about asking, or about where commands or records go.
func staysHere(key string) bool {
	return isSandboxKey(key) || wild.OneOf(key, "auxiliary.*", "audit.export.*") || slices.Contains([]string{
		"approvals.via", "approvals.notify_command", "approvals.smart_policy",
		"approvals.always", "terminal.backend", "terminal.shell",
		"databases",
	}, key)
}

// Carry returns the settings of all the layers, which must be sound.
func (l *Loader) Carry(rcFiles []string) (Carried, error) {
	layers, err := l.layers(rcFiles, nil)
	all := Carried{Packs: map[string][]byte{}}
	for _, layer := range layers {
		values := readValues(layer).values
		maps.DeleteFunc(values, func(key string, _ value) bool { return staysHere(key) })
		carried := CarriedLayer{
			Kind:      layer.Kind,
			File:      layer.File,
			MayLoosen: layer.MayLoosen,
			Values:    map[string]carriedValue{},
		}
		for key, v := range values {
			if !slices.Contains(literalKeys, key) {
				v.Node = (&expansion{lookup: layer.variablesFor(key)}).node(v.Node)
			}
			if key == "approvals.packs" {
				names, listErr := v.list()
				err = errors.Join(err, listErr)
				v.Node = &yaml.Node{Kind: yaml.SequenceNode}
				for _, name := range names {
					name = packPath(name, layer.File)
					data, readErr := l.read(name)
					all.Packs[name], err = data, errors.Join(err, readErr)
					v.Content = append(v.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name})
				}
			}
			carried.Values[key] = carriedValue{bare(v.Node, maxDepth), v.shared}
		}
		all.Layers = append(all.Layers, carried)
	}
	return all, err
}

// maxDepth is more than any value of ours has.
const maxDepth = 5

// bare returns a value without its comments and aliases.
func bare(n *yaml.Node, depth int) *yaml.Node {
	n = resolved(n)
	copied := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value, Line: n.Line}
	for _, item := range n.Content {
		if depth > 0 {
			copied.Content = append(copied.Content, bare(item, depth-1))
		}
	}
	return copied
}

func (c *Carried) layers() (layers []Layer) {
	for _, carried := range c.Layers {
		layer := Layer{Kind: carried.Kind, File: carried.File, MayLoosen: carried.MayLoosen, values: map[string]value{}}
		layer.read = func(path string) ([]byte, error) { return c.Packs[path], nil }
		for key, v := range carried.Values {
			layer.values[key] = value{Node: v.Node, file: carried.File, shared: v.Shared}
		}
		layers = append(layers, layer)
	}
	return layers
}
