package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/smallfile"
)

// RCName is the name of a project's file.
const RCName = ".hermesrc"

const maxFileMiB = 1

// Loader reads the settings for a folder. It may be used concurrently.
type Loader struct {
	Home Home
	// Frozen makes each file count as it was when first read, so that what is
	// governed cannot change it.
	Frozen bool
	// Carried, if not nil, takes the place of config.yaml. No .hermesrc is then trusted.
	Carried *Carried

	files sync.Map
	// withheld are variables that this process had, and does not pass on.
	withheld []string
}

// readFile returns nil for a file that does not exist.
func readFile(path string) ([]byte, error) {
	data, err := smallfile.Read(path, maxFileMiB)
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return data, nil
	}
	return nil, &Error{File: path, Cause: err}
}

func (l *Loader) read(path string) ([]byte, error) {
	if data, ok := l.files.Load(path); ok {
		return data.([]byte), nil
	}
	data, err := readFile(path)
	// A pack or a .hermesrc that appears later can only tighten.
	if l.Frozen && err == nil && (data != nil || path == l.Home.File() || path == l.Home.trustFile()) {
		l.files.Store(path, data)
	}
	return data, err
}

// RCFiles returns the .hermesrc paths that apply in dir, from its project's root down.
func RCFiles(dir, project string) []string {
	var files []string
	for ; paths.Within(dir, project); dir = filepath.Dir(dir) {
		files = append(files, dir+"/"+RCName)
	}
	slices.Reverse(files)
	return files
}

// Layer is one file of settings. Later layers apply over earlier ones.
type Layer struct {
	File string
	Data []byte
	// MayLoosen is false for a file that can only tighten policy.
	MayLoosen bool
	// values, if not nil, takes the place of Data.
	values map[string]value
	// read returns a file that it names. When nil, that is read afresh.
	read func(path string) ([]byte, error)
	// variable returns one that it names. When nil, none is set.
	variable func(name string) (string, error)
}

// Load returns the settings of config.yaml and then the given .hermesrc files.
// The visited files, of other folders that a command enters, can only tighten.
func (l *Loader) Load(rcFiles, visited []string) Config {
	layers, err := l.layers(rcFiles, visited)
	c := Merge(layers...)
	c.Err = errors.Join(err, c.Err)
	return c
}

func (l *Loader) layers(rcFiles, visited []string) ([]Layer, error) {
	data, errs := l.read(l.Home.File())
	variable := l.variables()
	layers := []Layer{{File: l.Home.File(), Data: data, MayLoosen: true, read: l.read, variable: variable}}
	if l.Carried != nil {
		layers, errs = l.Carried.layers(), nil
		rcFiles, visited = nil, slices.Concat(rcFiles, visited)
	}
	if l.Frozen {
		_, _ = l.read(l.Home.trustFile()) // Read now, so that it is frozen too.
	}
	for i, file := range slices.Concat(rcFiles, visited) {
		data, err := l.read(file)
		errs = errors.Join(errs, err)
		if data != nil {
			layer := Layer{File: file, Data: data, MayLoosen: i < len(rcFiles) && l.trusts(file, data), read: l.read}
			// A message could show the value of a variable to a file that is not trusted.
			if layer.MayLoosen {
				layer.variable = variable
			}
			layers = append(layers, layer)
		}
	}
	return layers, errs
}

// Merge returns the settings that some layers give, over the defaults.
func Merge(layers ...Layer) Config {
	c := defaults()
	for _, layer := range layers {
		if len(layer.Data)+len(layer.values) > 0 {
			c.apply(layer)
		}
	}
	return c
}

func (layer Layer) withDefaults() Layer {
	if layer.read == nil {
		layer.read = readFile
	}
	if layer.variable == nil {
		layer.variable = func(string) (string, error) { return "", nil }
	}
	return layer
}

func (c *Config) apply(layer Layer) {
	layer = layer.withDefaults()
	file := layer.File
	r := readValues(file, layer.Data)
	maps.Copy(r.values, layer.values)
	c.Err = errors.Join(c.Err, errors.Join(r.errs...))
	c.Sandbox.Err = errors.Join(c.Sandbox.Err, r.sandboxErr)
	c.Unknown = append(c.Unknown, r.unknown...)
	for _, s := range settings {
		v, ok := r.values[s.key]
		if !ok {
			continue
		}
		v.shared = v.shared && !strings.HasSuffix(file, RCName)
		v.mayLoosen = layer.MayLoosen
		v.read = layer.read
		v.variable = layer.variable
		expanded := expansion{lookup: layer.variable}
		if !slices.Contains(literalKeys, s.key) {
			v.Node = expanded.node(v.Node)
		}
		next, origin := *c, Origin{s.key, file, v.Line}
		if err := s.apply(&next, v); err != nil && expanded.unset != nil && v.shared {
			c.Unset = append(c.Unset, origin)
		} else if err != nil {
			err = cmp.Or(expanded.unset, err)
			faults := &c.Err
			if isSandboxKey(s.key) {
				faults = &c.Sandbox.Err
			}
			*faults = errors.Join(*faults, &Error{file, v.Line, fmt.Errorf("%s: %w", s.key, err)})
			// The sound entries of a list that tightens still protect.
			c.Deny, c.Toolsets.Disabled = next.Deny, next.Toolsets.Disabled
			c.Rules, c.Paths = next.Rules, next.Paths
		} else if layer.MayLoosen || s.tightens != nil && s.tightens(c, &next) {
			*c = next
			c.Origins = append(c.Origins, origin)
		} else {
			c.Untrusted = append(c.Untrusted, origin)
		}
	}
}
