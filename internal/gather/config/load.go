package config

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/smallfile"
)

// RCName is the name of a project's file.
const RCName = ".hermesrc"

const maxFileMiB = 1

// Loader reads the settings for a folder. It may be used concurrently.
type Loader struct {
	Home Home
	// PolicyDir is where the administrator's policy is looked for.
	PolicyDir string
	// Frozen makes each file count as it was when first read, so that what is
	// governed cannot change it.
	Frozen bool
	// Carried, if not nil, takes the place of config.yaml. No .hermesrc is then trusted.
	Carried *Carried

	files sync.Map
	// documents has the last [parsedFile] of each path.
	documents sync.Map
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

// FrozenFiles returns the files that count as they were first read, by their paths.
func (l *Loader) FrozenFiles() map[string][]byte {
	files := map[string][]byte{}
	for path, data := range l.files.Range {
		files[path.(string)] = data.([]byte)
	}
	return files
}

// Freeze makes the loader go on from what [Loader.FrozenFiles] returned in another process.
func (l *Loader) Freeze(files map[string][]byte) {
	l.Frozen = true
	for path, data := range files {
		l.files.Store(path, data)
	}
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

// LayerKind says whose a file of settings is.
type LayerKind string

// The kinds, in the order in which they apply.
const (
	PolicyLayer  LayerKind = "policy"
	UserLayer    LayerKind = "user"
	ProjectLayer LayerKind = "project"
)

// Layer is one file of settings. Later layers apply over earlier ones.
type Layer struct {
	Kind LayerKind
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
	// err is why a policy's file could not be read.
	err error
	// parsed, if not nil, spares the parsing of Data.
	parsed *parsedFile
}

// parsedFile is a file's content with its YAML. That is shared, and never changed.
type parsedFile struct {
	data     []byte
	document *yaml.Node
	err      error
}

func (l Layer) document() (*yaml.Node, error) {
	if l.parsed == nil {
		return document(l.Data)
	}
	return l.parsed.document, l.parsed.err
}

// parse does its work only if a file's content has changed since the last time.
func (l *Loader) parse(path string, data []byte) *parsedFile {
	if last, isKnown := l.documents.Load(path); isKnown && bytes.Equal(last.(*parsedFile).data, data) {
		return last.(*parsedFile)
	}
	parsed := &parsedFile{data: data}
	parsed.document, parsed.err = document(data)
	l.documents.Store(path, parsed)
	return parsed
}

// Load returns the settings of the policy, config.yaml and then the given .hermesrc files.
// The visited files, of other folders that a command enters, can only tighten.
func (l *Loader) Load(rcFiles, visited []string) Config {
	layers, err := l.layers(rcFiles, visited)
	for i, layer := range layers {
		layers[i].parsed = l.parse(layer.File, layer.Data)
	}
	c := Merge(layers...)
	c.Err = errors.Join(err, c.Err)
	return c
}

func (l *Loader) layers(rcFiles, visited []string) ([]Layer, error) {
	data, errs := l.read(l.Home.File())
	variable := l.variables()
	layers := []Layer{
		{Kind: UserLayer, File: l.Home.File(), Data: data, MayLoosen: true, read: l.read, variable: variable},
	}
	if l.Carried != nil {
		layers, errs = l.Carried.layers(), nil
		rcFiles, visited = nil, slices.Concat(rcFiles, visited)
	}
	layers = append(l.policyLayers(variable), layers...)
	if l.Frozen {
		_, _ = l.read(l.Home.trustFile()) // Read now, so that it is frozen too.
	}
	for i, file := range slices.Concat(rcFiles, visited) {
		data, err := l.read(file)
		errs = errors.Join(errs, err)
		if data != nil {
			layer := Layer{
				Kind:      ProjectLayer,
				File:      file,
				Data:      data,
				MayLoosen: i < len(rcFiles) && l.trusts(file, data),
				read:      l.read,
			}
			// A message could show the value of a variable to a file that is not trusted.
			if layer.MayLoosen {
				layer.variable = variable
			}
			layers = append(layers, layer)
		}
	}
	return layers, errs
}
