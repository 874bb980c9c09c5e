package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// staging is a recorder's share of the folder where content waits to be packed.
type staging struct {
	// count goes into a copy's name.
	count int
	ready bool
	// usage is the whole store's as last known, and added is what this recorder has not yet told the store of.
	usage, added store.Usage
	// nextTidy is when it is again worth trying to make room.
	nextTidy time.Time
	// linked has the copies that are hard links to a file which may still have its name.
	linked map[disk.Identity]string
	// stored has the files whose content the latest large checkpoint holds.
	stored map[disk.Identity]storedFile
	// copying has the large files that are being copied now. Each channel is closed when that is done.
	copying map[disk.Identity]chan struct{}
	// unsummed are the copies that have no hash yet.
	unsummed []unsummed
	// summed are the first of those that have one.
	summed []packing
}

// forget is for a folder that has been cleared.
func (s *staging) forget() {
	s.ready = false
	s.added = store.Usage{}
	s.unsummed, s.summed, s.stored = nil, nil, nil
	clear(s.linked)
}

var (
	errTooBig      = errors.New("it is larger than the store")
	errStoreIsFull = errors.New("the store is full of what sessions first changed; " +
		"raise checkpoints.max_total_size_mb, or run `hermes-sh checkpoints clear`")
)

// A file that is only added to is copied if it takes at most so many bytes, and such a part of the store.
const (
	largestAppendedCopy = 100 << 20
	appendedShare       = 5
)

func (r *Recorder) stagedPath(name string) string { return filepath.Join(r.dir, stagedDir, name) }

// keep saves a file's content, and says so in its record. A file that is only added to needs no copy,
// since it can be cut back. It gets one all the same while that is cheap.
func (r *Recorder) keep(a Actor, p Place, d danger, rec *history.Entry) (err error) {
	if d != appended || store.SpaceOf(p.Info) <= min(largestAppendedCopy, r.store.MaxBytes/appendedShare) {
		if err = r.keepCopy(a, p, d, rec); err == nil || d != appended {
			return err
		}
	}
	r.unlocked(a, func() { rec.Ends, err = checksumOfStart(p.Path, p.Size) })
	return err
}

// keepCopy puts a file's content in the staging folder.
func (r *Recorder) keepCopy(a Actor, p Place, d danger, rec *history.Entry) (err error) {
	if err := r.openStaging(); err != nil {
		return err
	}
	s := &r.staging
	if d == unnamed && s.takeStored(p, rec) {
		return nil
	}
	kept := copied{name: r.newCopyName(), space: store.SpaceOf(p.Info), isNew: true}
	if p.Size >= largeFile && !p.IsSparse() && s.usage.Bytes+kept.space > r.store.MaxBytes {
		if shared, isShared := r.shareFile(a, p, kept.name); isShared {
			rec.Copy, rec.Sum = shared.name, shared.sum
			return nil
		}
	}
	if err := r.makeRoom(a, p, d); err != nil {
		return err
	}
	if err := r.store.MayWrite(); err != nil {
		return err
	}
	switch {
	case d == unnamed && r.link(p, kept.name):
		s.linked[p.Identity] = kept.name
	case p.Size < largeFile:
		kept.sum, err = r.keepSmall(p, kept.name)
	default:
		kept, err = r.keepLarge(a, p, kept)
	}
	// An earlier copy was flushed when it was made, and may have moved into the store since.
	if err == nil && r.isUndo && kept.isNew && s.linked[p.Identity] == "" {
		err = syncFile(r.stagedPath(kept.name))
	}
	if err != nil {
		return err
	}
	rec.Copy, rec.Sum, rec.IsOutput = kept.name, kept.sum, p.IsOutput && d == unnamed && r.isUndo
	if kept.isNew {
		s.usage.Add(kept.space)
		s.added.Add(kept.space)
	}
	if kept.sum == "" {
		s.unsummed = append(s.unsummed, unsummed{kept.name, p.Info})
	} else if kept.isNew {
		s.noteSum(kept.name, kept.sum)
	}
	return nil
}

// keepSmall copies a file, and returns its hash at once, so that even a recorder which is killed leaves one.
func (r *Recorder) keepSmall(p Place, name string) (sum string, err error) {
	path := r.stagedPath(name)
	if err := disk.With(p.Path, func(e disk.Entry) error { return CopyEntry(path, e) }); err != nil {
		return "", err
	}
	buffer := sumBuffers.Get().(*[copyBuffer]byte)
	defer sumBuffers.Put(buffer)
	if sum, err = (unsummed{name, p.Info}).sum(path, buffer[:]); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return sum, nil
}

// copied is content that has been put in the staging folder.
type copied struct {
	// sum is empty if that is yet to be worked out.
	name, sum string
	space     int64
	// isNew is false if an earlier copy does as well.
	isNew bool
}

// link keeps a file that is about to lose its name by giving it another. That is no copy, so it
// will not do for a file that can still be written: through another name, or by a process that has it open.
func (r *Recorder) link(p Place, name string) bool {
	return p.Names == 1 && disk.With(p.Path, func(e disk.Entry) error {
		// Where that cannot be told, a change shows when the hash is taken.
		if isBusy, _ := e.IsBeingWritten(); isBusy {
			return unix.EBUSY
		}
		return unix.Linkat(e.Dir, e.Name, unix.AT_FDCWD, r.stagedPath(name), 0)
	}) == nil
}

