package undo_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/verdict"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// world is a project, and a store with one session.
type world struct {
	*testing.T
	dir      string
	store    journal.Store
	commands int
}

// step is something that happens to a world.
type step func(*world)

const night = "night"

func newWorld(t *testing.T) *world {
	root := project.Real(t.TempDir())
	w := &world{T: t, dir: root + "/files", store: journal.In(store.At(root+"/store", store.Limits{}))}
	w.must(os.Mkdir(w.dir, 0o755))
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) place(name string) journal.Place {
	info, err := disk.Stat(w.path(name))
	w.must(err)
	return journal.Place{Path: w.path(name), Info: info}
}

// run records one command, which tells of its changes as the gate would.
func (w *world) run(do func(r *journal.Recorder, a journal.Actor)) {
	w.commands++
	id := fmt.Sprint("c", w.commands)
	r := w.store.Record(night, journal.Header{Agent: "agent", Project: files.Path(w.dir)})
	w.must(r.Note(journal.Command{ID: id, Project: files.Path(w.dir), Verdict: verdict.Allowed}))
	do(r, journal.Actor{Command: id})
	w.must(r.Ended(id, 0))
	_, err := r.Close(false)
	w.must(err)
}

// agent has a command make a change to one file, whatever that is.
func agent(name string, change func(name string) step) step {
	return func(w *world) {
		w.run(func(r *journal.Recorder, a journal.Actor) {
			w.must(r.Open(a, w.place(name)))
			change(name)(w)
		})
	}
}

func agentMoves(from, to string) step {
	return func(w *world) {
		w.run(func(r *journal.Recorder, a journal.Actor) {
			w.must(r.Rename(a, w.place(from), w.place(to), false))
			w.must(os.Rename(w.path(from), w.path(to)))
		})
	}
}

// person makes a change that no one records.
func person(name string, change func(name string) step) step { return change(name) }

// on makes a change of a function on a path.
func on(change func(w *world, path string) error) func(name string) step {
	return func(name string) step {
		return func(w *world) { w.must(change(w, w.path(name))) }
	}
}

// writes gives each version a time of its own, however coarse the clock of files is.
func writes(content string) func(string) step {
	return on(func(_ *world, path string) error {
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
		return errors.Join(err, os.Chtimes(path, time.Time{}, time.Now()))
	})
}

var (
	removes = on(func(_ *world, path string) error { return os.Remove(path) })
	chmods  = on(func(_ *world, path string) error { return os.Chmod(path, 0o700) })
	touches = on(func(_ *world, path string) error { return os.Chtimes(path, time.Time{}, time.Unix(7, 0)) })
)

// disguises writes content of the same size, and gives the file its old time of modification.
func disguises(content string) func(string) step {
	return on(func(w *world, path string) error {
		was, err := disk.Stat(path)
		for now := was; err == nil && now.Changed == was.Changed; now, _ = disk.Stat(path) {
			err = os.WriteFile(path, []byte(content), 0o644)
			err = errors.Join(err, os.Chtimes(path, time.Time{}, time.Unix(0, was.Modified)))
		}
		return err
	})
}

// undoes takes back the last command.
func undoes(w *world) {
	p := w.plan(undo.Request{Command: fmt.Sprint("c", w.commands)})
	done, err := p.Apply(project.Place{}, "undo")
	if w.must(err); !p.IsExact() || len(done.Failed) > 0 {
		w.Fatal(w.inWords(p), done.Failed)
	}
}

// stopsAnUndo has an undo save a file by a hard link, and be killed before it records that. The link is ended later.
func stopsAnUndo(name string) step {
	return func(w *world) {
		r := w.store.Record("stopped", journal.Header{Undo: &journal.Undo{Session: "another"}})
		w.must(r.Note(journal.Command{ID: "stopped"}))
		_, err := r.Close(false)
		staged := filepath.Join(w.store.JournalDir, "stopped", "staged")
		w.must(errors.Join(err, os.Mkdir(staged, 0o700), os.Link(w.path(name), staged+"/copy")))
		waits(w)
		w.must(w.store.Undos()[0].SeparateCopies())
	}
}

// waits lets the clock of files move on.
func waits(*world) { time.Sleep(3 * time.Duration(history.FileTick)) }

// editsLogs rewrites each line of the session's logs. A line that becomes empty is dropped.
func editsLogs(edit func(line string) string) step {
	checksum := regexp.MustCompile(`,"crc":"\w+"`)
	return func(w *world) {
		for _, name := range []string{"commands.jsonl", "changes.jsonl"} {
			path := filepath.Join(w.store.JournalDir, night, name)
			text, err := os.ReadFile(path)
			w.must(err)
			var edited []byte
			for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' }) {
				if line = edit(checksum.ReplaceAllString(line, "")); line != "" {
					edited = store.AppendChecked(append(edited, '\n'), []byte(line))
				}
			}
			w.must(os.WriteFile(path, edited, 0o600))
			w.must(os.Chtimes(path, time.Time{}, longAgo))
		}
	}
}

var (
	longAgo   = time.Date(2002, time.January, 1, 0, 0, 0, 0, time.UTC)
	timeOfLog = regexp.MustCompile(`"time":\d+`)

	// ranLongAgo moves the session's records into the past, but not the times that it found on files.
	ranLongAgo = editsLogs(func(line string) string {
		return timeOfLog.ReplaceAllString(line, fmt.Sprint(`"time":`, longAgo.UnixNano()))
	})
)

// losesLinesWith drops the lines that have any of some texts.
func losesLinesWith(texts ...string) step {
	return editsLogs(func(line string) string {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(line, text) }) {
			return ""
		}
		return line
	})
}

func (w *world) plan(request undo.Request) *undo.Plan {
	session, err := w.store.Load(night)
	w.must(err)
	request.Session = session
	p, err := undo.Make(w.store.Store, request)
	w.must(err)
	return p
}

// inWords lists all that a plan would do, and all that it would say.
func (w *world) inWords(p *undo.Plan) string {
	var words []string
	for _, e := range p.Edits {
		words = append(words, e.Verb()+" "+e.Path)
	}
	for kind, list := range map[string][]files.Unsaved{"conflict": p.Conflicts, "lost": p.Lost, "partly": p.Partly} {
		for _, u := range list {
			words = append(words, kind+" "+u.Path)
		}
	}
	for word, applies := range map[string]bool{"gap": len(p.Gaps) > 0, "damaged": p.IsDamaged, "--merge": p.CouldMerge} {
		if applies {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.ReplaceAll(strings.Join(words, ", "), w.dir+"/", "")
}
