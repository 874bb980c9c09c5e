package plan_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

// world is a disk, a store and a history, all in memory.
type world struct {
	files   map[string]*file
	history history.History
	// saved has content by its sum, which is that content itself.
	saved map[string]bool
	// clock is the time of the last thing that happened, and commands counts them.
	clock, commands int64
	// writers has the paths that some process has open, and those of the folders in which a server runs.
	writers  map[string]bool
	checkout string
	// undone is the command that stands taken back, if any.
	undone string
	past   plan.Scan
}

type file struct {
	files.State
	content string
}

// step is something that happens to a world.
type step func(*world)

func newWorld(steps ...step) *world {
	w := &world{files: map[string]*file{}, saved: map[string]bool{}, writers: map[string]bool{}}
	for _, happen := range steps {
		happen(w)
	}
	return w
}

func (w *world) tick() int64 {
	w.clock += int64(time.Minute)
	return w.clock
}

func (w *world) make(path string, kind disk.Kind) *file {
	if dir := filepath.Dir(path); dir != "/" && w.files[dir] == nil {
		w.make(dir, disk.Folder)
	}
	now := w.tick()
	info := disk.Info{Kind: kind, Mode: 0o755, Names: 1, Modified: now, Changed: now}
	info.Identity = disk.Identity{Inode: uint64(now), Born: now}
	w.files[path] = &file{State: files.State{Info: info}}
	return w.files[path]
}

func writes(path, content string) step {
	return func(w *world) {
		f := w.files[path]
		if f == nil {
			f = w.make(path, disk.File)
		}
		f.content, f.Size, f.Used = content, int64(len(content)), int64(len(content))
		f.Modified = w.tick()
		f.Changed = f.Modified
	}
}

// twins makes a file with the time of another.
func twins(of, path, content string) step {
	return func(w *world) {
		writes(path, content)(w)
		w.files[path].Modified = w.files[of].Modified
	}
}

func links(path string) step { return func(w *world) { w.make(path, disk.Link).Target = "/elsewhere" } }

func removes(path string) step {
	return func(w *world) {
		maps.DeleteFunc(w.files, func(p string, _ *file) bool { return paths.Within(p, path) })
	}
}

func moves(from, to string) step {
	return func(w *world) {
		w.files[to] = w.files[from]
		delete(w.files, from)
	}
}

func hardLinks(from, to string) step {
	return func(w *world) {
		w.files[to] = w.files[from]
		w.files[to].Names++
	}
}

func isBusy(path string) step { return func(w *world) { w.writers[path] = true } }

func checksOut(branch string) step { return func(w *world) { w.checkout = branch } }

func wasUndone(command string) step { return func(w *world) { w.undone = command } }

func storeLoses(content string) step { return func(w *world) { delete(w.saved, content) } }

func (w *world) copyOfFiles() map[string]file {
	all := map[string]file{}
	for path, f := range w.files {
		all[path] = *f
	}
	return all
}

// agent records some steps as one command. As the gate does, it keeps no copy of a file that is only moved.
func agent(steps ...step) step {
	return func(w *world) {
		w.commands++
		before, began := w.copyOfFiles(), w.tick()
		for _, happen := range steps {
			happen(w)
		}
		after := w.copyOfFiles()
		either := maps.Clone(before)
		maps.Copy(either, after)
		for _, path := range slices.Sorted(maps.Keys(either)) {
			was, is := before[path], after[path]
			if was.Info == is.Info {
				continue
			}
			entry := history.Entry{Op: history.OpBefore, Command: fmt.Sprint("c", w.commands), Path: files.Path(path)}
			entry.State, entry.Time = was.State, began
			if was.IsFile() && (was.Names > 1 || !w.has(was)) {
				entry.Sum = w.save(was.content)
			}
			w.history.Add(&entry)
			w.history.Add(&history.Entry{Op: history.OpAfter, Path: entry.Path, State: is.State, Time: w.clock, Sum: w.save(is.content)})
		}
	}
}

func (w *world) has(f file) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.files)), func(other *file) bool { return other.Info == f.Info })
}

func (w *world) save(content string) (sum string) {
	w.saved[content] = true
	return content
}

