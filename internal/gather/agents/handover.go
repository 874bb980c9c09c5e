package agents

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file gives an agent its hook for one run, by a flag or a variable. Its settings are left alone.

// Handed is what an agent is started with, so that it calls the hook.
type Handed struct {
	Env []string
	// Flags go right after the program's name.
	Flags []string
}

// RunFolder is where a run keeps the files that it hands over.
type RunFolder struct {
	// Path is the folder on this machine, and Inside is the same as the agent sees it.
	Path, Inside string
	// Program is hermes-sh, as the agent sees it.
	Program string
}

// handover writes what an agent needs in order to call the hook.
type handover func(Agent, RunFolder) (Handed, error)

// CanBeHanded reports whether a run can bring the agent's hook with it.
func (a Agent) CanBeHanded() bool { return a.handover != nil }

// HasOwnHook reports whether the agent's settings have it call the hook already. The arguments are those of the run.
func (a Agent) HasOwnHook(args []string) bool {
	if a.Installed(ForEveryone).Command != "" {
		return true
	}
	hook := a.Installed(ForUser)
	if hook.Command != "" && a.Name == codex {
		return slices.Contains(args, "--dangerously-bypass-hook-trust") || codexTrusts(a, hook)
	}
	return hook.Command != ""
}

// Hand returns nothing for an agent that cannot be handed its hook.
func (a Agent) Hand(folder RunFolder) (Handed, error) {
	if a.handover == nil {
		return Handed{}, nil
	}
	folder.Path = filepath.Join(folder.Path, "hooks", a.Name)
	folder.Inside = filepath.Join(folder.Inside, "hooks", a.Name)
	return a.handover(a, folder)
}

func (f RunFolder) write(name string, content []byte) error {
	file := filepath.Join(f.Path, name)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
}

// writeHooks writes some settings with the hook added.
func (f RunFolder) writeHooks(a Agent, name string, settings []byte) error {
	hooks, _ := a.format.(jsonHooks)
	if len(bytes.TrimSpace(settings)) == 0 {
		settings = []byte(hooks.blank)
	}
	read, err := readObject(settings)
	if err != nil {
		return err
	}
	edited, err := hooks.edit(a, name, read, f.Program)
	return errors.Join(err, f.write(name, edited.raw()))
}

const pluginManifest = `{"name": "hermes-sh", "version": "1.0.0", "description": "Has hermes-sh judge each tool call first"}` +
	"\n"

func (f RunFolder) writePlugin(a Agent, manifest string) error {
	return errors.Join(f.write(manifest, []byte(pluginManifest)), f.writeHooks(a, "hooks/hooks.json", nil))
}

func asClaudePlugin(a Agent, f RunFolder) (Handed, error) {
	const variable = "CLAUDE_CODE_PLUGIN_DIRS"
	folders := append(filepath.SplitList(os.Getenv(variable)), f.Inside)
	entry := variable + "=" + strings.Join(folders, string(filepath.ListSeparator))
	return Handed{Env: []string{entry}}, f.writePlugin(a, ".claude-plugin/plugin.json")
}

func asCopilotPlugin(a Agent, f RunFolder) (Handed, error) {
	return Handed{Flags: []string{"--plugin-dir", f.Inside}}, f.writePlugin(a, "plugin.json")
}

func asOpencodePlugin(_ Agent, f RunFolder) (Handed, error) {
	const variable = "OPENCODE_CONFIG_CONTENT"
	settings, err := readObject([]byte(os.Getenv(variable)))
	plugins, listErr := get[[]json.RawMessage](settings, "plugin")
	ours := url.URL{Scheme: "file", Path: f.Inside + "/hermes-sh.js"}
	list, marshalErr := json.Marshal(append(plugins, text(ours.String())))
	if err = errors.Join(err, listErr, marshalErr); err != nil {
		return Handed{}, fmt.Errorf("%s is not plain JSON: %w", variable, err)
	}
	entry := variable + "=" + string(settings.with("plugin", list).raw())
	return Handed{Env: []string{entry}}, f.write("hermes-sh.js", []byte(pluginFor(f.Program, "")))
}

// settingsFile is one more file of settings that an agent reads, where a variable says.
type settingsFile struct {
	variable string
	// usual, if not empty, is the name beside its managed settings that it reads without the variable.
	usual string
}

// hand gives the agent a copy of the file that it would have read, with the hook added.
func (s settingsFile) hand(a Agent, f RunFolder) (Handed, error) {
	original := os.Getenv(s.variable)
	if original == "" && s.usual != "" {
		original = filepath.Join(filepath.Dir(a.File(ForEveryone)), s.usual)
	}
	settings, err := contentOf(original)
	if err == nil {
		err = f.writeHooks(a, "more-settings.json", settings)
	}
	if err != nil {
		return Handed{}, fmt.Errorf("the hook cannot be added to a copy of %s: %w", original, err)
	}
	return Handed{Env: []string{s.variable + "=" + f.Inside + "/more-settings.json"}}, nil
}

// asCodexFlags has Codex trust this one hook for the run. Any other stays as the person has left it.
func asCodexFlags(a Agent, f RunFolder) (handed Handed, _ error) {
	command := a.command(f.Program)
	var trusted []string
	for _, event := range a.events() {
		key := codexTrustKeys[event]
		hooks := fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s}]}]`, event, text(command))
		handed.Flags = append(handed.Flags, "-c", hooks)
		hash := codexHash(key, command, "")
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash=%q}`, key, hash))
	}
	handed.Flags = append(handed.Flags, "-c", "hooks.state={"+strings.Join(trusted, ",")+"}")
	return handed, nil
}

// codexTrustKeys has the name under which Codex keeps its trust for each event.
var codexTrustKeys = map[string]string{
	"PreToolUse": "pre_tool_use", "PostToolUse": "post_tool_use", "UserPromptSubmit": "user_prompt_submit",
}

// codexHash is what Codex binds its trust in a hook to: a digest of the hook's settings, with their defaults.
func codexHash(eventKey, command, matcher string) string {
	hook := object{
		{"async", json.RawMessage("false")}, {"command", text(command)},
		{"timeout", json.RawMessage("600")}, {"type", text("command")},
	}
	group := object{{"event_name", text(eventKey)}, {"hooks", rawList([]object{hook})}}
	if matcher != "" {
		group = group.with("matcher", text(matcher))
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(group.raw()))
}

// codexTrusts reports whether the person has agreed to the hook that `init` installed.
func codexTrusts(a Agent, hook Hook) bool {
	settings, _ := contentOf(a.folder() + "/config.toml") // What cannot be read trusts nothing.
	return bytes.Contains(settings, []byte(codexHash(codexTrustKeys[a.toolEvent], hook.Command, everyTool)))
}
