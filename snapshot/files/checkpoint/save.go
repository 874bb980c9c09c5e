package checkpoint

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// job is a file or link whose content is to be saved.
type job struct {
	path string
	node *node
}

// jobsOf returns the files at and beneath path whose content is not yet known.
func jobsOf(n *node, path string) (jobs []job, bytes int64) {
	var visit func(dir string, n *node)
	visit = func(dir string, n *node) {
		if n.kind != folder && (n.failure != nil || n.id != gitobj.ID{}) {
			return
		}
		here := path
		if dir != "" {
			here = paths.Child(dir, n.name)
		}
		if n.kind != folder {
			jobs, bytes = append(jobs, job{here, n}), bytes+n.info.Size
		}
		for _, c := range n.children {
			visit(here, c)
		}
	}
	visit("", n)
	return jobs, bytes
}

// sourceError is a failure to read a file, as opposed to one of the store's.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

var errLate = errors.New("the time budget is spent")

// bufferSize is the size up to which a file is read in one piece.
const bufferSize = 4 << 20

// saver puts files into a pack.
type saver struct {
	*repo
	w *gitobj.Writer
	// verify makes sure that content which is stored already can be read back.
	verify bool
	// ctx ends the saving.
	ctx  context.Context
	pace Pace
}

func (s *saver) workers() int {
	if s.pace == InBackground {
		return max(runtime.GOMAXPROCS(0)/2, 1)
	}
	// While one waits for the disk, another can compress.
	return runtime.GOMAXPROCS(0) + 1
}

// save sets each node's id or failure. It returns the first error that is not
// one file's own, which includes lack of room unless past that is asked for.
func (s *saver) save(jobs []job, pastLimit bool) error {
	var next atomic.Int64
	var fatal atomic.Pointer[error]
	var wg sync.WaitGroup
	for worker := range min(s.workers(), 8, len(jobs)) {
		wg.Go(func() {
			var buf []byte
			for i := int(next.Add(1)) - 1; i < len(jobs) && fatal.Load() == nil; i = int(next.Add(1)) - 1 {
				if worker == 0 && s.Progress != nil {
					s.Progress(i, len(jobs))
				}
				err := s.saveOne(jobs[i], &buf)
				_, isUnreadable := errors.AsType[sourceError](err)
				if isUnreadable || errors.Is(err, gitobj.ErrChanged) || pastLimit && errors.Is(err, gitobj.ErrLimit) {
					jobs[i].node.failure = err
				} else if err != nil {
					fatal.CompareAndSwap(nil, &err)
				}
			}
		})
	}
	if wg.Wait(); fatal.Load() != nil {
		return *fatal.Load()
	}
	return nil
}

func (s *saver) saveOne(j job, buf *[]byte) error {
	if s.ctx.Err() != nil {
		return errLate
	}
	if *buf == nil {
		*buf = make([]byte, bufferSize)
	}
	add := s.w.Add
	if s.verify {
		add = s.w.AddChecked
	}
	return readContent(j, *buf, func(data []byte) (err error) {
		j.node.id, err = add(gitobj.Blob, data)
		return err
	}, func(id gitobj.ID, size int64, content io.Reader) error {
		j.node.id = id
		if s.verify {
			s.w.Check(id)
		}
		if s.w.Has(id) {
			return nil
		}
		return s.w.AddStream(id, size, content)
	})
}

// readContent hands a link's or small file's content to small, and a large
// file's name, size and content to large.
func readContent(j job, buf []byte, small func([]byte) error, large func(gitobj.ID, int64, io.Reader) error) error {
	if j.node.kind == link {
		text, err := os.Readlink(j.path)
		if err != nil {
			return sourceError{err}
		}
		return small([]byte(text))
	}
	fd, err := unix.Open(j.path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return sourceError{err}
	}
	defer unix.Close(fd)
	n, err := io.ReadFull(descriptor(fd), buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return small(buf[:n])
	} else if err != nil {
		return err
	}
	size := max(j.node.info.Size, int64(n))
	h := gitobj.NewHash(gitobj.Blob, size)
	h.Write(buf)
	if rest, err := io.CopyBuffer(h, io.LimitReader(descriptor(fd), size-int64(n)), buf); err != nil {
		return err
	} else if rest+int64(n) != size {
		return gitobj.ErrChanged
	}
	if _, err := unix.Seek(fd, 0, io.SeekStart); err != nil {
		return sourceError{err}
	}
	return large(gitobj.ID(h.Sum(nil)), size, descriptor(fd))
}

// descriptor reads without the system calls that an os.File adds to each file.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	for {
		switch n, err := unix.Read(int(d), p); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, sourceError{err}
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

// contentID returns the name that a file's content would have in the store.
func contentID(j job, buf []byte) (id gitobj.ID, err error) {
	err = readContent(j, buf, func(data []byte) error {
		id = gitobj.Sum(gitobj.Blob, data)
		return nil
	}, func(sum gitobj.ID, _ int64, _ io.Reader) error {
		id = sum
		return nil
	})
	return id, err
}
