package agents

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// settingsNames are the files and folders of an agent that name programs to run.
var settingsNames = []string{
	"settings.json", "hooks.json", "config.toml", "opencode.json", "opencode.jsonc", "hooks", "plugins", "extensions",
}

// State returns the folders that the agent must be able to write in order to keep
// its login and its history, and the settings in them that name programs to run.
// It makes the folders that are missing.
func (a Agent) State() (dirs, settings []string, err error) {
	dirs = a.stateDirs()
	for _, name := range settingsNames {
		settings = append(settings, filepath.Join(dirs[0], name))
	}
	for _, dir := range dirs {
		if made := os.MkdirAll(dir, 0o700); !errors.Is(made, fs.ErrExist) {
			err = errors.Join(err, made)
		}
	}
	return dirs, settings, err
}

// stateDirs has the folder of its settings first.
func (a Agent) stateDirs() []string {
	if a.toolEvent != "" {
		return []string{filepath.Dir(a.File())}
	}
	home := config.UserHome()
	return []string{
		filepath.Dir(filepath.Dir(a.File())),
		filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), home+"/.local/share"), a.Program),
		filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), home+"/.local/state"), a.Program),
	}
}

// authored is what a person may have written in an agent's folder, besides its settings.
var authored = wild.Set{"*.md", "skills", "agents", "agent", "commands", "command", "rules", "prompts", "memories"}

// agentsScratch is what they keep in /tmp while they run.
var agentsScratch = wild.Set{"claude-[0-9]*", "claude-*-cwd", "cc-socks", "cc-socks/*"}

// Records are the folders where the agents keep their history and their login.
type Records []string

// FindRecords returns them with their links resolved.
func FindRecords() (all Records) {
	home := project.Real(config.UserHome())
	for _, a := range All {
		for _, dir := range a.stateDirs() {
			all = append(all, project.Real(dir))
		}
	}
	return append(all, home+"/.claude.json", home+"/.local/share/claude", home+"/.local/state/claude")
}

// Hold reports whether a path is part of an agent's history or login.
func (all Records) Hold(path string) bool {
	if scratch, isTemp := strings.CutPrefix(path, "/tmp/"); isTemp && agentsScratch.Has(scratch) {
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
