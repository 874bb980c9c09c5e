package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/durable"
)

// Grant is a standing approval of one finding. ID, a digest of the rule, the
// exact command, its targets and the project, is what is matched; the other
// fields are for people, with secrets masked.
type Grant struct {
	ID      string          `yaml:"id" json:"id"`
	Rule    classify.RuleID `yaml:"rule" json:"rule"`
	Command string          `yaml:"command" json:"command"`
	Targets []string        `yaml:"targets,omitempty" json:"targets,omitempty"`
	Project string          `yaml:"project" json:"project"`
	Date    string          `yaml:"date" json:"date,omitempty"`
}

// Line returns the grant as one line of YAML.
func (g Grant) Line() string {
	var targets []string
	for _, t := range g.Targets {
		targets = append(targets, quoted(t))
	}
	return fmt.Sprintf("{id: %s, rule: %s, command: %s, targets: [%s], project: %s, date: %s}",
		quoted(g.ID), quoted(string(g.Rule)), quoted(g.Command), strings.Join(targets, ", "), quoted(g.Project), quoted(g.Date))
}

func quoted(s string) string { return strconv.Quote(strings.ToValidUTF8(s, "\ufffd")) }

// AddGrant records a grant under approvals.always.
func (h Home) AddGrant(g Grant) error {
	return h.editGrants(func(f *grantsFile) {
		if !slices.ContainsFunc(f.grants, func(old Grant) bool { return old.ID == g.ID }) {
			f.add(g)
		}
	})
}

// Revoke removes the grants that unwanted selects, and returns them.
func (h Home) Revoke(unwanted func(Grant) bool) (removed []Grant, err error) {
	err = h.editGrants(func(f *grantsFile) {
		for i, g := range slices.Backward(slices.Clone(f.grants)) {
			if unwanted(g) {
				f.remove(i)
				removed = append(removed, g)
			}
		}
	})
	return removed, err
}

// grantsFile edits config.yaml in two ways at once. Splicing lines leaves all
// else byte for byte, and is used whenever it gives the same data as editing
// the tree, which reformats the file but works for any layout.
type grantsFile struct {
	lines   []string
	newline string
	doc     *yaml.Node
	// The key and value nodes; a key that the file lacks has no line.
	approvalsKey, approvals, alwaysKey, always *yaml.Node
	grants                                     []Grant
}

// field returns a mapping's entry, adding it with an empty value of a kind if need be.
func field(parent *yaml.Node, name string, kind yaml.Kind) (k, v *yaml.Node) {
	for k, v := range pairs(parent) {
		if k.Value == name {
			if isNull(v) {
				v.Kind, v.Tag, v.Value = kind, "", ""
			}
			return k, v
		}
	}
	k, v = &yaml.Node{Kind: yaml.ScalarNode, Value: name}, &yaml.Node{Kind: kind}
	// Its place matches that of the lines which add splices in.
	if kind == yaml.SequenceNode {
		parent.Content = slices.Insert(parent.Content, 0, k, v)
	} else {
		parent.Content = append(parent.Content, k, v)
	}
	return k, v
}

func openGrants(data []byte) (*grantsFile, error) {
	doc, err := document(data)
	if doc == nil {
		doc = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	f := &grantsFile{lines: slices.Collect(strings.Lines(string(data))), newline: "\n", doc: doc}
	if bytes.Contains(data, []byte("\r\n")) {
		f.newline = "\r\n"
	}
	if n := len(f.lines); n > 0 && !strings.HasSuffix(f.lines[n-1], "\n") {
		f.lines[n-1] += f.newline
	}
	f.approvalsKey, f.approvals = field(doc.Content[0], "approvals", yaml.MappingNode)
	f.alwaysKey, f.always = field(f.approvals, "always", yaml.SequenceNode)
	if doc.Content[0].Kind != yaml.MappingNode || f.approvals.Kind != yaml.MappingNode {
		err = errors.New("approvals must be a set of `key: value` lines")
	}
	return f, errors.Join(err, f.always.Decode(&f.grants))
}

func (f *grantsFile) insert(before int, lines ...string) {
	f.lines = slices.Insert(f.lines, min(before, len(f.lines)), strings.Join(lines, f.newline)+f.newline)
}

func (f *grantsFile) add(g Grant) {
	indent := strings.Repeat(" ", max(f.approvals.Content[len(f.approvals.Content)-2].Column-1, 2))
	item := indent + "  - " + g.Line()
	switch {
	case f.approvalsKey.Line == 0:
		f.insert(len(f.lines), "approvals:", indent+"always:", item)
	case f.alwaysKey.Line == 0:
		f.insert(f.approvalsKey.Line, indent+"always:", item)
	case len(f.grants) == 0:
		f.lines[f.alwaysKey.Line-1] = strings.Replace(f.lines[f.alwaysKey.Line-1], " []", "", 1)
		f.insert(f.alwaysKey.Line, item)
	default:
		f.insert(lastLine(f.always), strings.Repeat(" ", f.always.Column-1)+"- "+g.Line())
	}
	var parsed yaml.Node
	if yaml.Unmarshal([]byte(g.Line()), &parsed) == nil {
		f.always.Content = append(f.always.Content, parsed.Content[0])
	}
}

func lastLine(n *yaml.Node) int {
	if len(n.Content) == 0 {
		return n.Line
	}
	return lastLine(n.Content[len(n.Content)-1])
}

func (f *grantsFile) remove(i int) {
	item := f.always.Content[i]
	f.lines = slices.Delete(f.lines, min(item.Line-1, len(f.lines)), min(lastLine(item), len(f.lines)))
	f.always.Content = slices.Delete(f.always.Content, i, i+1)
}

func sameData(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameData)
}

func (f *grantsFile) bytes() ([]byte, error) {
	spliced := []byte(strings.Join(f.lines, ""))
	if again, err := openGrants(spliced); err == nil && sameData(again.doc, f.doc) {
		return spliced, nil
	}
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(f.doc), encoder.Close())
	return b.Bytes(), err
}

func (h Home) editGrants(edit func(*grantsFile)) error {
	unlock, err := durable.Lock(h.Own("config.lock"), durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	data, err := readFile(h.File())
	if err != nil {
		return err
	}
	f, err := openGrants(data)
	if err != nil {
		return &Error{File: h.File(), Cause: err}
	}
	before := len(f.grants)
	if edit(f); len(f.always.Content) == before {
		return nil
	}
	if data, err = f.bytes(); err != nil {
		return err
	}
	return durable.Replace(h.File(), data)
}
