package resource

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// A dump is stored in chunks whose ends depend only on the bytes just before them. So two dumps that
// differ in a few rows share all their other chunks.

const (
	smallestChunk = 32 << 10
	largestChunk  = 512 << 10
	// chunkBits makes a chunk end after about 64 KiB more than the smallest.
	chunkBits = 16
)

// Version is one state of a resource, as ids of the store's content.
type Version struct {
	// ID is that of its summary's content.
	ID string `json:"id"`
	// Chunks are those of its dump. A database's are listed in its summary.
	Chunks []string `json:"chunks,omitempty"`
	// Added is the space that it took when it was saved.
	Added int64 `json:"added"`
}

// ErrOverLimit is the failure for a resource that is too large to be saved.
var ErrOverLimit = &Fixable{errors.New("it is larger than checkpoints.database_mb"), "raise checkpoints.database_mb"}

// chunker cuts what is written to it into chunks, and adds those to a pack on all processors.
type chunker struct {
	pack *gitobj.Writer
	// left is how many more bytes it takes.
	left    int64
	pending []byte
	rolling uint64

	ids     []*gitobj.ID
	workers chan struct{}
	adding  sync.WaitGroup
	// err is the first failure to add a chunk.
	err atomic.Pointer[error]
}

func newChunker(pack *gitobj.Writer, limit int64) *chunker {
	return &chunker{pack: pack, left: limit, workers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))}
}

func (c *chunker) Write(data []byte) (int, error) {
	if c.left -= int64(len(data)); c.left < 0 {
		c.fail(ErrOverLimit)
	}
	if err := c.err.Load(); err != nil {
		return 0, *err
	}
	for rest := data; len(rest) > 0; {
		n, isEnd := c.nextEnd(rest)
		c.pending, rest = append(c.pending, rest[:n]...), rest[n:]
		if isEnd {
			c.cut()
		}
	}
	return len(data), nil
}

// nextEnd returns how much of some data belongs to the pending chunk, and whether that ends there.
func (c *chunker) nextEnd(data []byte) (n int, isEnd bool) {
	room := min(len(data), largestChunk-len(c.pending))
	rolling := c.rolling
	for n = min(max(smallestChunk-len(c.pending), 0), room); n < room && !isEnd; n++ {
		// Each byte has left the hash after 64 more.
		rolling = rolling<<1 + (uint64(data[n])+1)*0x9e3779b97f4a7c15
		isEnd = (rolling*0xff51afd7ed558ccd)>>(64-chunkBits) == 1
	}
	c.rolling = rolling
	return n, isEnd || len(c.pending)+n == largestChunk
}

func (c *chunker) cut() {
	chunk, id := c.pending, new(gitobj.ID)
	c.pending, c.rolling = make([]byte, 0, 4*smallestChunk), 0
	c.ids = append(c.ids, id)
	c.workers <- struct{}{}
	c.adding.Go(func() {
		var err error
		if *id, err = c.pack.Add(gitobj.Blob, chunk); err != nil {
			c.fail(err)
		}
		<-c.workers
	})
}

func (c *chunker) fail(err error) { c.err.CompareAndSwap(nil, &err) }

// finish returns the chunks' ids, in order.
func (c *chunker) finish() (ids []string, err error) {
	if len(c.pending) > 0 {
		c.cut()
	}
	c.adding.Wait()
	if failure := c.err.Load(); failure != nil {
		return nil, *failure
	}
	for _, id := range c.ids {
		ids = append(ids, id.String())
	}
	return ids, nil
}

func copyChunks(w io.Writer, db *gitobj.DB, chunks []string) error {
	for _, chunk := range chunks {
		id, err := gitobj.ParseID(chunk)
		if err = cmp.Or(err, db.Copy(w, id)); err != nil {
			return err
		}
	}
	return nil
}

func readSummary(db *gitobj.DB, v *Version) (s Summary, err error) {
	var data bytes.Buffer
	if err := copyChunks(&data, db, []string{v.ID}); err != nil {
		return s, err
	}
	err = json.Unmarshal(data.Bytes(), &s)
	return s, err
}
