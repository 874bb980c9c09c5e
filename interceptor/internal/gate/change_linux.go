package gate

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// changeEvent is a change to a file that is being decided.
type changeEvent struct {
	*stopped
	seccomp.Change
	// from is the place that the call names, and to the second one of a rename or a link.
	from, to journal.Place
}

// decideChange saves what a call would hit, and asks if that cannot be done or is not enough.
func (g *Gate) decideChange(s *stopped) unix.Errno {
	e, err := readChange(s)
	if err == nil && (e.onlyReads() || g.altersWhatItWrites(e)) {
		return 0
	}
	if err == nil {
		err = g.locate(e)
	}
	switch {
	case errors.Is(err, unix.EFAULT), errors.Is(err, unix.ESRCH), s.isGoneAfter(err):
		return 0 // The kernel refuses it, or its caller has gone.
	case err != nil:
		return g.decideUnread(e, err)
	case e.Op == seccomp.Open && g.hasUnreadLine.Load() && !g.mayRedirect(e):
		return unix.EPERM
	case !e.hasEffect():
		return 0
	}
	g.clock.await(e.yield)
	rules := g.files()
	isTree := e.Op == seccomp.Rename || e.Op == seccomp.Delete && e.from.Kind == disk.Link
	for _, p := range []journal.Place{e.from, e.to} {
		if p.Path != "" && rules.isGuarded(p, isTree) && !g.mayChangeGuarded(e, p) {
			return unix.EPERM
		}
	}
	if len(rules.protected) > 0 && !g.mayChangeProtected(e) {
		return unix.EPERM
	}
	if e.Op == seccomp.Open {
		g.disks.noteOpen(g, e)
	}
	g.markLeftOut(e, rules)
	if e.Op == seccomp.Delete && !e.from.LeftOut && rules.isOutsideProject(e.from) && !g.mayDeleteOutsideProject(e) {
		return unix.EPERM
	}
	if !rules.saves || e.from.LeftOut && e.to.LeftOut {
		return 0
	}
	if e.Op == seccomp.SetFlags && rules.isOlder(e.from.Info) {
		g.noteGap(processOf(e.thread).pid,
			"the chattr flags of "+e.from.Path+" were set, and an undo does not put those back")
	}
	return g.save(e)
}

func readChange(s *stopped) (*changeEvent, error) {
	change, err := s.Change()
	e := &changeEvent{stopped: s, Change: change}
	if errors.Is(err, unix.ENAMETOOLONG) {
		err = unix.EFAULT
	}
	return e, err
}

// onlyReads reports an openat2 that the filter could not tell from a write.
func (e *changeEvent) onlyReads() bool {
	return e.Op == seccomp.Open && e.Flags&seccomp.WriteFlags == 0
}

// altersWhatItWrites reports a change of mode, owner or times through a descriptor that is open for
// writing. Its file was recorded as it was opened, and is not sealed until it is closed. That
// is three of the four calls for each file of an archive.
func (g *Gate) altersWhatItWrites(e *changeEvent) bool {
	return e.Op == seccomp.Alter && e.Names[0].Path == "" &&
		g.resolver.descriptors.isForWriting(e.thread, e.Names[0].At)
}

func (g *Gate) locate(e *changeEvent) (err error) {
	e.from, err = g.resolver.resolve(e.thread, e.Names[0])
	if err == nil && len(e.Names) > 1 {
		e.to, err = g.resolver.resolve(e.thread, e.Names[1])
	}
	return err
}

// hasEffect is false for a call that must fail, or that changes no file that is kept.
func (e *changeEvent) hasEffect() bool {
	from, to := e.from, e.to
	switch {
	case e.Op == seccomp.Link:
		// It can give a name to a file that has none.
		return to.Path != "" && !to.Exists()
	case from.Path == "":
		return false
	}
	switch e.Op {
	case seccomp.Create:
		return !from.Exists()
	case seccomp.Rename:
		isRefused := to.Exists() && e.Flags&unix.RENAME_NOREPLACE != 0
		return from.Exists() && to.Path != "" && from.Identity != to.Identity && !isRefused
	case seccomp.Truncate:
		return from.Kind == disk.File
	case seccomp.Open:
		if !from.Exists() {
			return e.Flags&unix.O_CREAT != 0
		}
		return from.Kind == disk.File && !e.IsExclusive() && e.Flags&(seccomp.WriteFlags&^unix.O_CREAT) != 0
	}
	// The making of a socket is not seen, so neither is what follows.
	return from.Exists() && from.Kind != disk.Socket
}

// destroys reports whether the call itself loses content, as far as its registers tell.
func (e *changeEvent) destroys() bool {
	return e.Op == seccomp.Delete || e.Op == seccomp.Truncate || e.Op == seccomp.Open && e.Flags&unix.O_TRUNC != 0
}

// makesPackageFolder reports whether npm is making the folder that it then unpacks a package into.
func (e *changeEvent) makesPackageFolder() bool {
	if e.Op != seccomp.Create || !strings.HasSuffix(filepath.Dir(e.from.Path), "/node_modules") {
		return false
	}
	return wild.OneOf(processOf(e.thread).name, "npm", "npm *")
}

