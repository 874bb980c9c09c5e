package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/fnmatch"
)

// value is a key's value in a file.
type value struct {
	*yaml.Node
	file string
	// shared says that it stands in the part of config.yaml that Hermes Agent reads too.
	shared bool
	// The rest is from its layer.
	layer     LayerKind
	mayLoosen bool
	variable  func(name string) (string, error)
	read      func(path string) ([]byte, error)
}

func (v value) origin(key string, line int) Origin { return Origin{key, v.file, line, v.layer} }

func (v value) text(into *string) error {
	if v.Kind != yaml.ScalarNode {
		return errors.New("it must be text")
	}
	*into = v.Value
	return nil
}

func (v value) boolean(into *bool) error {
	if v.Kind != yaml.ScalarNode {
		return errors.New("it must be true or false")
	}
	switch strings.ToLower(v.Value) {
	case "true", "yes", "on":
		*into = true
	case "false", "no", "off":
		*into = false
	default:
		return fmt.Errorf("it must be true or false, and is %q", v.Value)
	}
	return nil
}

func (v value) either(no, yes string, into *bool) error {
	if !strings.EqualFold(v.Value, no) && !strings.EqualFold(v.Value, yes) {
		return fmt.Errorf("it must be %s or %s", no, yes)
	}
	*into = strings.EqualFold(v.Value, yes)
	return nil
}

const largestNumber = 1e8

func (v value) positive(into *float64) error {
	n, err := strconv.ParseFloat(v.Value, 64)
	if err != nil || !(n > 0 && n <= largestNumber) {
		return errors.New("it must be a number above 0, and at most 100000000")
	}
	*into = n
	return nil
}

// orZero is positive, but for what Hermes Agent means by 0.
func (v value) orZero(into *float64, zeroMeans float64) error {
	if n, err := strconv.ParseFloat(v.Value, 64); err == nil && n == 0 {
		*into = zeroMeans
		return nil
	}
	return v.positive(into)
}

func (v value) seconds(into *time.Duration) error {
	n := into.Seconds()
	err := v.positive(&n)
	*into = time.Duration(n * float64(time.Second))
	return err
}

// list reads a list of text, or one text as a list of one.
func (v value) list() ([]string, error) {
	if v.Kind == yaml.ScalarNode {
		return strings.FieldsFunc(v.Value, func(r rune) bool { return r == '\n' }), nil
	}
	var items []string
	var err error
	for _, item := range v.Content {
		item = resolved(item)
		if v.Kind == yaml.SequenceNode && item.Kind == yaml.ScalarNode {
			items = append(items, item.Value)
		} else {
			err = fmt.Errorf("the entry at line %d must be text; "+
				"put it in quotes if it has a colon or brackets", item.Line)
		}
	}
	return items, err
}

func (v value) patterns(fold bool) ([]fnmatch.Pattern, error) {
	texts, err := v.list()
	var patterns []fnmatch.Pattern
	for _, text := range texts {
		p, compileErr := fnmatch.Compile(strings.TrimSpace(text), fold)
		patterns = append(patterns, p)
		err = errors.Join(err, compileErr)
	}
	return patterns, err
}
