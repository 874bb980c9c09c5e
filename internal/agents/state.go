package agents

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/config"
)

// settingsNames are the files and folders of an agent that name programs to run.
var settingsNames = []string{
	"settings.json", "hooks.json", "config.toml", "opencode.json", "opencode.jsonc", "hooks", "plugins", "extensions",
}

// State returns the folders that the agent must be able to write in order to keep
// its login and its history, and the settings in them that name programs to run.
// It makes the folders that are missing.
func (a Agent) State() (dirs, settings []string, err error) {
	home := config.UserHome()
	dirs = []string{filepath.Dir(a.File())}
	if a.toolEvent == "" {
		dirs = []string{
			filepath.Dir(dirs[0]),
			filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), home+"/.local/share"), a.Program),
			filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), home+"/.local/state"), a.Program),
		}
	}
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
