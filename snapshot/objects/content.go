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

// Writer stores the rows of one object.
type Writer struct {
	chunker *Chunker
	rows    Rows
}

// NewWriter returns one for rows of some layout.
func NewWriter(content Content, layout Layout) *Writer {
	return &Writer{NewChunker(content), Rows{Layout: layout}}
}

// Add takes a row, which it does not keep.
func (w *Writer) Add(row Row) error {
	sum := w.rows.SumOf(row)
	w.rows.Count++
	w.rows.Bytes += int64(len(row))
	w.rows.Sum += sum
	w.chunker.pending = append(append(w.chunker.pending, row...), '\n')
	return w.chunker.endLine(sum)
}

// Finish must be called also after a failure. It returns all the rows that were added.
func (w *Writer) Finish() (_ *Rows, err error) {
	w.rows.Chunks, err = w.chunker.Finish()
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
