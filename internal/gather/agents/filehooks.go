package agents

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// This file has the formats in which the hook is a whole file.

// pluginFile is a plugin for opencode.
type pluginFile struct{}

//go:embed plugin.js
var plugin string

func (pluginFile) install(a Agent, file, program string) error {
	return writeOwn(a, file, program, pluginFor(program, shellLink()))
}

// pluginFor returns the plugin's code. With an empty shell, it leaves the agent's choice of one alone.
func pluginFor(program, shell string) string {
	return strings.NewReplacer(
		`program = "hermes-sh"`, "program = "+string(text(program)),
		`shell = ""`, "shell = "+string(text(shell)),
		`waiver = ""`, "waiver = "+string(text(Waiver)),
		`goneMessage = ""`, "goneMessage = "+string(text(goneMessage)),
	).Replace(plugin)
}

func (pluginFile) find(a Agent, file string) Hook {
	data, _ := contentOf(file) // What cannot be read holds no hook.
	_, rest, _ := strings.Cut(string(data), "program = ")
	var program string
	if json.NewDecoder(strings.NewReader(rest)).Decode(&program) != nil {
		return Hook{}
	}
	return Hook{Command: a.command(program), IsOutdated: !strings.Contains(rest, "tool.execute.after")}
}

// scriptFile is a script for Cline, which heeds only stdout.
type scriptFile struct{}

const script = `#!/bin/sh
# Written by "hermes-sh init %s": has hermes-sh judge each tool call first.
failure=%s
reply=$(%s) || printf '%%s\n' "${reply:-$failure}"
`

func (scriptFile) install(a Agent, file, program string) error {
	failure := replyToCline(Call{},
		"hermes-sh: blocked: the hook failed. If its program is gone, install it again, or run: mkdir -p ~/"+Waiver)
	content := fmt.Sprintf(script, a.Name, display.Words([]string{string(failure.raw())}), a.command(program))
	for _, script := range []string{file, promptScriptBeside(file)} {
		if err := writeOwn(a, script, program, content); err != nil {
			return err
		}
		if program == "" {
			continue
		}
		if err := os.Chmod(script, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// clinePromptScript is the name under which Cline runs a script for each prompt.
const clinePromptScript = "UserPromptSubmit.sh"

func promptScriptBeside(file string) string {
	return filepath.Join(filepath.Dir(file), clinePromptScript)
}

func (scriptFile) find(a Agent, file string) Hook {
	if data, _ := contentOf(file); !a.isOurs(string(data)) {
		return Hook{}
	}
	forPrompts, _ := contentOf(promptScriptBeside(file)) // What cannot be read is not run either.
	return Hook{Command: display.Words([]string{"sh", file}), IsOutdated: !a.isOurs(string(forPrompts))}
}