// checkpoints has the plan go back to how some paths are now.
func checkpoints(all ...string) step {
	return func(w *world) {
		w.past.ConflictAt = func(string, disk.Info) string { return "" }
		for _, path := range all {
			saved := files.Saved{Path: path, State: w.State(path), Time: w.tick()}
			if saved.IsFile() {
				saved.Sum = w.save(w.files[path].content)
			}
			w.past.Paths = append(w.past.Paths, saved)
		}
	}
}

// inWords lists all that a plan for some commands would do, and all that it would say. With none, all are meant.
func (w *world) inWords(options plan.Options, commands ...string) string {
	options.TakesBackThrough = func(database.Kind) bool { return false }
	record := plan.Record{History: &w.history, Active: time.Unix(0, w.clock), Projects: []string{"/"}}
	record.IsChosen = func(command string) bool { return len(commands) == 0 || slices.Contains(commands, command) }
	record.IsUndone = func(command string) bool { return command == w.undone }
	record.WasAnUndoAtWork = func(time.Time) bool { return false }
	result := plan.Make(plan.Input{Record: record, Past: w.past, Options: options, Present: w, Store: w})

	var words []string
	for _, e := range result.Edits {
		words = append(words, strings.TrimSuffix(e.Verb()+" "+e.Path+" from "+e.Source, " from "))
	}
	lists := map[string][]files.Unsaved{
		"conflict": result.Conflicts, "lost": result.Lost, "partly": result.Partly, "kept": result.Kept,
	}
	for kind, list := range lists {
		for _, u := range list {
			words = append(words, kind+" "+u.Path)
		}
	}
	for _, dir := range result.Outdated {
		words = append(words, "outdated "+dir)
	}
	if result.CouldMerge {
		words = append(words, "--merge")
	}
	slices.Sort(words)
	return strings.Join(words, ", ")
}

// The world is a planner's Present and its Store.

func (w *world) Look(all []string) (states []files.State, _ []error) {
	for _, path := range all {
		states = append(states, w.State(path))
	}
	return states, make([]error, len(all))
}

func (w *world) State(path string) files.State { return cmp.Or(w.files[path], &file{}).State }

func (w *world) List(dir string) (names []string, _ error) {
	for path := range w.files {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	return names, nil
}

func (w *world) Attributes(string) disk.Attributes { return nil }

func (w *world) Read(path string, _ files.State) ([]byte, error) {
	return []byte(w.files[path].content), nil
}

func (w *world) IsSQLite(path string) bool { return strings.HasSuffix(path, ".db") }

func (w *world) OutputOf(path string) string {
	if above, _, isOutput := strings.Cut(path, "/node_modules/"); isOutput {
		return above + "/node_modules"
	}
	return ""
}

func (w *world) Search(_ []string, missing map[disk.Identity]bool) map[disk.Identity]string {
	found := map[disk.Identity]string{}
	for path, f := range w.files {
		if missing[f.Identity] {
			found[f.Identity] = path
		}
	}
	return found
}

func (w *world) WriterOf(all []string) string {
	if slices.ContainsFunc(all, func(path string) bool { return w.writers[path] }) {
		return "a process"
	}
	return ""
}

func (w *world) ServerIn(_ database.Kind, dir string) string { return w.WriterOf([]string{dir}) }

func (w *world) CheckoutsOf(gitDir, branch string) []plan.Worktree {
	if branch != w.checkout {
		return nil
	}
	return []plan.Worktree{{Root: "/other", Own: gitDir + "/worktrees/other"}}
}

func (w *world) Lack(k history.Content) error {
	if k.Size > 0 && k.Merged == nil && !w.saved[k.Sum] {
		return errors.New("it is not in the store")
	}
	return nil
}

func (w *world) CheckStart(history.Content) error { return nil }

func (w *world) IsAt(path string, k history.Content) bool { return w.files[path].content == k.Sum }

func (w *world) Between(_ string, first, last *history.Span) (before, after []byte, _ error) {
	found, _ := w.history.ContentBefore(first)
	return []byte(found.Sum), []byte(last.Left.Sum), nil
}
