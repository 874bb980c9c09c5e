package journal

import (
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// Each copy gets a hash, by which damage to it is found. A call does not wait for that: the hash
// is taken when paths are sealed.

// unsummed is a copy, and the file as it was when that was made.
type unsummed struct {
	name string
	of   disk.Info
}

// largestSparseSum is the size from which a file's holes would take too long to hash.
const largestSparseSum = 1 << 30

var errWrittenAfterwards = errors.New("a program that still had it open went on writing to it")

// addSums records the hash of each copy that lacks one.
func (r *Recorder) addSums() error {
	r.mu.Lock()
	waiting := r.staging.unsummed
	r.staging.unsummed = nil
	r.mu.Unlock()
	if len(waiting) == 0 {
		return nil
	}
	var records []history.Entry
	buffer := sumBuffers.Get().(*[copyBuffer]byte)
	defer sumBuffers.Put(buffer)
	for _, u := range waiting {
		if u.of.IsSparse() && u.of.Size > largestSparseSum {
			records = append(records, u.checkSparse(r.stagedPath(u.name)))
			continue
		}
		sum, err := u.sum(r.stagedPath(u.name), buffer[:])
		// A hard link is made a copy of its own before the session writes to its file.
		if errors.Is(err, errWrittenAfterwards) {
			sum, err = u.sum(r.stagedPath(u.name), buffer[:])
		}
		rec := history.Entry{Op: history.OpSum, Time: time.Now().UnixNano(), Copy: u.name, Sum: sum}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue // It has been packed, which names it by its hash, or dropped.
		case err != nil:
			rec.Unsaved = err.Error()
		}
		records = append(records, rec)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(records) == 0 || r.changes == nil || r.isCleared() {
		return nil
	}
	for _, rec := range records {
		if rec.Sum != "" {
			r.staging.noteSum(rec.Copy, rec.Sum)
		}
	}
	return r.addRecords(records...)
}

const copyBuffer = 128 << 10

var sumBuffers = sync.Pool{New: func() any { return new([copyBuffer]byte) }}

func (u unsummed) sum(path string, buffer []byte) (string, error) {
	f, err := disk.Entry{Dir: unix.AT_FDCWD, Name: path, Path: path}.OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := gitobj.NewHash(gitobj.Blob, u.of.Size)
	read, err := io.CopyBuffer(hash, io.LimitReader(f, u.of.Size), buffer)
	var now unix.Stat_t
	failure := unix.Fstat(int(f.Fd()), &now)
	switch err = errors.Join(err, failure); {
	case err != nil:
		return "", err
	case read < u.of.Size, now.Ino == u.of.Inode && now.Mtim.Nano() != u.of.Modified:
		return "", errWrittenAfterwards
	}
	return gitobj.ID(hash.Sum(nil)).String(), nil
}

// checkSparse returns the record of a sparse copy's checksum, which stands in for its hash.
func (u unsummed) checkSparse(path string) history.Entry {
	rec := history.Entry{Op: history.OpSum, Time: time.Now().UnixNano(), Copy: u.name}
	f, err := disk.Open(path)
	if err == nil {
		defer f.Close()
		rec.Checksum, err = checksumOfData(f, u.of.Size)
	}
	if err != nil {
		rec.Unsaved = err.Error()
	}
	return rec
}
