package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// packing is a line of the log that says under which name a copy was packed.
type packing struct {
	Copy string `json:"copy"`
	Blob string `json:"blob"`
}

// dropping is a line of the log of the copies that were freed.
type dropping struct {
	Copy string `json:"copy"`
}

// Contents reads a session's copies, staged or packed.
type Contents struct {
	// session is nil where only its folder is known.
	session *Session
	// dir is the session's folder. If it has parts, folderOfCopy says which of theirs has each copy.
	dir          string
	folderOfCopy map[string]string
	db           *gitobj.DB
	packed       map[string]gitobj.ID
	// bases and lacking remember what has been found of deltas.
	bases   map[string]version
	lacking map[string]error
	// growing has the files whose content is their own start, once they have been opened.
	growing map[string]*os.File
	unlock  func()
}

// Contents opens what a session has saved, and all that checkpoints have. It must be closed soon,
// since pruning waits for that.
func (s Store) Contents(session *Session) (*Contents, error) {
	unlock, err := s.lockForReading()
	if err != nil {
		return nil, err
	}
	c, err := s.contentsOf(session.dir)
	if err != nil {
		unlock()
		return nil, err
	}
	c.session, c.unlock, c.folderOfCopy = session, unlock, session.folderOfCopy
	for _, part := range session.Parts {
		if err := c.open(part.dir); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// contentsOf is for a caller that holds the journal's lock.
func (s Store) contentsOf(dir string) (c *Contents, err error) {
	c = &Contents{
		dir:     dir,
		packed:  map[string]gitobj.ID{},
		bases:   map[string]version{},
		lacking: map[string]error{},
		growing: map[string]*os.File{},
		unlock:  func() {},
	}
	if c.db, err = s.OpenContent(); err != nil {
		return nil, err
	}
	if err := c.open(dir); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// open adds the packed copies of a session's folder.
func (c *Contents) open(dir string) error {
	packed, err := readPacked(dir)
	maps.Copy(c.packed, packed)
	// Some of them may have been packed since the store was opened.
	return errors.Join(err, c.db.Refresh())
}

// readPacked returns the id of each of a session's copies that has been packed.
func readPacked(dir string) (map[string]gitobj.ID, error) {
	packed := map[string]gitobj.ID{}
	// A line that cannot be read costs its copy, which is then said to be missing.
	_, err := store.ReadLog(filepath.Join(dir, packedLog), func(p *packing) {
		if id, err := gitobj.ParseID(p.Blob); err == nil {
			packed[p.Copy] = id
		}
	})
	return packed, err
}

// Close lets go of the store.
func (c *Contents) Close() {
	defer c.unlock()
	c.db.Close()
	for _, f := range c.growing {
		f.Close()
	}
}

func (c *Contents) staged(name string) disk.Entry {
	path := filepath.Join(cmp.Or(c.folderOfCopy[name], c.dir), stagedDir, filepath.Base(name))
	return disk.Entry{Dir: unix.AT_FDCWD, Name: path, Path: path}
}

func (c *Contents) openStaged(name string) (*os.File, error) {
	f, err := c.staged(name).OpenAsOwner(unix.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errDropped
	}
	return f, err
}

// errDamaged says that stored content is not what was saved.
var errDamaged = errors.New("its copy in the store is damaged")

var (
	errDropped   = errors.New("that version is no longer in the store: it gave way to newer ones, or was purged")
	errRewritten = errors.New("it was too large to copy, and has been changed other than at its end")
)

// blobOf returns the name of a copy that is in a pack.
func (c *Contents) blobOf(name string) (gitobj.ID, bool) {
	id, packed := c.packed[name]
	return id, packed && c.db.Has(id)
}

// Lack returns why some content cannot be had, or nil. It does not read that content.
func (c *Contents) Lack(k history.Content) error {
	switch {
	case k.Unsaved != "":
		return errors.New("it was not saved: " + k.Unsaved)
	case k.Size == 0 || k.Merged != nil:
		return nil
	case k.Whole != nil:
		return c.Lack(*k.Whole)
	case k.Ends != "":
		_, err := c.openGrowing(k)
		return err
	case k.Copy == "":
		if id, err := gitobj.ParseID(k.Sum); err != nil || !c.db.Has(id) {
			return errDropped
		}
		return nil
	}
	return c.lackOf(version{Copy: k.Copy, Size: k.Size})
}

func (c *Contents) lackOf(v version) error {
	if _, packed := c.blobOf(v.Copy); packed {
		return nil
	}
	if isDelta(v.Copy) {
		if _, isKnown := c.lacking[v.Copy]; !isKnown {
			base, err := c.baseOf(v.Copy)
			if err == nil {
				err = c.lackOf(base)
			}
			c.lacking[v.Copy] = err
		}
		return c.lacking[v.Copy]
	}
	info, err := c.staged(v.Copy).Stat()
	switch {
	case err != nil:
		return err
	case !info.Exists():
		return errDropped
	case info.Size < v.Size:
		return fmt.Errorf("%w: it has been cut short", errDamaged)
	}
	return nil
}

// openGrowing returns the file whose start is some content. It stays open, since an undo may move it.
func (c *Contents) openGrowing(k history.Content) (f *os.File, err error) {
	if f = c.growing[k.Path]; f == nil {
		if f, err = disk.Open(k.Path); err != nil {
			return nil, history.ErrMovedAway
		}
		c.growing[k.Path] = f
	}
	return f, nil
}

// CheckStart makes sure that a file which was only added to still starts with the content that it had.
func (c *Contents) CheckStart(k history.Content) error {
	if k.Ends == "" || k.Whole != nil {
		return nil
	}
	return c.copyStart(io.Discard, k)
}

// CopyTo writes some content. If that proves not to be what was saved, all that has been
// written must be thrown away.
func (c *Contents) CopyTo(w io.Writer, k history.Content) error {
	switch {
	case k.Size == 0:
		return nil
	case k.Merged != nil:
		_, err := w.Write(k.Merged)
		return err
	case k.Ends != "":
		return c.copyStart(w, k)
	case k.Copy == "":
		id, err := c.idOf(k)
		return cmp.Or(err, c.db.Copy(w, id))
	}
	if err := c.checkUnhashed(k); err != nil {
		return err
	}
	hash := gitobj.NewHash(gitobj.Blob, k.Size)
	copyVersion := c.copyStored
	if isDelta(k.Copy) {
		copyVersion = c.copyDelta
	}
	if err := copyVersion(io.MultiWriter(w, hash), version{Copy: k.Copy, Size: k.Size}); err != nil {
		return err
	}
	if k.Sum != "" && k.Sum != gitobj.ID(hash.Sum(nil)).String() {
		return errDamaged
	}
	return nil
}

// copyStored writes a copy that is whole.
func (c *Contents) copyStored(w io.Writer, v version) error {
	if id, packed := c.blobOf(v.Copy); packed {
		return c.db.Copy(w, id)
	}
	f, err := c.openStaged(v.Copy)
	if err != nil {
		return err
	}
	defer f.Close()
	// A deleted file can still grow, through a descriptor that was open.
	if _, err = io.CopyN(w, f, v.Size); errors.Is(err, io.EOF) {
		return errDamaged
	}
	return err
}

// copyStart writes the content of a file from before it was added to.
func (c *Contents) copyStart(w io.Writer, k history.Content) (err error) {
	check := digestLike(k.Ends, k.Size)
	start := &startWriter{to: io.MultiWriter(w, check), left: k.Size}
	if k.Whole != nil {
		err = c.CopyTo(start, *k.Whole)
	} else if f, openErr := c.openGrowing(k); openErr != nil {
		err = openErr
	} else {
		_, err = io.CopyBuffer(start, io.NewSectionReader(f, 0, k.Size), make([]byte, copyBuffer))
	}
	if err == nil && (start.left > 0 || check.String() != k.Ends) {
		return errRewritten
	}
	return err
}

// checkUnhashed finds damage to a staged copy that has no hash.
func (c *Contents) checkUnhashed(k history.Content) error {
	if _, isPacked := c.blobOf(k.Copy); k.Sum != "" || isPacked {
		return nil
	}
	// A hard link is the very file that was deleted, and any write to it shows in its time.
	info, _ := c.staged(k.Copy).Stat() // One that is missing is reported when it is read.
	isLink := info.Exists() && info.Inode == k.Inode
	if isLink && info.Modified != k.Modified && k.Checksum == "" {
		return errDamaged
	}
	if k.Checksum == "" {
		return nil
	}
	f, err := c.openStaged(k.Copy)
	if err != nil {
		return err
	}
	defer f.Close()
	checksum, err := checksumOfData(f, k.Size)
	if err == nil && checksum != k.Checksum {
		return errDamaged
	}
	return err
}

// Fill writes some content into an empty file.
func (c *Contents) Fill(to *os.File, k history.Content, sparse bool) error {
	if !sparse {
		return c.CopyTo(to, k)
	}
	// Only the copy itself has the very same holes.
	from, openErr := c.openStaged(k.Copy)
	if openErr != nil || k.Copy == "" {
		holes := &disk.HoleWriter{File: to}
		return errors.Join(c.CopyTo(holes, k), holes.Finish())
	}
	defer from.Close()
	if err := c.Check(k); err != nil {
		return err
	}
	return disk.Copy(to, from, disk.Info{Kind: disk.File, Size: k.Size})
}

// idOf returns the name that some content has in a pack, or would have.
func (c *Contents) idOf(k history.Content) (gitobj.ID, error) {
	if k.Sum != "" {
		return gitobj.ParseID(k.Sum)
	}
	if id, packed := c.blobOf(k.Copy); packed {
		return id, nil
	}
	hash := gitobj.NewHash(gitobj.Blob, k.Size)
	err := c.CopyTo(hash, k)
	return gitobj.ID(hash.Sum(nil)), err
}

// IsAt reports whether the file at a path has some content.
func (c *Contents) IsAt(path string, k history.Content) bool {
	want, err := c.idOf(k)
	if err != nil {
		return false
	}
	f, err := disk.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := gitobj.NewHash(gitobj.Blob, k.Size)
	_, err = io.Copy(hash, io.LimitReader(f, k.Size+1))
	return err == nil && gitobj.ID(hash.Sum(nil)) == want
}

// Check reads some content, and returns why it is not what was saved, or nil.
func (c *Contents) Check(k history.Content) error {
	if k.Checksum != "" {
		return c.checkUnhashed(k)
	}
	if k.Copy != "" && k.Sum == "" && k.Size > largestSparseSum {
		return errors.Join(c.lackOf(version{Copy: k.Copy, Size: k.Size}), c.checkUnhashed(k))
	}
	return c.CopyTo(io.Discard, k)
}
