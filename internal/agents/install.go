package agents

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/durable"
)

//go:embed plugin.js
var plugin string

// File returns where the agent's hook is configured.
func (a Agent) File() string {
	return filepath.Join(cmp.Or(os.Getenv(a.dirVar), filepath.Join(config.UserHome(), a.dir)), a.file)
}

// object is a JSON object whose keys keep their order and whose values are
// not interpreted.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func (o *object) UnmarshalJSON(data []byte) error {
	d := json.NewDecoder(bytes.NewReader(data))
	if open, err := d.Token(); err != nil || open != json.Delim('{') {
		return errors.New("expected a JSON object")
	}
	for d.More() {
		key, err := d.Token()
		m := member{key: fmt.Sprint(key)}
		if err = errors.Join(err, d.Decode(&m.value)); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	return nil
}

func text(s string) json.RawMessage {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(s) // A string always encodes.
	return bytes.TrimSpace(b.Bytes())
}

func (o object) raw() json.RawMessage {
	var parts []string
	for _, m := range o {
		parts = append(parts, string(text(m.key))+":"+string(m.value))
	}
	return json.RawMessage("{" + strings.Join(parts, ",") + "}")
}

func rawList(list []object) json.RawMessage {
	var parts []string
	for _, o := range list {
		parts = append(parts, string(o.raw()))
	}
	return json.RawMessage("[" + strings.Join(parts, ",") + "]")
}

func get[T any](o object, key string) (value T, err error) {
	if i := slices.IndexFunc(o, func(m member) bool { return m.key == key }); i >= 0 {
		err = json.Unmarshal(o[i].value, &value)
	}
	return value, err
}

// with sets a key, or removes it when its value is an empty list or object.
func (o object) with(key string, value json.RawMessage) object {
	i := slices.IndexFunc(o, func(m member) bool { return m.key == key })
	if i < 0 {
		i = len(o)
		o = append(o, member{key: key})
	}
	o[i].value = value
	if string(value) == "[]" || string(value) == "{}" {
		return slices.Delete(o, i, i+1)
	}
	return o
}

// command is what the agent runs. Should the program have gone or crashed, the
// status must still be the one that blocks.
func (a Agent) command(program string) string {
	return display.Words([]string{program, "hook", a.Name}) + " || exit 2"
}

// IsHook reports whether a line of shell is exactly what an agent runs for a hook
// of a program that ours accepts.
func IsHook(line string, ours func(program string) bool) bool {
	quoted, _, _ := strings.Cut(line, " hook ")
	program := strings.Trim(quoted, "'")
	return slices.ContainsFunc(All, func(a Agent) bool { return a.command(program) == line }) && ours(program)
}

func (a Agent) isOurs(hook object) bool {
	command, _ := get[string](hook, "command")
	return strings.Contains(command, " hook "+a.Name) && strings.Contains(command, "hermes")
}

// edit returns the settings without our hooks, and then with new ones for
// program unless that is empty.
func (a Agent) edit(data []byte, program string) ([]byte, error) {
	var settings object
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) > 0 {
		if err := json.Unmarshal(data, &settings); err != nil {
			return nil, err
		}
	}
	events, err := get[object](settings, "hooks")
	for _, event := range strings.Fields(a.toolEvent + " " + a.turnEvent) {
		groups, groupsErr := get[[]object](events, event)
		var kept []object
		for _, group := range groups {
			hooks, hooksErr := get[[]object](group, "hooks")
			err = errors.Join(err, hooksErr)
			if !slices.ContainsFunc(hooks, a.isOurs) {
				kept = append(kept, group)
			} else if hooks = slices.DeleteFunc(hooks, a.isOurs); len(hooks) > 0 {
				kept = append(kept, group.with("hooks", rawList(hooks)))
			}
		}
		if program != "" {
			kept = append(kept, a.group(event, program))
		}
		events = events.with(event, rawList(kept))
		err = errors.Join(err, groupsErr)
	}
	var out bytes.Buffer
	err = errors.Join(err, json.Indent(&out, settings.with("hooks", events.raw()).raw(), "", "  "))
	return append(out.Bytes(), '\n'), err
}

const everyTool = ".*"

func (a Agent) group(event, program string) object {
	var group object
	if event == a.toolEvent {
		group = object{{"matcher", text(everyTool)}}
	}
	hook := object{
		{"type", text("command")}, {"command", text(a.command(program))}, {"timeout", json.RawMessage(fmt.Sprint(a.timeout))},
	}
	return group.with("hooks", rawList([]object{hook}))
}

// Install makes the agent call program before each tool, or with an empty
// program removes the hook. All other settings stay.
func (a Agent) Install(program string) error {
	data, err := os.ReadFile(a.File())
	if errors.Is(err, fs.ErrNotExist) && program == "" {
		return nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case a.toolEvent != "":
		if data, err = a.edit(data, program); err != nil {
			return fmt.Errorf("%s was left as it is, since it is not plain JSON of the expected shape (comments are not): %w",
				a.File(), err)
		}
	case program == "":
		return os.Remove(a.File())
	default:
		data = []byte(strings.Replace(plugin, `program = "hermes-sh"`, "program = "+string(text(program)), 1))
	}
	return durable.Replace(a.File(), data)
}

// Installed returns the shell command that the agent runs before a shell tool,
// or "" when it has no hook of ours or has hooks turned off. With all, it runs it
// before every other tool too.
func (a Agent) Installed() (command string, all bool) {
	data, _ := os.ReadFile(a.File())
	if a.toolEvent == "" {
		var program string
		_, rest, _ := strings.Cut(string(data), "program = ")
		if json.NewDecoder(strings.NewReader(rest)).Decode(&program) != nil {
			return "", false
		}
		return a.command(program), true
	}
	var settings object
	_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings) // What cannot be read holds no hook.
	if off, _ := get[bool](settings, "disableAllHooks"); off {
		return "", false
	}
	events, _ := get[object](settings, "hooks")
	groups, _ := get[[]object](events, a.toolEvent)
	for _, group := range groups {
		hooks, _ := get[[]object](group, "hooks")
		if i := slices.IndexFunc(hooks, a.isOurs); i >= 0 {
			command, _ := get[string](hooks[i], "command")
			matcher, _ := get[string](group, "matcher")
			return command, matcher == everyTool || matcher == "*" || matcher == ""
		}
	}
	return "", false
}

// Payload returns what the agent would send before running a shell command.
func (a Agent) Payload(command, dir string) string {
	return string(object{
		{"cwd", text(dir)}, {"tool_name", text(a.shellTools[0])}, {"tool_input", object{{"command", text(command)}}.raw()},
	}.raw())
}