// keepLarge holds up only the threads that want the same file.
func (r *Recorder) keepLarge(a Actor, p Place, as copied) (kept copied, err error) {
	done := make(chan struct{})
	r.staging.copying[p.Identity] = done
	r.unlocked(a, func() {
		if !p.IsSparse() {
			kept, err = keepPages(r.dir, p, as.name)
			return
		}
		kept = as
		err = disk.With(p.Path, func(e disk.Entry) error { return CopyEntry(r.stagedPath(as.name), e) })
	})
	delete(r.staging.copying, p.Identity)
	close(done)
	return kept, err
}

// awaitCopy returns once no other thread is having a file copied.
func (r *Recorder) awaitCopy(a Actor, file disk.Identity) {
	for r.staging.copying[file] != nil {
		done := r.staging.copying[file]
		r.unlocked(a, func() { <-done })
	}
}

func syncFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(durable.Sync(f), f.Close())
}

func (r *Recorder) makeRoom(a Actor, p Place, d danger) error {
	s := &r.staging
	size := store.SpaceOf(p.Info)
	switch {
	case size > r.store.MaxBytes:
		return errTooBig
	case d != unnamed && p.Size >= largeFile && hasPages(r.dir, p.Identity):
		size = 0 // Most likely, little of it has changed.
	}
	fits := func() bool { return s.usage.Bytes+size <= r.store.MaxBytes }
	if fits() {
		return nil
	}
	if time.Now().Before(s.nextTidy) || r.store.MakeRoom == nil {
		return errStoreIsFull
	}
	var err error
	r.unlocked(a, func() {
		// Some more is freed than is needed, so that the next file does not start this again.
		err = r.store.MakeRoom(size + r.store.MaxBytes/20)
	})
	s.usage, s.added = r.store.Usage(), store.Usage{}
	if fits() {
		return r.openStaging()
	}
	s.nextTidy = time.Now().Add(5 * time.Second)
	return errors.Join(errStoreIsFull, err)
}

func (r *Recorder) openStaging() error {
	if err := r.openChanges(); err != nil || r.staging.ready {
		return err
	}
	if err := os.MkdirAll(r.stagedPath(""), 0o700); err != nil {
		return err
	}
	r.staging.usage = r.store.Usage()
	r.staging.ready = true
	return nil
}

// CopyEntry makes a new file with the content that an entry has now.
func CopyEntry(to string, from disk.Entry) error {
	source, err := from.OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	target, err := disk.Entry{Dir: unix.AT_FDCWD, Name: to, Path: to}.Open(unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL)
	if err != nil {
		return err
	}
	if err := errors.Join(disk.Copy(target, source, info), target.Close()); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return nil
}

// unstage removes the copy of a record that could not be written. A large one that has a hash
// stays, since another record or a later version may need it.
func (r *Recorder) unstage(rec history.Entry, of disk.Identity) {
	if rec.Copy == "" || rec.Sum != "" && rec.Size >= largeFile {
		return
	}
	delete(r.staging.linked, of)
	r.staging.unsummed = slices.DeleteFunc(r.staging.unsummed, func(u unsummed) bool { return u.name == rec.Copy })
	r.staging.summed = slices.DeleteFunc(r.staging.summed, func(p packing) bool { return p.Copy == rec.Copy })
	_ = os.Remove(r.stagedPath(rec.Copy)) // Otherwise the next tidying does.
}

// separate makes sure that a staged hard link is no longer the same file as one in use. It
// still is when the delete that it was made for has failed.
func (r *Recorder) separate(of disk.Identity) error {
	name, isLinked := r.staging.linked[of]
	if !isLinked {
		return nil
	}
	err := separateCopy(r.stagedPath(name))
	if err == nil {
		delete(r.staging.linked, of)
	}
	return err
}

func separateCopy(path string) error {
	staged := disk.Entry{Dir: unix.AT_FDCWD, Name: path, Path: path}
	info, err := staged.Stat()
	if err != nil || info.Names <= 1 {
		return err
	}
	// A process that was killed here may have left one.
	if err := errors.Join(os.RemoveAll(path+".new"), CopyEntry(path+".new", staged)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// separateBefore is separate for a file that is about to change.
func (r *Recorder) separateBefore(p *Place) error {
	if _, isLinked := r.staging.linked[p.Identity]; !isLinked {
		return nil
	}
	err := r.separate(p.Identity)
	if info, statErr := disk.Stat(p.Path); statErr == nil {
		p.Info = info
	}
	return err
}

// TidyDue reports whether the store should be pruned, when no one is waiting for it.
func (r *Recorder) TidyDue() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	u := r.staging.usage
	return u.StagedFiles > mostStaged || u.StagedBytes > 32<<20 || len(r.seen) > 10_000 || r.store.isOverdue()
}

// noteUsage tells the store what the recorder has added.
func (r *Recorder) noteUsage() error {
	if !r.staging.ready {
		return nil
	}
	added := r.staging.added
	added.Bytes += r.commands.Bytes + r.changes.Bytes
	r.staging.added = store.Usage{}
	return r.store.AddUsage(added)
}

// mostStaged is the number of copies from which the store is pruned, which packs them.
const mostStaged = 500

func (s *staging) noteSum(name, sum string) {
	if len(s.summed) < mostStaged && !isDelta(name) {
		s.summed = append(s.summed, packing{name, sum})
	}
}

// newCopyName returns one that no other copy of the session has. The mutex must be held.
func (r *Recorder) newCopyName() string {
	r.staging.count++
	return fmt.Sprint(r.name, "-", r.staging.count)
}
