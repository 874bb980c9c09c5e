package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/sys/gitobj"
)

// packing is a line of the log that says under which name a copy was packed.
type packing struct {
	Copy string `json:"copy"`
	Blob string `json:"blob"`
}

// contents reads a session's copies, staged or packed. The store's lock must be held.
type contents struct {
	dir    string
	db     *gitobj.DB
	packed map[string]gitobj.ID
}

func openContents(dir string) (*contents, error) {
	c := &contents{dir: dir, packed: map[string]gitobj.ID{}}
	// A line that cannot be read costs its copy, which is then said to be missing.
	_, err := readLog(filepath.Join(dir, packedLog), func(p *packing) {
		if id, err := gitobj.ParseID(p.Blob); err == nil {
			c.packed[p.Copy] = id
		}
	})
	if err != nil {
		return nil, err
	}
	c.db, err = gitobj.Open(filepath.Join(dir, packsDir))
	return c, err
}

func (c *contents) close() { c.db.Close() }

func (c *contents) staged(name string) disk.Entry {
	path := filepath.Join(c.dir, stagedDir, filepath.Base(name))
	return disk.Entry{Dir: unix.AT_FDCWD, Name: path, Path: path}
}

var errDropped = errors.New("that version is no longer in the store: it gave way to newer ones, or was purged")

// blobOf returns the name of a copy that is in a pack.
func (c *contents) blobOf(name string) (gitobj.ID, bool) {
	id, packed := c.packed[name]
	return id, packed && c.db.Has(id)
}

// lack returns why a keep's content cannot be had, or nil.
func (c *contents) lack(k keep) error {
	if k.size == 0 && k.unsaved == "" {
		return nil
	}
	if k.unsaved != "" {
		return errors.New("it was not saved: " + k.unsaved)
	}
	if _, packed := c.blobOf(k.copy); packed {
		return nil
	}
	info, err := c.staged(k.copy).Stat()
	switch {
	case err != nil:
		return err
	case !info.Exists():
		return errDropped
	case info.Size < k.size:
		return errors.New("a program that still had it open cut it short")
	}
	return nil
}

// copyTo writes a keep's content.
func (c *contents) copyTo(w io.Writer, k keep) error {
	if k.size == 0 {
		return nil
	}
	if id, packed := c.blobOf(k.copy); packed {
		return c.db.Copy(w, id)
	}
	f, err := c.staged(k.copy).OpenAsOwner(unix.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return errDropped
	}
	if err != nil {
		return err
	}
	defer f.Close()
	// A deleted file can still grow, through a descriptor that was open.
	_, err = io.CopyN(w, f, k.size)
	return err
}

// fill writes a keep's content into an empty file.
func (c *contents) fill(to *os.File, k keep, sparse bool) error {
	if !sparse {
		return c.copyTo(to, k)
	}
	if from, err := c.staged(k.copy).OpenAsOwner(unix.O_RDONLY); err == nil {
		defer from.Close()
		return disk.Copy(to, from, disk.Info{Kind: disk.File, Size: k.size})
	}
	holes := &disk.HoleWriter{File: to}
	return errors.Join(c.copyTo(holes, k), holes.Finish())
}

// idOf returns the name that a keep's content has in a pack, or would have.
func (c *contents) idOf(k keep) (gitobj.ID, error) {
	if id, packed := c.blobOf(k.copy); packed {
		return id, nil
	}
	hash := gitobj.NewHash(gitobj.Blob, k.size)
	err := c.copyTo(hash, k)
	return gitobj.ID(hash.Sum(nil)), err
}

// isAt reports whether the file at a path has a keep's content.
func (c *contents) isAt(path string, k keep) bool {
	want, err := c.idOf(k)
	if err != nil {
		return false
	}
	f, err := disk.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := gitobj.NewHash(gitobj.Blob, k.size)
	_, err = io.Copy(hash, io.LimitReader(f, k.size+1))
	return err == nil && gitobj.ID(hash.Sum(nil)) == want
}

// pack moves the staged copies that these keeps name into a new pack.
func (c *contents) pack(keeps []keep) error {
	if err := os.MkdirAll(filepath.Join(c.dir, packsDir), 0o700); err != nil {
		return err
	}
	w, err := c.db.NewWriter()
	if err != nil {
		return err
	}
	defer w.Abort()
	var lines []packing
	for _, k := range keeps {
		id, err := c.packOne(w, k)
		if err != nil {
			return fmt.Errorf("packing %s: %w", c.staged(k.copy).Path, err)
		}
		lines = append(lines, packing{k.copy, id.String()})
		c.packed[k.copy] = id
	}
	log, err := openAppender[packing](filepath.Join(c.dir, packedLog))
	if err != nil {
		return err
	}
	defer log.file.Close()
	if err := errors.Join(w.Finish(), log.add(lines...), log.file.Sync()); err != nil {
		return err
	}
	for _, k := range keeps {
		err = errors.Join(err, os.Remove(c.staged(k.copy).Path))
	}
	return err
}

func (c *contents) packOne(w *gitobj.Writer, k keep) (gitobj.ID, error) {
	id, err := c.idOf(k)
	if err != nil || w.Has(id) {
		return id, err
	}
	f, err := c.staged(k.copy).OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return id, err
	}
	defer f.Close()
	return id, w.AddStream(id, k.size, f)
}