func (g *Gate) markLeftOut(e *changeEvent, rules *fileRules) {
	e.from.Path = rules.recordedName(e.from.Path)
	e.to.Path = rules.recordedName(e.to.Path)
	if e.makesPackageFolder() {
		rules.scope.Installing(e.from.Path)
	}
	e.from.LeftOut = e.from.Path == "" || rules.isLeftOut(e.from.Path)
	e.to.LeftOut = e.to.Path == "" || rules.isLeftOut(e.to.Path)
	if e.from.LeftOut && e.Op == seccomp.Delete {
		// An agent's history is not worth taking back, but a test that deletes it is.
		if rules.isRecord(e.from.Path) && rules.isOlder(e.from.Info) && g.timeline.isCommand(e.thread) {
			e.from.LeftOut = false
		} else if dir := rules.scope.OutputOf(e.from.Path); rules.saves && dir != "" && !rules.scope.IsCache(dir) {
			actor := journal.Actor{Command: g.timeline.commandOf(e.thread)}
			g.warnIfUnwritten(e.thread, g.recorder().NoteOutput(actor, dir))
		}
	}
	// No installer writes or replaces a package's single files once they are there, so that is someone's patch.
	isPatch := func(p journal.Place) bool {
		return p.LeftOut && p.Kind == disk.File && rules.isOlder(p.Info) && rules.scope.IsInPackage(p.Path)
	}
	if (e.Op == seccomp.Open || e.Op == seccomp.Truncate) && isPatch(e.from) {
		e.from.LeftOut = false
	}
	if e.Op == seccomp.Rename && isPatch(e.to) {
		e.to.LeftOut = false
	}
	if e.Op == seccomp.Rename {
		// A package that is tracked or patched is no output, though it lies among it.
		e.from.IsOutput = e.from.LeftOut && rules.scope.IsAmongOutput(e.from.Path)
		e.to.IsOutput = rules.scope.IsAmongOutput(e.to.Path)
	}
	switch {
	case e.from.Kind == disk.Folder && (e.Op == seccomp.Delete || e.Op == seccomp.Rename):
		rules.scope.Removing(e.from.Path, e.Op == seccomp.Rename)
	case e.Op == seccomp.Open && !e.from.Exists():
		rules.scope.Making(e.from.Path)
	case e.to.Path != "":
		rules.scope.Making(e.to.Path)
	}
}

// slowAbove is the size of a file whose copying should hold up no other process's exec.
const slowAbove = 1 << 20

func (g *Gate) save(e *changeEvent) unix.Errno {
	if e.from.Size > slowAbove || e.to.Size > slowAbove || e.Op == seccomp.Rename && e.from.Kind == disk.Folder {
		e.yield()
	}
	actor := journal.Actor{Command: g.timeline.commandOf(e.thread), Thread: e.thread, BeforeWaiting: e.yield}
	unsaved, failed := errors.AsType[*journal.UnsavedError](g.record(actor, e))
	if !failed {
		return 0
	}
	e.yield()
	if !e.isPossible() {
		return 0
	}
	// With no journal at all, as on a read-only home, the shell must still work.
	isLenient := !unsaved.Destroys && errors.Is(unsaved, journal.ErrNoJournal)
	if isLenient {
		g.warnIfUnwritten(processOf(e.thread).pid, unsaved.Cause)
	} else if !g.mayGoUnsaved(e, unsaved.Path, unsaved) {
		return unix.EPERM
	}
	// The answer may have taken a minute.
	if err := g.locate(e); err == nil && e.hasEffect() {
		g.markLeftOut(e, g.files())
		actor.Anyway = true
		g.warnIfUnwritten(e.thread, g.record(actor, e))
	}
	return 0
}

func (g *Gate) record(actor journal.Actor, e *changeEvent) error {
	r := g.recorder()
	switch {
	case e.Op == seccomp.Rename:
		return r.Rename(actor, e.from, e.to, e.Flags&unix.RENAME_EXCHANGE != 0)
	case e.Op == seccomp.Link:
		return r.Link(actor, e.from, e.to)
	case !e.from.Exists():
		return r.Create(actor, e.from)
	case e.Op == seccomp.Delete:
		return r.Delete(actor, e.from)
	case e.destroys():
		return r.Truncate(actor, e.from)
	case e.Op == seccomp.Open && e.Flags&unix.O_APPEND != 0 && e.Flags&unix.O_ACCMODE == unix.O_WRONLY:
		return r.Append(actor, e.from)
	case e.Op == seccomp.Open:
		return r.Open(actor, e.from)
	}
	return r.Alter(actor, e.from)
}

// isPossible is false for a call that the kernel will refuse, and no one need be asked about.
func (e *changeEvent) isPossible() bool {
	needed := e.from.Path
	if e.Op != seccomp.Truncate && e.Op != seccomp.Open || !e.from.Exists() {
		needed = filepath.Dir(e.from.Path)
	}
	err := unix.Access(needed, unix.W_OK)
	isOwnersRight := e.Op == seccomp.Alter || e.Op == seccomp.SetFlags || e.Op == seccomp.Link
	return isOwnersRight || !errors.Is(err, os.ErrPermission) && !errors.Is(err, unix.EROFS)
}

// noteGap records, once, something that the journal does not cover.
func (g *Gate) noteGap(pid int, text string) {
	if _, wasNoted := g.answers.gaps.LoadOrStore(text, true); !wasNoted {
		g.warnIfUnwritten(pid, g.recorder().NoteGap(text))
	}
}
