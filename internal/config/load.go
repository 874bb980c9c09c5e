package config

import (
	"errors"
	"fmt"
	"io/fs"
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

	files sync.Map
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
	// A .hermesrc that appears later is not trusted, so it can only tighten.
	if l.Frozen && err == nil && (data != nil || filepath.Base(path) != RCName) {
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

// Load returns the settings of config.yaml and then the given .hermesrc files.
// The visited files, of other folders that a command enters, can only tighten.
func (l *Loader) Load(rcFiles, visited []string) Config {
	c := defaults()
	data, err := l.read(l.Home.File())
	c.Err = err
	c.apply(l.Home.File(), data, true)
	if l.Frozen {
		_, _ = l.read(l.Home.trustFile()) // Read now, so that it is frozen too.
	}
	for i, file := range slices.Concat(rcFiles, visited) {
		data, err := l.read(file)
		if c.Err = errors.Join(c.Err, err); data != nil {
			c.apply(file, data, i < len(rcFiles) && l.trusts(file, data))
		}
	}
	return c
}

func (c *Config) apply(file string, data []byte, trusted bool) {
	if len(data) == 0 {
		return
	}
	r := readValues(file, data)
	c.Err, c.Sandbox.Err = errors.Join(c.Err, errors.Join(r.errs...)), errors.Join(c.Sandbox.Err, r.sandboxErr)
	for _, s := range settings {
		v, ok := r.values[s.key]
		if !ok {
			continue
		}
		v.shared = v.shared && !strings.HasSuffix(file, RCName)
		next, origin := *c, Origin{s.key, file, v.Line}
		if err := s.apply(&next, v); err != nil {
			faults := &c.Err
			if isSandboxKey(s.key) {
				faults = &c.Sandbox.Err
			}
			*faults = errors.Join(*faults, &Error{file, v.Line, fmt.Errorf("%s: %w", s.key, err)})
			// The sound entries of a deny list still protect.
			c.Deny, c.Toolsets.Disabled = next.Deny, next.Toolsets.Disabled
		} else if trusted || s.tightens != nil && s.tightens(c, &next) {
			*c = next
			c.Origins = append(c.Origins, origin)
		} else {
			c.Untrusted = append(c.Untrusted, origin)
		}
	}
}
