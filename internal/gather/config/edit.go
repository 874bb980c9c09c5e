package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// edit replaces config.yaml with what change makes of it, unless that is nil.
func (h Home) edit(change func(data []byte) ([]byte, error)) error {
	unlock, err := durable.Lock(h.Own("config.lock"), durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	data, err := readFile(h.File())
	if err != nil {
		return err
	}
	if data, err = change(data); err != nil {
		return &Error{File: h.File(), Cause: err}
	} else if data == nil {
		return nil
	}
	return durable.Replace(h.File(), data)
}

// draft is a file being edited in two ways at once. Splicing lines leaves all
// else byte for byte, and is used whenever it gives the same data as editing
// the tree, which reformats the file but works for any layout.
type draft struct {
	lines   []string
	newline string
	doc     *yaml.Node
}

func newDraft(data []byte) (draft, error) {
	doc, err := document(data)
	if doc == nil {
		doc = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	d := draft{lines: slices.Collect(strings.Lines(string(data))), newline: "\n", doc: doc}
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if n := len(d.lines); n > 0 && !strings.HasSuffix(d.lines[n-1], "\n") {
		d.lines[n-1] += d.newline
	}
	return d, err
}

func (d *draft) insert(before int, lines ...string) {
	d.lines = slices.Insert(d.lines, min(before, len(d.lines)), strings.Join(lines, d.newline)+d.newline)
}

// cut removes the lines from first to last, counted from 1.
func (d *draft) cut(first, last int) {
	d.lines = slices.Delete(d.lines, min(first-1, len(d.lines)), min(last, len(d.lines)))
}

// bytes returns the edited file. Reread parses it as the edit's own tree was parsed.
func (d *draft) bytes(reread func([]byte) (*yaml.Node, error)) ([]byte, error) {
	spliced := []byte(strings.Join(d.lines, ""))
	if again, err := reread(spliced); err == nil && again != nil && sameData(again, d.doc) {
		return spliced, nil
	}
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(d.doc), encoder.Close())
	return b.Bytes(), err
}

func sameData(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameData)
}

func lastLine(n *yaml.Node) int {
	if len(n.Content) == 0 {
		return n.Line
	}
	return lastLine(n.Content[len(n.Content)-1])
}

// field returns a mapping's entry, adding it with an empty value of a kind if
// need be. A key that was added has no line.
func field(parent *yaml.Node, name string, kind yaml.Kind) (k, v *yaml.Node) {
	for k, v := range pairs(parent) {
		if k.Value == name {
			if isNull(v) {
				v.Kind = kind
				v.Tag = ""
				v.Value = ""
			}
			return k, v
		}
	}
	k, v = &yaml.Node{Kind: yaml.ScalarNode, Value: name}, &yaml.Node{Kind: kind}
	// Its place matches that of the lines which are spliced in.
	if kind == yaml.SequenceNode {
		parent.Content = slices.Insert(parent.Content, 0, k, v)
	} else {
		parent.Content = append(parent.Content, k, v)
	}
	return k, v
}

// withValue returns the file with the key at a path set to one line of YAML.
func withValue(data []byte, path []string, text string) ([]byte, error) {
	d, err := newDraft(data)
	parsed, textErr := document([]byte(text))
	if err = errors.Join(err, textErr); err != nil {
		return nil, err
	}
	node := d.doc.Content[0]
	indent := 0
	after := len(d.lines)
	var added []string
	for i, name := range path {
		if node.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("what holds %s must be a set of `key: value` lines", name)
		}
		if len(node.Content) > 0 {
			indent = node.Content[0].Column - 1
		}
		k, v := field(node, name, yaml.MappingNode)
		switch last := i == len(path)-1; {
		case k.Line > 0 && !last:
			after = max(k.Line, lastLine(v))
		case k.Line > 0:
			d.cut(k.Line, max(k.Line, lastLine(v)))
			after = k.Line - 1
			fallthrough
		default:
			added = append(added, strings.Repeat(" ", indent)+name+":")
		}
		node, indent = v, indent+2
	}
	added[len(added)-1] += " " + text
	if node.LineComment != "" {
		added[len(added)-1] += " " + node.LineComment
	}
	node.Kind = parsed.Content[0].Kind
	node.Tag = ""
	node.Value = parsed.Content[0].Value
	node.Style = parsed.Content[0].Style
	node.Content = parsed.Content[0].Content
	d.insert(after, added...)
	return d.bytes(document)
}

// Save sets the key at a path of config.yaml to one line of YAML, and leaves the rest as it is.
func (h Home) Save(path []string, text string) error {
	return h.edit(func(data []byte) ([]byte, error) { return withValue(data, path, text) })
}

// Remove takes a key out of one section of config.yaml, and leaves the rest as it is.
func (h Home) Remove(section, key string) error {
	return h.edit(func(data []byte) ([]byte, error) {
		d, err := newDraft(data)
		if err != nil {
			return nil, err
		}
		_, parent := field(d.doc.Content[0], section, yaml.MappingNode)
		for k, v := range pairs(parent) {
			if k.Value != key {
				continue
			}
			d.cut(k.Line, max(k.Line, lastLine(v)))
			at := slices.Index(parent.Content, k)
			parent.Content = slices.Delete(parent.Content, at, at+2)
			return d.bytes(document)
		}
		return nil, nil
	})
}
