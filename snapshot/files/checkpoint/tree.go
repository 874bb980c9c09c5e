package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// A step's tree mirrors the file system from its root. What a git tree cannot
// say is in a blob named notesName beside the entries, one fact to a line:
//
//	partial              the folder has other entries that were not looked at
//	omit NAME            NAME was there, and was not saved
//	mode PERM UID GID NAME   where that is not git's mode and the store's owner
//	detail JSON NAME     its time, holes, hard links and extended attributes
//
// A name that git would object to, or that starts with a percent sign, is
// stored percent-encoded between two percent signs.
const notesName = "%notes"

type nodeKind uint8

const (
	file nodeKind = iota
	folder
	link
	special
)

// node is a file, in the store or on its way there.
type node struct {
	name           string
	perm, uid, gid uint32
	id             gitobj.ID
	kind           nodeKind
	// detail is nil except in a target.
	detail *detail

	// stored marks a folder whose fields below are yet to be read from id.
	stored  bool
	partial bool
	// lacksNotes says that those are damaged, so its entries' modes are not exact.
	lacksNotes bool
	// children are sorted by name.
	children []*node
	omitted  []string

	// The rest is set only on a node that was scanned from disk.
	info    disk.Info
	failure error
	// isOutput marks rebuildable output, and isGivenUp a file that there was no room or time to save.
	isOutput, isGivenUp bool
}

func (n *node) search(name string) (int, bool) {
	return slices.BinarySearchFunc(n.children, name, func(c *node, name string) int {
		return strings.Compare(c.name, name)
	})
}

func (n *node) child(name string) *node {
	if i, found := n.search(name); found {
		return n.children[i]
	}
	return nil
}

// put adds or replaces a child.
func (n *node) put(c *node) {
	if i, found := n.search(c.name); found {
		n.children[i] = c
	} else {
		n.children = slices.Insert(n.children, i, c)
	}
}

// omit drops the children that unwanted selects, and notes that they were there.
func (n *node) omit(unwanted func(*node) bool) {
	n.children = slices.DeleteFunc(n.children, func(c *node) bool {
		if !unwanted(c) {
			return false
		}
		n.omitted = append(n.omitted, c.name)
		return true
	})
}

func (n *node) isOpenFolder() bool { return n.kind == folder && !n.stored }

// overlay adds what another view of the same folder holds, which wins.
func (n *node) overlay(other *node) {
	for _, c := range other.children {
		if mine := n.child(c.name); mine != nil && mine.isOpenFolder() && c.isOpenFolder() {
			mine.overlay(c)
			mine.detail = cmp.Or(c.detail, mine.detail)
		} else {
			n.put(c)
		}
	}
	if n.partial && !other.partial {
		n.partial, n.omitted = false, other.omitted
	}
}

// walk calls visit for n and all that is beneath it in memory, parents first.
func (n *node) walk(path string, visit func(path string, n *node)) {
	visit(path, n)
	for _, c := range n.children {
		c.walk(paths.Child(path, c.name), visit)
	}
}

func names(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" })
}

func newRoot() *node { return &node{kind: folder, partial: true} }

// graft puts n at path, beneath partial folders that scaffold describes.
func (root *node) graft(path string, n *node, scaffold func(path string) node) {
	at, dir, parts := root, "/", names(path)
	if len(parts) == 0 {
		root.overlay(n)
		return
	}
	for _, name := range parts[:len(parts)-1] {
		dir = paths.Child(dir, name)
		next := at.child(name)
		if next == nil {
			like := scaffold(dir)
			next = &node{name: name, kind: folder, partial: true, perm: like.perm, uid: like.uid, gid: like.gid}
			at.put(next)
		}
		if at = next; at.stored || at.kind != folder {
			return // It is within something that is already there whole.
		}
	}
	n.name = parts[len(parts)-1]
	at.overlay(&node{partial: true, children: []*node{n}})
}

func storedName(name string) string {
	// Git takes many spellings for .git and .gitmodules: any letter case, NTFS
	// short names and streams, and code points that HFS+ skips.
	suspect := name[0] == '%' || len(name) > 3 && strings.EqualFold(name[:4], ".git") && name != ".gitignore" ||
		strings.ContainsFunc(name, func(r rune) bool {
			return r == '~' || r == '\\' || r >= 0x200c && r <= 0x206f || r == 0xfeff
		})
	if suspect {
		return "%" + url.PathEscape(name) + "%"
	}
	return name
}

func (n *node) gitMode() (mode string, perm uint32) {
	switch {
	case n.kind == folder:
		return "40000", 0o755
	case n.kind == link:
		return "120000", n.perm
	case n.perm&0o100 != 0:
		return "100755", 0o755
	}
	return "100644", 0o644
}

// store writes the trees beneath and including n, whose files are saved already.
func (n *node) store(w *gitobj.Writer) error {
	return n.storeWith(w, newWorkers())
}

// newWorkers allows many more goroutines than processors. Most folders are small,
// and a processor that finds no backlog spends longer asleep than at work.
func newWorkers() chan struct{} { return make(chan struct{}, 64) }

// spread runs f on another goroutine if a worker is free, and otherwise at once.
func spread(wg *sync.WaitGroup, workers chan struct{}, f func()) {
	select {
	case workers <- struct{}{}:
		wg.Go(func() {
			f()
			<-workers
		})
	default:
		f()
	}
}

