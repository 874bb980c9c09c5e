package objects

import (
	"bytes"
	"errors"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// Content has the chunks of rows. It must be safe for concurrent use.
type Content interface {
	Read(id string) ([]byte, error)
	Add(data []byte) (id string, err error)
	Has(id string) bool
}

// Packs is the content in a store. What is added can be read once [Packs.Flush] has returned.
type Packs struct {
	DB *gitobj.DB
	// Room is how many bytes may be added, and Added how many have been flushed.
	Room, Added int64

	mu   sync.Mutex
	pack *gitobj.Writer
}

// Read implements [Content].
func (p *Packs) Read(id string) ([]byte, error) {
	parsed, err := gitobj.ParseID(id)
	if err != nil {
		return nil, err
	}
	return p.DB.Read(parsed)
}

// Has implements [Content].
func (p *Packs) Has(id string) bool {
	parsed, err := gitobj.ParseID(id)
	return err == nil && p.DB.Has(parsed)
}

// Add implements [Content].
func (p *Packs) Add(data []byte) (string, error) {
	pack, err := p.writer()
	if err != nil {
		return "", err
	}
	id, err := pack.Add(gitobj.Blob, data)
	return id.String(), err
}

func (p *Packs) writer() (_ *gitobj.Writer, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pack == nil {
		if p.pack, err = p.DB.NewWriter(); err == nil {
			p.pack.SetLimit(p.Room - p.Added)
		}
	}
	return p.pack, err
}

// Flush makes what has been added outlast a power cut, and finds what other processes have added.
func (p *Packs) Flush() (err error) {
	if p.pack != nil {
		p.Added += p.pack.Size()
		err = p.pack.Finish()
		p.Close()
	}
	return errors.Join(err, p.DB.Refresh())
}

// Close gives up what has not been flushed.
func (p *Packs) Close() {
	if p.pack != nil {
		p.pack.Abort()
		p.pack = nil
	}
}

// A chunk ends after a row whose hash says so. So two versions that differ in a few rows share all their other chunks.
const (
	smallestChunk = 16 << 10
	// usualGrowth is by how much a chunk is larger than the smallest, on average.
	usualGrowth = 64 << 10
	// mostAdding is how many chunks are compressed at once.
	mostAdding = 4
)

// Writer stores the rows of one object.
type Writer struct {
	content Content
	rows    Rows
	// pending has the rows of the next chunk, each with a newline, and pendingRows their number.
	pending     []byte
	pendingRows int
	adding      []chan addedChunk
}

type addedChunk struct {
	Chunk
	err error
}

// NewWriter returns one for rows of some layout.
func NewWriter(content Content, layout Layout) *Writer {
	return &Writer{content: content, rows: Rows{Layout: layout}}
}

// Add takes a row, which it does not keep.
func (w *Writer) Add(row Row) error {
	sum := w.rows.SumOf(row)
	w.rows.Count++
	w.rows.Bytes += int64(len(row))
	w.rows.Sum += sum
	w.pending = append(append(w.pending, row...), '\n')
	w.pendingRows++
	if len(w.pending) < smallestChunk || sum%usualGrowth > uint64(len(row)) && len(w.pending) < 8*usualGrowth {
		return nil
	}
	w.endChunk()
	return w.await(mostAdding)
}

func (w *Writer) endChunk() {
	data, rows, added := w.pending, w.pendingRows, make(chan addedChunk, 1)
	w.pending, w.pendingRows, w.adding = make([]byte, 0, cap(data)/2), 0, append(w.adding, added)
	go func() {
		id, err := w.content.Add(data)
		added <- addedChunk{Chunk{id, rows}, err}
	}()
}

// await waits until at most so many chunks are still being added.
func (w *Writer) await(most int) (err error) {
	for ; len(w.adding) > most; w.adding = w.adding[1:] {
		added := <-w.adding[0]
		w.rows.Chunks = append(w.rows.Chunks, added.Chunk)
		if err == nil {
			err = added.err
		}
	}
	return err
}

// Finish must be called also after a failure. It returns all the rows that were added.
func (w *Writer) Finish() (*Rows, error) {
	if w.pendingRows > 0 {
		w.endChunk()
	}
	err := w.await(0)
	return &w.rows, err
}

// Each calls f for each row. Nil has none.
func (r *Rows) Each(content Content, f func(Row) error) error { return eachRow(content, r.chunks(), f) }

func eachRow(content Content, chunks []Chunk, f func(Row) error) error {
	for _, chunk := range chunks {
		data, err := content.Read(chunk.ID)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(data) {
			if err := f(line[:len(line)-1]); err != nil {
				return err
			}
		}
	}
	return nil
}
