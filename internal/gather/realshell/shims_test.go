package realshell_test

import (
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
)

func TestOnlyAVersionManagersOwnScriptsGoUnread(t *testing.T) {
	for script, want := range map[string]bool{
		"/home/a/.pyenv/shims/python3":                         true,
		"/opt/homebrew/Cellar/rbenv/1.3/libexec/rbenv-exec":    true,
		"/home/a/.pyenv/plugins/python-build/bin/python-build": true,
		"/home/a/.pyenv/versions/3.12/bin/some-tool":           false,
		"/home/a/.pyenv/shims/../../wipe.sh":                   false,
		"/home/a/app/.pyenv/shims/python3":                     false,
		".pyenv/shims/python3":                                 false,
	} {
		if realshell.IsVersionManagers(script, "/home/a/app") != want {
			t.Errorf("%s: want %v", script, want)
		}
	}
}
