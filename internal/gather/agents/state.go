package agents

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// settingsNames are the files and folders of an agent that name programs to run.
var settingsNames = []string{
	"settings.json", "hooks.json", "config.toml", "opencode.json",
	"opencode.jsonc", "crush.json", "hooks", "plugins", "extensions",
}

// xdgFolder is a variable, and the folder under the home folder that it stands for when it is not set.
type xdgFolder struct{ variable, usual string }

const configHome = "XDG_CONFIG_HOME"

var (
	dataHome  = xdgFolder{"XDG_DATA_HOME", ".local/share"}
	stateHome = xdgFolder{"XDG_STATE_HOME", ".local/state"}
)

func (x xdgFolder) path() string {
	return cmp.Or(os.Getenv(x.variable), filepath.Join(config.UserHome(), x.usual))
}

// State returns the folders that the agent must be able to write in order to keep
// its login and its history, and the settings in them that name programs to run.
// It makes the folders that are missing.
func (a Agent) State() (dirs, settings []string, err error) {
	if a.Name == HermesAgent {
		return nil, nil, errors.New("a sandbox hides $HERMES_HOME, which Hermes Agent needs; add --commands-only")
	}
	dirs = a.dataDirs()
	// A plugin's folder is ours, and holds nothing of the agent's.
	if hooks, _ := a.format.(jsonHooks); hooks.manifest == "" {
		dirs = append(dirs, a.folder())
	}
	for _, name := range settingsNames {
		settings = append(settings, filepath.Join(a.folder(), name))
	}
	for _, dir := range dirs {
		if mkdirErr := os.MkdirAll(dir, 0o700); !errors.Is(mkdirErr, fs.ErrExist) {
			err = errors.Join(err, mkdirErr)
		}
	}
	return dirs, settings, err
}

func (a Agent) dataDirs() (dirs []string) {
	for _, parent := range a.data {
		dirs = append(dirs, filepath.Join(parent.path(), a.Program))
	}
	return dirs
}

// authored is what a person may have written in an agent's folder, besides its settings.
var authored = wild.Set{"*.md", "skills", "agents", "agent", "commands", "command", "rules", "prompts", "memories"}

// agentsScratch is what they keep in a temporary folder while they run.
var agentsScratch = wild.Set{"claude-[0-9]*", "claude-host-[0-9]*", "claude-*-cwd", "cc-socks", "cc-socks/*"}

var tempFolders = sync.OnceValue(func() []string {
	return []string{"/tmp", project.Real(os.TempDir()), project.Real(cmp.Or(os.Getenv("CLAUDE_CODE_TMPDIR"), "/tmp"))}
})

// IsScratch reports a path that an agent keeps for itself in a temporary folder.
func IsScratch(path string) bool {
	return slices.ContainsFunc(tempFolders(), func(dir string) bool {
		inside, isBeneath := strings.CutPrefix(path, dir+"/")
		return isBeneath && agentsScratch.Has(inside)
	})
}

// Records are the folders where the agents keep their history and their login.
type Records []string

// FindRecords returns them with their links resolved.
func FindRecords() (all Records) {
	home := project.Real(config.UserHome())
	for _, a := range All {
		own := project.Real(a.folder())
		if a.history == nil {
			all = append(all, own)
		}
		for _, name := range a.history {
			all = append(all, own+"/"+name)
		}
		for _, dir := range a.dataDirs() {
			all = append(all, project.Real(dir))
		}
	}
	return append(all, home+"/.claude.json", home+"/.local/share/claude", home+"/.local/state/claude")
}

// Hold reports whether a path is part of an agent's history or login.
func (all Records) Hold(path string) bool {
	if IsScratch(path) {
		return true
	}
	for _, dir := range all {
		rest, found := strings.CutPrefix(path, dir)
		if !found {
			continue
		}
		inside, isBeneath := strings.CutPrefix(rest, "/")
		if !isBeneath {
			// A JSON file has a temporary file and a backup beside it.
			if rest == "" || rest[0] == '.' && strings.HasSuffix(dir, ".json") {
				return true
			}
			continue
		}
		top, _, _ := strings.Cut(inside, "/")
		isSettings := slices.Contains(settingsNames, top) && top != "plugins"
		return !isSettings && !authored.Has(top) && !wild.Match("projects/*/memory/*", inside)
	}
	return false
}

// Folders are those that the agents keep for themselves.
type Folders []string

// FindFolders returns them with their links resolved.
func FindFolders() (all Folders) {
	for _, a := range All {
		for _, dir := range append(a.dataDirs(), a.folder()) {
			all = append(all, project.Real(dir))
		}
	}
	return all
}

// Hold reports whether a path lies in one of them.
func (all Folders) Hold(path string) bool {
	return slices.ContainsFunc(all, func(dir string) bool { return paths.Within(path, dir) })
}

// HoldState reports whether a path lies in one of them,
// and is neither a setting nor something that a person may have written.
func (all Folders) HoldState(path string) bool {
	return slices.ContainsFunc(all, func(dir string) bool {
		inside, isBeneath := strings.CutPrefix(path, dir+"/")
		top, _, _ := strings.Cut(inside, "/")
		isAuthored := authored.Has(top) && !strings.HasPrefix(inside, "skills/.") ||
			wild.Match("projects/*/memory/*", inside)
		return isBeneath && !isAuthored && !slices.Contains(settingsNames, top)
	})
}
