package properties_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/files/scanner"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// tree is the plain model: what is at each path, in words.
type tree map[string]string

func (a tree) differences(b tree) (paths []string) {
	for path := range a {
		if a[path] != b[path] {
			paths = append(paths, path)
		}
	}
	for path := range b {
		if a[path] == "" {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// world is a folder of files, and a store in which a random session is recorded.
type world struct {
	*testing.T
	root, dir string
	store     journal.Store
	random    *rand.Rand
	// made counts names and contents, so that no two are the same.
	made int
	// sessionID is the one that commands go to.
	sessionID string
	// isScanned has them watched by the scanner, and not by a gate.
	isScanned bool
}

const night = "night"

func newWorld(t *testing.T, seed uint64) *world {
	w := worldAt(t, project.Real(t.TempDir()), seed)
	w.must(os.MkdirAll(w.dir+"/a/b", 0o755))
	for i := range 6 {
		w.must(os.WriteFile(filepath.Join(w.dir, []string{"", "a", "a/b"}[i%3], fmt.Sprint("old", i)), fmt.Appendln(nil, "first", i), 0o644))
	}
	return w
}

func worldAt(t *testing.T, root string, seed uint64) *world {
	return &world{
		T: t, sessionID: night, root: root, dir: root + "/files", random: rand.New(rand.NewPCG(seed, 1)),
		store: journal.In(keep.Open(root+"/store", store.Limits{})),
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) tree() tree {
	found := tree{}
	w.must(filepath.WalkDir(w.dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || path == w.dir {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, failure := os.ReadFile(path)
			content, err = string(data), failure
		}
		found[path] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return found
}

func (w *world) expect(when string, want tree) {
	w.Helper()
	got := w.tree()
	for _, path := range got.differences(want) {
		w.Errorf("%s, %s is %q, want %q", when, path, got[path], want[path])
	}
	if w.Failed() {
		w.FailNow()
	}
}

// pick returns a random path whose mode starts with a letter, as ls shows it, or "".
func (w *world) pick(kind string) string {
	now := w.tree()
	all := slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(path string) bool { return !strings.HasPrefix(now[path], kind) })
	if len(all) == 0 {
		return ""
	}
	return all[w.random.IntN(len(all))]
}

func (w *world) newPath() string {
	w.made++
	dir := w.pick("d")
	if dir == "" || w.random.IntN(3) == 0 {
		dir = w.dir
	}
	return fmt.Sprint(dir, "/new", w.made)
}

func (w *world) newContent(by string) []byte {
	w.made++
	return fmt.Appendln(nil, by, strings.Repeat(".", w.made))
}

func at(path string) journal.Place {
	info, _ := disk.Stat(path)
	return journal.Place{Path: path, Info: info}
}

// command tells a recorder of each change before it makes it, as the gate does. A change that cannot
// be saved is not made.
type command struct {
	*world
	*journal.Recorder
	journal.Actor
}

func (w *world) run(id string, do func(c command)) {
	header := journal.Header{Project: files.Path(w.dir)}
	r := w.store.Record(w.sessionID, header)
	defer func() { _, _ = r.Close(false) }() // Some tests make this fail.
	if r.Note(journal.Command{ID: id, Project: header.Project, Unwatched: w.isScanned, IsSurveyed: w.isScanned}) != nil {
		return
	}
	actor := journal.Actor{Command: id, Thread: os.Getpid()}
	if !w.isScanned {
		do(command{w, r, actor})
		return
	}
	scans := scanner.In(w.store.Store)
	w.must(scans.Begin(scanner.Command{Session: w.sessionID, Header: header, ID: id, Project: header.Project, IsSurveyed: true}, nil))
	// The calls are told to a store that no one reads.
	unseen := journal.In(keep.Open(w.root+"/unseen", store.Limits{})).Record(id, header)
	do(command{w, unseen, actor})
	_, err := unseen.Close(false)
	_, endErr := scans.End(w.sessionID, id)
	w.must(errors.Join(err, endErr))
}

// watchers says of each way to learn of a change whether it is the scanner.
var watchers = map[string]bool{"gate": false, "scanner": true}

// eachWatcher runs a test with n seeds, with the gate and without it.
func eachWatcher(t *testing.T, n uint64, test func(w *world)) {
	for name, isScanned := range watchers {
		t.Run(name, func(t *testing.T) {
			seeds(t, n, func(t *testing.T, seed uint64) {
				w := newWorld(t, seed)
				w.isScanned = isScanned
				test(w)
			})
		})
	}
}

func (c command) write(path string, content []byte) {
	record := c.Truncate
	if !at(path).Exists() {
		record = c.Create
	}
	if record(c.Actor, at(path)) == nil {
		c.must(os.WriteFile(path, content, 0o644))
	}
}

func (c command) add(path string, content []byte) {
	if c.Append(c.Actor, at(path)) != nil {
		return
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	c.must(err)
	defer f.Close()
	_, err = f.Write(content)
	c.must(err)
}

func (c command) move(from, to string) {
	if from != to && !strings.HasPrefix(to, from+"/") && c.Rename(c.Actor, at(from), at(to), false) == nil {
		c.must(os.Rename(from, to))
	}
}

func (c command) remove(path string) {
	if at(path).Kind == disk.Folder {
		entries, _ := os.ReadDir(path)
		for _, e := range entries {
			c.remove(path + "/" + e.Name())
		}
	}
	if c.Delete(c.Actor, at(path)) == nil {
		_ = os.Remove(path) // A folder stays if something in it could not be saved.
	}
}

func (c command) changeSomething() {
	file, other, folder, fresh := c.pick("-"), c.pick("-"), c.pick("d"), c.newPath()
	switch n := c.random.IntN(11); {
	case n == 0 || file == "":
		c.write(fresh, c.newContent("agent"))
	case n == 1 || folder == "":
		if c.Create(c.Actor, at(fresh)) == nil {
			c.must(os.Mkdir(fresh, 0o755))
		}
	case n == 2:
		c.write(file, c.newContent("agent"))
	case n == 3:
		c.add(file, c.newContent("agent"))
	case n == 4:
		c.remove(file)
	case n == 5:
		c.move(file, other)
	case n == 6:
		c.move(folder, fresh)
	case n == 7:
		c.remove(folder)
	case n == 8:
		if c.Alter(c.Actor, at(file)) == nil {
			c.must(os.Chmod(file, 0o700))
		}
	case n == 9:
		if c.Create(c.Actor, at(fresh)) == nil {
			c.must(os.Symlink("elsewhere", fresh))
		}
	case file != other:
		for _, step := range [][2]string{{file, fresh}, {other, file}, {fresh, other}} {
			if at(step[0]).Exists() {
				c.move(step[0], step[1])
			}
		}
	}
}

func commandID(i int) string { return fmt.Sprint("c", i) }

// session records random commands. It returns the tree before each one, and after the last.
func (w *world) session(commands int) (trees []tree) {
	for i := range commands {
		trees = append(trees, w.tree())
		w.run(commandID(i), func(c command) {
			for range 3 {
				c.changeSomething()
			}
		})
	}
	return append(trees, w.tree())
}

// takeBack does what the subcommands do. It returns all that they would say is not exact.
func (w *world) takeBack(session string, request undo.Request) (said []string) {
	var err error
	if session != "" {
		if request.Session, err = w.store.Load(session); err != nil {
			return []string{err.Error()}
		}
	}
	p, err := undo.Make(w.store.Store, request)
	if err != nil {
		return []string{err.Error()}
	}
	if p.IsDamaged {
		said = append(said, "the journal is damaged")
	}
	done, err := p.Apply(project.Place{}, "undo")
	if err != nil {
		return append(said, err.Error())
	}
	for _, u := range slices.Concat(p.Lost, p.Conflicts, p.Partly, done.Failed) {
		said = append(said, u.Path+": "+u.Reason)
	}
	return append(said, done.Warnings...)
}

func (w *world) undo() []string { return w.takeBack(night, undo.Request{}) }

// redo takes back the last undo, if one has been recorded.
func (w *world) redo() []string {
	sessions, err := w.store.List()
	w.must(err)
	for _, s := range sessions {
		if s.Undo != nil && !s.Undo.IsRedo {
			return w.takeBack(s.ID, undo.Request{IsRedo: true})
		}
	}
	return nil
}

// exactly checks that an undo or redo had nothing to say, and what it left.
func (w *world) exactly(what string, said []string, want tree) {
	w.Helper()
	if len(said) > 0 {
		w.Errorf("%s said %q", what, said)
	}
	w.expect("after "+what, want)
}

// seeds runs a test with n seeds, or with a third of them outside CI and with -short.
func seeds(t *testing.T, n uint64, test func(t *testing.T, seed uint64)) {
	if !testenv.InCI() || testing.Short() {
		n = (n + 2) / 3
	}
	for seed := range n {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed) })
	}
}

func TestAnyRestOfASessionGoesBackAndForth(t *testing.T) {
	eachWatcher(t, 24, func(w *world) {
		trees := w.session(5)
		from := w.random.IntN(5)
		since := undo.Request{Command: commandID(from), Since: true}
		w.exactly("the undo", w.takeBack(night, since), trees[from])
		w.exactly("the redo", w.redo(), trees[5])
		w.exactly("the undo of all", w.undo(), trees[0])
	})
}

func TestAPersonsEditsOutlastAnUndo(t *testing.T) {
	test := func(w *world) {
		t, start := w.T, w.tree()
		for i := range 4 {
			w.run(commandID(i), func(c command) { c.changeSomething(); c.changeSomething() })
			path := w.pick("-")
			if path == "" || w.random.IntN(3) == 0 {
				path = w.newPath()
			}
			w.must(os.WriteFile(path, w.newContent("person"), 0o644))
		}
		end := w.tree()
		said := w.undo()
		now := w.tree()
		left := strings.Join(slices.Collect(maps.Values(now)), "")
		for path, was := range end {
			if _, content, _ := strings.Cut(was, " "); strings.HasPrefix(content, "person") && !strings.Contains(left, strings.SplitAfter(content, "\n")[0]) {
				t.Errorf("the person's %s is gone, and the undo said %q", path, said)
			}
		}
		for path, was := range start {
			if len(said) == 0 && now[path] != was && !strings.Contains(now[path], "person") {
				t.Errorf("%s is %q, want %q, and the undo said nothing", path, now[path], was)
			}
		}
		w.exactly("the redo", w.redo(), end)
	}
	eachWatcher(t, 60, test)
	t.Run("swapped with a file that cannot go back", func(t *testing.T) { test(newWorld(t, 1135)) })
}
