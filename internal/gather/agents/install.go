package agents

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// Scope says whom a hook is installed for.
type Scope bool

// The scopes.
const (
	ForUser     Scope = false
	ForEveryone Scope = true
)

// format is a way in which agents keep their hooks.
type format interface {
	// install makes a file call the program, or with an empty one no longer.
	install(a Agent, file, program string) error
	find(a Agent, file string) Hook
}

// Hook is one of ours. It is the zero value if there is none.
type Hook struct {
	// Command is a line of sh that does what the agent does before a shell tool.
	Command string
	// IsPartial says that the agent does not run it before every other tool.
	IsPartial bool
	// IsOutdated says that it lacks an event that `init` would add, such as that of a prompt.
	IsOutdated bool
}

// folder returns the agent's own.
func (a Agent) folder() string {
	parent := cmp.Or(os.Getenv(a.homeVar), config.UserHome())
	if a.homeVar == configHome {
		parent = xdgFolder{configHome, ".config"}.path()
	}
	return cmp.Or(os.Getenv(a.dirVar), filepath.Join(parent, a.dir))
}

// File returns where the agent's hook is configured. It is empty if the agent has no managed settings.
func (a Agent) File(scope Scope) string {
	switch hooks, _ := a.format.(jsonHooks); {
	case scope == ForEveryone && runtime.GOOS == "darwin":
		return a.managed.darwin
	case scope == ForEveryone:
		return a.managed.linux
	case hooks.eventsFile != "":
		if _, err := os.Stat(filepath.Join(a.folder(), hooks.eventsFile)); err == nil {
			return filepath.Join(a.folder(), hooks.eventsFile)
		}
	}
	return filepath.Join(a.folder(), a.file)
}

// Install makes the agent call program before each tool, or with an empty
// program removes the hook. All other settings stay.
func (a Agent) Install(scope Scope, program string) error {
	file := a.File(scope)
	if file == "" {
		return fmt.Errorf("%s has no managed settings; each user must run `hermes-sh init %[1]s`", a.Name)
	}
	_, err := os.Stat(file)
	isNew := errors.Is(err, fs.ErrNotExist)
	if program == "" && !a.Mentioned(scope) {
		return nil
	}
	if err := a.format.install(a, file, program); err != nil || scope == ForUser || !isNew {
		return err
	}
	// Every user's agent must be able to read it.
	for path, mode := file, fs.FileMode(0o644); filepath.Dir(path) != "/"; path, mode = filepath.Dir(path), 0o755 {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o004 != 0 {
			return err
		} else if err := os.Chmod(path, mode); err != nil {
			return err
		}
	}
	return nil
}

// Installed returns the hook that is in the agent's settings, even if it is turned off.
func (a Agent) Installed(scope Scope) Hook {
	if a.File(scope) == "" {
		return Hook{}
	}
	return a.format.find(a, a.File(scope))
}

// Mentioned reports whether the agent's settings have a hook of ours, even in a form that cannot be read.
func (a Agent) Mentioned(scope Scope) bool {
	data, _ := contentOf(a.File(scope)) // What cannot be read cannot be changed either.
	return a.isOurs(string(data)) || a.Installed(scope).Command != ""
}

// contentOf returns nil for a file that does not exist.
func contentOf(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// writeOwn writes or removes a file that is all ours. It leaves one that is someone else's.
func writeOwn(a Agent, file, program, content string) error {
	if data, err := contentOf(file); err != nil {
		return err
	} else if len(data) > 0 && a.format.find(a, file).Command == "" {
		if program == "" {
			return nil
		}
		return fmt.Errorf("%s was left as it is, since it is not hermes-sh's; give it another name first", file)
	}
	if program == "" {
		return os.RemoveAll(file)
	}
	return durable.Replace(file, []byte(content))
}
