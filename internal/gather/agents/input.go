package agents

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
)

// This file turns a tool's input into the shell text that has the same effect. A model writes
// the input, so where it has several keys for one thing, all of them are judged.

// input is a tool's.
type input struct{ object }

// inputOf takes an object, or text that holds one. Anything else counts as the key "input".
func inputOf(raw json.RawMessage) (in input) {
	var quoted string
	if json.Unmarshal(raw, &in.object) == nil ||
		json.Unmarshal(raw, &quoted) == nil && json.Unmarshal([]byte(quoted), &in.object) == nil {
		return in
	}
	return input{object{{"input", raw}}}
}

func (in input) shellText(tool string) (string, error) {
	if code := in.first("code"); tool == "execute_code" {
		return display.Words([]string{"python3", "-c", code}), nil
	}
	commands, err := in.commands()
	switch {
	case err != nil:
		return "", errors.New("cannot be read: a command must be text")
	case len(commands) == 1:
		return commands[0], nil
	// A monitor may watch a socket instead.
	case len(commands) == 0 && !strings.EqualFold(tool, "monitor"):
		return "", errors.New("has no command")
	}
	// Each has a shell of its own, so that no quote in one can hide the next.
	for i, command := range commands {
		commands[i] = display.Words([]string{"bash", "-c", command})
	}
	return strings.Join(commands, "\n"), nil
}

// commands takes text, a program with its args, or a list of those.
func (in input) commands() (all []string, err error) {
	for _, m := range in.object {
		if !slices.Contains([]string{"command", "commands", "cmd", "input"}, m.key) || string(m.value) == "null" {
			continue
		}
		items := []json.RawMessage{m.value}
		if m.value[0] == '[' {
			err = errors.Join(err, json.Unmarshal(m.value, &items))
		}
		for _, item := range items {
			var command string
			var nested input
			if json.Unmarshal(item, &command) == nil {
				all = append(all, command)
			} else if err = errors.Join(err, json.Unmarshal(item, &nested.object)); err == nil {
				var more []string
				more, err = nested.commands()
				all = append(all, more...)
			}
		}
	}
	if args, _ := get[[]string](in.object, "args"); len(args) > 0 && len(all) == 1 {
		all = append(all, display.Words(append([]string{all[0]}, args...)))
	}
	return all, err
}

var fileKeys = []string{"file_path", "filePath", "absolute_path", "notebook_path", "path"}

func fileCommand(program, file string) string { return display.Words([]string{program, "--", file}) }

func (in input) fileCommands(tool string) string {
	var lines []string
	for _, file := range in.texts(fileKeys...) {
		lines = append(lines, fileCommand(cmp.Or(map[string]string{"Delete": "rm"}[tool], "tee"), file))
	}
	for _, patch := range in.texts("patchText", "patch", "input", "command") {
		lines = append(lines, patchCommands(patch)...)
	}
	return strings.Join(lines, "\n")
}

// patchCommands reads headers such as "*** Delete File: a". Each agent forgives other spacing.
func patchCommands(patch string) (lines []string) {
	isSpace := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }
	for line := range strings.Lines(patch) {
		header, rest, _ := strings.Cut(strings.TrimRightFunc(line, isSpace), ":")
		// Codex keeps all but one space as a part of the name.
		readings := slices.Compact([]string{strings.TrimLeftFunc(rest, isSpace), strings.TrimPrefix(rest, " ")})
		for _, file := range readings {
			switch strings.ToLower(strings.Join(strings.FieldsFunc(header, isSpace), "")) {
			case "***deletefile":
				lines = append(lines, fileCommand("rm", file))
			case "***addfile", "***updatefile", "***moveto":
				lines = append(lines, fileCommand("tee", file))
			case "***movefile":
				from, to, _ := strings.Cut(file, "->")
				lines = append(lines, fileCommand("rm", strings.TrimSpace(from)),
					fileCommand("tee", strings.TrimSpace(to)))
			}
		}
	}
	return lines
}

// isViewBy reports a call that only reads, to one of the editors that can also do that.
// Any other tool may ignore such a key, and write.
func (in input) isViewBy(tool string) bool {
	return (tool == "text_editor" || tool == "str_replace_editor") && in.first("command") == "view"
}

// readCommands returns the text that reads what a tool would, or "".
func (in input) readCommands(tool toolset.Tool) string {
	if !tool.Reads() && !in.isViewBy(tool.Name) {
		return ""
	}
	files := in.texts(fileKeys...)
	for _, key := range []string{"paths", "include", "files"} {
		items, _ := get[[]json.RawMessage](in.object, key) // For a search, include is one glob instead.
		for _, item := range items {
			files = append(files, inputOf(item).texts("input", "path")...)
		}
	}
	for i, file := range files {
		files[i] = fileCommand("cat", file)
	}
	return strings.Join(files, "\n")
}

// DescribeEdits returns the text of a call to a file tool as people say it.
func DescribeEdits(text string) (edits string, isEdit bool) {
	edits = strings.NewReplacer("\ntee -- ", "\nedit ", "\nrm -- ", "\ndelete ", "\ncat -- ", "\nread ").Replace(
		"\n" + text)[1:]
	return edits, edits != text
}
