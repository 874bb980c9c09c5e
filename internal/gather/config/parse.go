package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document parses a file. It returns nil for one that has only comments.
func document(data []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var doc, second yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !isNull(second.Content[0])) {
		return nil, fmt.Errorf("line %d: a second YAML document would be ignored; "+
			"remove the --- before it", second.Line)
	}
	if isNull(doc.Content[0]) {
		return nil, nil
	}
	return &doc, nil
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// pairs yields the keys and values of a mapping.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(k, v *yaml.Node) bool) {
		for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
			if !yield(n.Content[i], resolved(n.Content[i+1])) {
				return
			}
		}
	}
}

// fileReader picks our keys out of one file.
type fileReader struct {
	file     string
	layer    LayerKind
	settings []setting
	values   map[string]value
	errs     []error
	// sandboxErr holds the faults that matter only to a sandbox.
	sandboxErr error
	// unknown are the keys under approvals that are not ours. They may be a later Hermes Agent's.
	unknown []Origin
	visits  int
}

// readValues finds the value of each of our keys, those under sh winning.
func readValues(layer Layer) *fileReader {
	file := layer.File
	r := &fileReader{file: file, layer: layer.Kind, settings: layer.settings(), values: map[string]value{}}
	doc, err := layer.document()
	if doc == nil {
		if err != nil {
			r.errs = append(r.errs, syntaxError(file, err))
		}
		return r
	}
	r.section(doc.Content[0], "", true)
	for k, v := range pairs(doc.Content[0]) {
		if k.Value == "sh" {
			r.section(v, "", false)
		}
	}
	return r
}

// syntaxError moves the line number out of the library's message.
func syntaxError(file string, err error) error {
	e := &Error{File: file, Line: 1}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if _, scanErr := fmt.Sscanf(message, "line %d:", &e.Line); scanErr == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	e.Cause = errors.New(message)
	return e
}

func (r *fileReader) fail(n *yaml.Node, cause error) {
	r.errs = append(r.errs, &Error{r.file, n.Line, cause})
}

// namesUnder returns the names of our keys directly under a prefix.
func (r *fileReader) namesUnder(prefix string) []string {
	names := make([]string, 0, len(r.settings))
	for _, s := range r.settings {
		if rest, ok := strings.CutPrefix(s.key, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return names
}

func (r *fileReader) section(n *yaml.Node, prefix string, shared bool) {
	r.visits++
	if r.visits > 1000 || isNull(n) {
		if r.visits == 1001 {
			r.fail(n, errors.New("too many merged sections; write the settings out"))
		}
		return
	}
	if n.Kind != yaml.MappingNode {
		if prefix == "checkpoints." && n.Kind == yaml.ScalarNode {
			r.values["checkpoints.enabled"] = value{Node: n, file: r.file, shared: shared}
		} else if !r.mayBeOthers(strings.TrimSuffix(prefix, "."), shared) {
			r.fail(n, fmt.Errorf("%s must be a set of `key: value` lines",
				cmp.Or(strings.TrimSuffix(prefix, "."), "the file")))
		}
		return
	}
	for k, v := range pairs(n) {
		if k.Tag == "!!merge" && v.Kind == yaml.MappingNode {
			r.section(v, prefix, shared)
		} else if k.Tag == "!!merge" {
			for _, merged := range slices.Backward(v.Content) {
				r.section(resolved(merged), prefix, shared)
			}
		}
	}
	names := r.namesUnder(prefix)
	seen := map[string]int{}
	for k, v := range pairs(n) {
		key := prefix + k.Value
		switch ours := slices.Contains(names, k.Value); {
		case (ours || key == "sh") && seen[key] > 0:
			r.fail(k, fmt.Errorf("%s is given twice; it is also at line %d", key, seen[key]))
		case key == "sh" || k.Tag == "!!merge":
		case !ours:
			r.foreign(k, prefix, names, shared)
		case !slices.ContainsFunc(r.settings, func(s setting) bool { return s.key == key }):
			r.section(v, key+".", shared)
		case !isNull(v):
			r.values[key] = value{Node: v, file: r.file, shared: shared}
		}
		seen[key] = k.Line
	}
}

// foreign reports a key that is not ours if it looks as if it was meant to be.
// Others may be Hermes Agent's, except under sh.
func (r *fileReader) foreign(k *yaml.Node, prefix string, names []string, shared bool) {
	given := strings.ReplaceAll(strings.ToLower(k.Value), "-", "_")
	meant := ""
	for _, name := range names {
		if given != name && r.mayBeOthers(prefix+name, shared) {
			continue
		}
		if given != "model" && resembles(given, name) || name == "deny" && strings.HasPrefix(given, name) {
			meant = prefix + name
		}
	}
	switch {
	case meant != "":
	case prefix == "" && (given == "sh" || slices.Contains(Keys(), given)):
		meant = given + ", with one level of nesting for each dot"
	case prefix == "" && slices.Contains([]string{"deny", "cron_mode", "smart_local"}, given):
		meant = given + " indented under approvals"
	}
	if misspelt := fmt.Errorf("unknown key %q; did you mean %s?", prefix+k.Value, meant); isSandboxKey(meant) {
		r.sandboxErr = errors.Join(r.sandboxErr, &Error{r.file, k.Line, misspelt})
	} else if meant != "" {
		r.fail(k, misspelt)
	} else if !shared && prefix != "terminal." {
		r.fail(k, fmt.Errorf("unknown key %q under sh; remove it, or see the manual's list of keys", prefix+k.Value))
	} else if prefix == "approvals." || r.layer == PolicyLayer {
		r.unknown = append(r.unknown, Origin{prefix + k.Value, r.file, k.Line, r.layer})
	}
}

// mayBeOthers reports a section whose name is a common word. Something else of that name, or
// of one like it, is no mistake.
func (r *fileReader) mayBeOthers(section string, shared bool) bool {
	return shared && r.layer != PolicyLayer && (section == "agent" || section == "audit")
}

// resembles reports whether a word is a name, or a slip for it.
func resembles(given, name string) bool { return distance(given, name) <= min(len(name)/4, 2) }

// distance counts the insertions, deletions, replacements and swaps between two words.
func distance(a, b string) int {
	if max(len(a)-len(b), len(b)-len(a)) > 2 {
		return 3
	}
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = min(d[i-1][j], d[i][j-1], d[i-1][j-1]) + 1
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
