package agents

import (
	"os"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// This file points an agent's own setting for its shell at hermes-sh.

// shellLink returns the link that stands in for the user's shell. Agents go by its name.
func shellLink() string {
	name := "bash"
	if filepath.Base(os.Getenv("SHELL")) == "zsh" {
		name = "zsh"
	}
	return config.FindHome().Own("bin/" + name)
}

func isShellLink(path string) bool { return filepath.Dir(path) == config.FindHome().Own("bin") }

// withShell returns the settings with our shell, or without it. A shell that the user has chosen stays.
func (a Agent) withShell(settings object, isWanted bool) (object, error) {
	env, err := get[object](settings, "env")
	chosen := env.first(a.shellVar)
	if err != nil || chosen != "" && !isShellLink(chosen) || chosen == "" && !isWanted {
		return settings, err
	}
	env = env.with(a.shellVar, object{}.raw())
	if isWanted {
		env = env.with(a.shellVar, text(shellLink()))
	}
	return settings.with("env", env.raw()), nil
}

// HasOurShell reports whether the user's settings have the agent send its commands to hermes-sh as its shell.
func (a Agent) HasOurShell() bool {
	if _, isPlugin := a.format.(pluginFile); isPlugin {
		return a.Installed(ForUser).Command != ""
	}
	data, _ := contentOf(a.File(ForUser)) // What cannot be read sets nothing.
	settings, _ := readObject(data)
	env, _ := get[object](settings, "env")
	return a.shellVar != "" && isShellLink(env.first(a.shellVar))
}

// RunsOurShell reports whether the agent that has started this process sends its commands to hermes-sh as its shell.
func (a Agent) RunsOurShell() bool { return a.shellVar != "" && isShellLink(os.Getenv(a.shellVar)) }
