package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// jsonHooks is a JSON file whose key "hooks" has a list for each event.
type jsonHooks struct {
	// isGrouped says that a list holds groups, each with a matcher and hooks of its own.
	isGrouped bool
	// timeout is ten minutes, in the agent's unit.
	timeout     int
	failsClosed bool
	// blank is what a new file starts with.
	blank string
	// eventsFile, if it exists, is read in the usual file's place. It has the events at its top.
	eventsFile string
	// manifest, if not empty, is the file that makes the agent's folder a plugin. That folder is then all ours.
	manifest string
}

const everyTool = ".*"

func (f jsonHooks) hasEventsAtTop(file string, settings object) bool {
	return filepath.Base(file) == f.eventsFile && settings.value("hooks") == nil
}

func (f jsonHooks) eventsIn(file string, settings object) (object, error) {
	if f.hasEventsAtTop(file, settings) {
		return settings, nil
	}
	return get[object](settings, "hooks")
}

func (f jsonHooks) install(a Agent, file, program string) error {
	if f.manifest != "" && program == "" {
		return os.RemoveAll(a.folder())
	} else if f.manifest != "" {
		if err := durable.Replace(filepath.Join(a.folder(), f.manifest), []byte(pluginManifest)); err != nil {
			return err
		}
	}
	data, err := contentOf(file)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte(f.blank)
	}
	settings, err := readObject(data)
	if err == nil {
		settings, err = f.edit(a, file, settings, program)
	}
	if err == nil && a.shellVar != "" && file == a.File(ForUser) {
		settings, err = a.withShell(settings, program != "")
	}
	var out bytes.Buffer
	if err = errors.Join(err, json.Indent(&out, settings.raw(), "", "  ")); err != nil {
		return fmt.Errorf("%s was left as it is, "+
			"since it is not plain JSON of the expected shape (comments are not): %w", file, err)
	}
	if program == "" && filepath.Base(file) == "hermes-sh.json" && settings.value("hooks") == nil {
		return os.Remove(file)
	}
	return durable.Replace(file, append(out.Bytes(), '\n'))
}

// edit returns the settings without our hooks, and then with new ones unless the program is empty.
func (f jsonHooks) edit(a Agent, file string, settings object, program string) (object, error) {
	events, errs := f.eventsIn(file, settings)
	for _, event := range a.events() {
		entries, err := get[[]object](events, event)
		entries, groupErr := withoutOurs(a, entries)
		if program != "" {
			entries = append(entries, f.entry(a, event, program))
		}
		events = events.with(event, rawList(entries))
		errs = errors.Join(errs, err, groupErr)
	}
	if f.hasEventsAtTop(file, settings) {
		return events, errs
	}
	return settings.with("hooks", events.raw()), errs
}

// withoutOurs takes hooks or groups. A group that had only ours goes too.
func withoutOurs(a Agent, entries []object) (kept []object, errs error) {
	isOurs := func(hook object) bool { return a.isOurs(hook.first("command")) }
	for _, entry := range slices.DeleteFunc(entries, isOurs) {
		hooks, err := get[[]object](entry, "hooks")
		errs = errors.Join(errs, err)
		if !slices.ContainsFunc(hooks, isOurs) {
			kept = append(kept, entry)
		} else if hooks = slices.DeleteFunc(hooks, isOurs); len(hooks) > 0 {
			kept = append(kept, entry.with("hooks", rawList(hooks)))
		}
	}
	return kept, errs
}

func (f jsonHooks) entry(a Agent, event, program string) object {
	hook := object{{"command", text(a.command(program))}, {"timeout", json.RawMessage(fmt.Sprint(f.timeout))}}
	if f.failsClosed {
		hook = hook.with("failClosed", jsonTrue)
	}
	if !f.isGrouped {
		return hook
	}
	var group object
	if event != a.turnEvent && event != a.endEvent {
		group = object{{"matcher", text(everyTool)}}
	}
	return group.with("hooks", rawList([]object{append(object{{"type", text("command")}}, hook...)}))
}

func (f jsonHooks) find(a Agent, file string) Hook {
	hook := f.findFor(a, file, a.toolEvent)
	isMissing := func(event string) bool {
		other := f.findFor(a, file, event)
		return other.Command == "" || other.IsPartial
	}
	hook.IsOutdated = hook.Command != "" && slices.ContainsFunc(a.events(), isMissing)
	return hook
}

// findFor takes what cannot be read to hold no hook.
func (f jsonHooks) findFor(a Agent, file, event string) Hook {
	data, _ := contentOf(file)
	settings, _ := readObject(data)
	events, _ := f.eventsIn(file, settings)
	entries, _ := get[[]object](events, event)
	for _, entry := range entries {
		hooks, _ := get[[]object](entry, "hooks")
		for _, hook := range append(hooks, entry) {
			if command := hook.first("command"); a.isOurs(command) {
				return Hook{Command: command, IsPartial: isPartial(entry.first("matcher"))}
			}
		}
	}
	return Hook{}
}

func isPartial(matcher string) bool { return matcher != everyTool && matcher != "*" && matcher != "" }
