// Package volume reads the values of a container engine's -v and --mount options.
//
// A mount counts as writable unless it certainly is not.
package volume

import (
	"encoding/csv"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

// Mount is something that a container sees at a path.
type Mount struct {
	// Source is a path of the host, or the name of one of the engine's volumes. It is
	// empty for what ends with the container: a tmpfs, or a volume without a name.
	Source string
	// OnHost says that Source is a path.
	OnHost bool
	// Inside is the path in the container.
	Inside   string
	ReadOnly bool
	// Options is the third part of a -v.
	Options string
}

// ParseShort reads the value of -v: [source:]inside[:options]. With an error, it
// still returns what the value seems to mean.
func ParseShort(text string) (Mount, error) {
	source, rest, hasSource := strings.Cut(text, ":")
	if !hasSource {
		return Mount{Inside: path.Clean(text)}, nil
	}
	inside, options, _ := strings.Cut(rest, ":")
	m := Mount{Source: source, OnHost: isPath(source), Inside: path.Clean(inside), Options: options}
	modes := strings.Split(options, ",")
	m.ReadOnly = slices.Contains(modes, "ro") && !slices.Contains(modes, "rw")
	if source == "" || !path.IsAbs(inside) || strings.Contains(options, ":") {
		return m, Malformed(text)
	}
	return m, nil
}

// Malformed is a value that is not of the form source:inside[:options].
type Malformed string

func (m Malformed) Error() string {
	return fmt.Sprintf("%q must be host:container or host:container:options, "+
		"with an absolute container path", string(m))
}

// ParseLong reads the value of --mount, which is one line of CSV.
func ParseLong(text string) (Mount, error) {
	fields, err := csv.NewReader(strings.NewReader(text)).Read()
	if err != nil {
		return Mount{}, fmt.Errorf("--mount %s cannot be read: %w", text, err)
	}
	var m Mount
	isBind := false
	for _, field := range fields {
		name, value, hasValue := strings.Cut(field, "=")
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "type":
			isBind = strings.EqualFold(value, "bind")
		case "source", "src":
			m.Source = value
		case "target", "dst", "dest", "destination":
			m.Inside = path.Clean(value)
		case "readonly", "ro":
			m.ReadOnly = !hasValue || strings.EqualFold(value, "true") || value == "1"
		case "rw":
			m.ReadOnly = false
		}
	}
	m.OnHost = m.Source != "" && (isBind || isPath(m.Source))
	return m, nil
}

// isPath tells a path from a volume's name, which starts with a letter or a digit,
// and has no other characters but _, . and -.
func isPath(source string) bool {
	for i, r := range source {
		alphanumeric := unicode.IsLetter(r) || unicode.IsDigit(r)
		if !alphanumeric && (i == 0 || !strings.ContainsRune("_.-", r)) {
			return true
		}
	}
	return false
}
