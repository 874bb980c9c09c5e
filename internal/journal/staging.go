package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/sys/disk"
)

// staging is a recorder's share of the folder where content waits to be packed.
type staging struct {
	// prefix and count make a copy's name.
	prefix string
	count  int
	ready  bool
	// usage is the whole store's, as last measured and with what was added since.
	usage usage
	// nextTidy is when it is again worth trying to make room.
	nextTidy time.Time
	// linked has the copies that are hard links to a file which may still have its name.
	linked map[disk.Identity]string
	// latest is the last copy of each file that was only opened, in case it has not changed.
	latest map[disk.Identity]stagedVersion
}

type stagedVersion struct {
	copy    string
	changed int64
}

var (
	errTooBig      = errors.New("it is larger than the store")
	errTooBigToTry = errors.New("it is too large to copy each time that it is opened")
	errStoreIsFull = errors.New("the store is full of what sessions first changed; " +
		"raise checkpoints.max_total_size_mb, or run `hermes-sh checkpoints clear`")
)

// openedShare is the part of the store that one file which is only opened may take.
const openedShare = 5

func (r *Recorder) stagedPath(name string) string { return filepath.Join(r.dir, stagedDir, name) }

// keep puts a file's content in the staging folder, and returns its name there.
func (r *Recorder) keep(p Place, f fate) (string, error) {
	s := &r.staging
	if last := s.latest[p.Identity]; last.changed == p.Changed && f == opened {
		return last.copy, nil
	}
	if err := r.makeRoom(p, f); err != nil {
		return "", err
	}
	s.count++
	name := fmt.Sprint(s.prefix, "-", s.count)
	err := disk.With(p.Path, func(e disk.Entry) error {
		// A file with another name can still be written, so only its last name is linked.
		if f == unnamed && p.Names == 1 && unix.Linkat(e.Dir, e.Name, unix.AT_FDCWD, r.stagedPath(name), 0) == nil {
			s.linked[p.Identity] = name
			return nil
		}
		return copyEntry(r.stagedPath(name), e)
	})
	if err != nil {
		return "", err
	}
	s.usage.add(p.Info)
	if isSettled := p.Changed < time.Now().UnixNano()-fileTick; f == opened && isSettled && p.Size > 1<<20 {
		if s.latest == nil {
			s.latest = map[disk.Identity]stagedVersion{}
		}
		s.latest[p.Identity] = stagedVersion{name, p.Changed}
	}
	return name, nil
}

func (r *Recorder) makeRoom(p Place, f fate) error {
	s := &r.staging
	switch size := spaceOf(p.Info); {
	case size > r.store.MaxBytes:
		return errTooBig
	case f == opened && size > r.store.MaxBytes/openedShare:
		return errTooBigToTry
	}
	if err := r.openChanges(); err != nil {
		return err
	}
	if !s.ready {
		if err := os.MkdirAll(r.stagedPath(""), 0o700); err != nil {
			return err
		}
		s.usage = r.store.measure()
		s.ready = true
	}
	fits := func() bool { return s.usage.bytes+spaceOf(p.Info) <= r.store.MaxBytes }
	if fits() {
		return nil
	}
	if time.Now().Before(s.nextTidy) {
		return errStoreIsFull
	}
	// Some more is freed than is needed, so that the next file does not start this again.
	_, err := r.store.tidy(spaceOf(p.Info) + r.store.MaxBytes/20)
	s.usage = r.store.measure()
	s.latest = nil
	if fits() {
		return nil
	}
	s.nextTidy = time.Now().Add(5 * time.Second)
	return errors.Join(errStoreIsFull, err)
}

// copyEntry makes a new file with the content that an entry has now.
func copyEntry(to string, from disk.Entry) error {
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

// unstage removes a copy that no record names.
func (r *Recorder) unstage(name string, of disk.Identity) {
	if name != "" && r.staging.latest[of].copy != name {
		delete(r.staging.linked, of)
		_ = os.Remove(r.stagedPath(name)) // Otherwise the next tidying does.
	}
}

// separate makes sure that a staged hard link is no longer the same file as one in use. It
// still is when the delete that it was made for has failed.
func (r *Recorder) separate(of disk.Identity) error {
	name, isLinked := r.staging.linked[of]
	if !isLinked {
		return nil
	}
	path := r.stagedPath(name)
	staged := disk.Entry{Dir: unix.AT_FDCWD, Name: path, Path: path}
	info, err := staged.Stat()
	if err == nil && info.Names > 1 {
		if err = copyEntry(path+".new", staged); err == nil {
			err = os.Rename(path+".new", path)
		}
	}
	if err == nil {
		delete(r.staging.linked, of)
	}
	return err
}

// separateBefore is separate for a file that is about to change.
func (r *Recorder) separateBefore(p *Place) error {
	if _, isLinked := r.staging.linked[p.Identity]; !isLinked {
		return nil
	}
	err := r.separate(p.Identity)
	if info, gone := disk.Stat(p.Path); gone == nil {
		p.Info = info
	}
	return err
}

// TidyDue reports whether [Store.Tidy] should be called, when no one is waiting for it.
func (r *Recorder) TidyDue() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	u := r.staging.usage
	return u.stagedFiles > 500 || u.stagedBytes > 32<<20 || len(r.seen) > 10_000 || r.store.isOverdue()
}