func (n *node) storeWith(w *gitobj.Writer, workers chan struct{}) error {
	var wg sync.WaitGroup
	var failed atomic.Pointer[error]
	for _, c := range n.children {
		if c.kind == folder && !c.stored {
			spread(&wg, workers, func() {
				if err := c.storeWith(w, workers); err != nil {
					failed.Store(&err)
				}
			})
		}
	}
	if wg.Wait(); failed.Load() != nil {
		return *failed.Load()
	}
	type entry struct {
		// key is what git sorts by: the name, and a slash after a folder's.
		key, mode string
		id        *gitobj.ID
	}
	entries := make([]entry, 0, 32)
	var notes []byte
	if n.partial {
		notes = append(notes, "partial\n"...)
	}
	slices.Sort(n.omitted)
	for _, name := range n.omitted {
		if n.child(name) == nil {
			notes = fmt.Appendf(notes, "omit %s\n", url.PathEscape(name))
		}
	}
	for _, c := range n.children {
		key := storedName(c.name)
		if c.kind == folder {
			key += "/"
		}
		mode, perm := c.gitMode()
		if c.perm != perm || c.uid != owner().uid || c.gid != owner().gid {
			notes = fmt.Appendf(notes, "mode %o %d %d %s\n", c.perm, c.uid, c.gid, url.PathEscape(c.name))
		}
		if c.detail != nil {
			notes = append(notes, c.detail.note(c.name)...)
		}
		entries = append(entries, entry{key, mode, &c.id})
	}
	add := w.Add
	// A damaged copy must not stand between a new checkpoint and its targets.
	if n.partial || n.detail != nil {
		add = w.AddChecked
	}
	if notes != nil {
		id, err := add(gitobj.Blob, notes)
		if err != nil {
			return err
		}
		entries = append(entries, entry{notesName, "100644", &id})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	buf := treeBuffers.Get().(*[]byte)
	defer treeBuffers.Put(buf)
	data := (*buf)[:0]
	for _, e := range entries {
		data = append(append(append(data, e.mode...), ' '), strings.TrimSuffix(e.key, "/")...)
		data = append(append(data, 0), e.id[:]...)
	}
	var err error
	*buf = data
	n.id, err = add(gitobj.Tree, data)
	return err
}

var treeBuffers = sync.Pool{New: func() any { return new([]byte) }}

type account struct{ uid, gid uint32 }

var owner = sync.OnceValue(func() account { return account{uint32(os.Geteuid()), uint32(os.Getegid())} })

func storedRoot(id gitobj.ID) *node { return &node{kind: folder, id: id, stored: true} }

// entries parses a tree. The notes come back as a file of that name.
func (r *repo) entries(id gitobj.ID) ([]*node, error) {
	data, err := r.db.Read(id)
	var list []*node
	for err == nil && len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < len(id) || name == "" {
			return nil, fmt.Errorf("%w: object %s is not a tree", gitobj.ErrDamaged, id)
		}
		n := &node{name: name, perm: 0o755, uid: owner().uid, gid: owner().gid, id: gitobj.ID(rest)}
		switch mode {
		case "40000":
			n.kind, n.stored = folder, true
		case "120000":
			n.kind = link
		case "100644":
			n.perm = 0o644
		}
		list, data = append(list, n), rest[len(id):]
	}
	return list, err
}

// open reads a stored folder's entries.
func (r *repo) open(n *node) error {
	if !n.stored {
		return nil
	}
	list, err := r.entries(n.id)
	if err != nil {
		return err
	}
	var notes []byte
	for _, c := range list {
		if c.name == notesName {
			notes, err = r.db.Read(c.id)
			// Many checkpoints share the notes of the folders above their projects.
			if errors.Is(err, gitobj.ErrDamaged) {
				notes = []byte("partial")
				n.lacksNotes = true
			} else if err != nil {
				return err
			}
			continue
		}
		if c.name[0] == '%' {
			c.name = files.Unescape(strings.TrimSuffix(c.name[1:], "%"))
		}
		if c.name == "" || c.name == "." || c.name == ".." || strings.Contains(c.name, "/") {
			return fmt.Errorf("%w: tree %s names %q", gitobj.ErrDamaged, n.id, c.name)
		}
		n.children = append(n.children, c)
	}
	slices.SortFunc(n.children, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	for line := range strings.Lines(string(notes)) {
		switch f := strings.Fields(line); {
		case len(f) == 1:
			n.partial = true
		case len(f) == 2:
			n.omitted = append(n.omitted, files.Unescape(f[1]))
		case len(f) > 2 && f[0] == "detail" && n.child(files.Unescape(f[len(f)-1])) != nil:
			// Earlier releases wrote more words before these two.
			text, name := f[len(f)-2], f[len(f)-1]
			if json.Unmarshal([]byte(files.Unescape(text)), &n.child(files.Unescape(name)).detail) != nil {
				return fmt.Errorf("%w: tree %s has the note %q", gitobj.ErrDamaged, n.id, line)
			}
		case len(f) == 5 && n.child(files.Unescape(f[4])) != nil:
			c := n.child(files.Unescape(f[4]))
			if _, err := fmt.Sscanf(line, "mode %o %d %d", &c.perm, &c.uid, &c.gid); err != nil {
				return fmt.Errorf("%w: tree %s has the note %q", gitobj.ErrDamaged, n.id, line)
			}
		}
	}
	n.stored = false
	return nil
}

func (r *repo) openAll(n *node) error {
	if err := r.open(n); err != nil {
		return err
	}
	for _, c := range n.children {
		if err := r.openAll(c); err != nil {
			return err
		}
	}
	return nil
}

// lookup returns the node at path. Without one, absent says whether the tree
// shows that nothing was there.
func (r *repo) lookup(root *node, path string) (n *node, absent bool, err error) {
	n = root
	for _, name := range names(path) {
		if err := r.open(n); err != nil {
			return nil, false, err
		}
		next := n.child(name)
		if next == nil {
			return nil, !n.partial && !slices.Contains(n.omitted, name), nil
		}
		n = next
	}
	return n, false, nil
}
