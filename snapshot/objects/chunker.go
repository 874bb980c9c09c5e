package objects

import (
	"bytes"
	"cmp"

	"github.com/cespare/xxhash/v2"
)

const (
	smallestChunk = 16 << 10
	// usualGrowth is by how much a chunk is larger than the smallest, on average.
	usualGrowth = 64 << 10
	// largestChunk is the size from which a chunk ends in any case.
	largestChunk = 8 * usualGrowth
	// mostAdding is how many chunks are compressed at once.
	mostAdding = 4
)

// Chunker stores a table's rows, or a dump, as a list of chunks. A chunk ends after a line whose hash says so.
// So two versions that differ in a few places share all their other chunks.
type Chunker struct {
	content Content
	// pending is the next chunk. It has so many whole lines, which end at lineStart.
	pending          []byte
	lines, lineStart int

	adding []chan addedChunk
	chunks []Chunk
	err    error
}

type addedChunk struct {
	Chunk
	err error
}

// NewChunker returns one that adds to some content.
func NewChunker(content Content) *Chunker { return &Chunker{content: content} }

// Write takes any bytes.
func (c *Chunker) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		c.pending = append(c.pending, line...)
		if line[len(line)-1] != '\n' && len(c.pending) < largestChunk {
			continue
		}
		if err := c.endLine(xxhash.Sum64(c.pending[c.lineStart:])); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// endLine is given the hash of the line that has just been added to the pending chunk.
func (c *Chunker) endLine(hash uint64) error {
	// The longer a line is, the likelier it ends the chunk.
	isEnd := hash%usualGrowth < uint64(len(c.pending)-c.lineStart)
	c.lines++
	c.lineStart = len(c.pending)
	if isEnd && len(c.pending) >= smallestChunk || len(c.pending) >= largestChunk {
		c.endChunk()
		c.await(mostAdding)
	}
	return c.err
}

func (c *Chunker) endChunk() {
	data, lines := c.pending, c.lines
	c.pending, c.lines, c.lineStart = make([]byte, 0, cap(data)/2), 0, 0
	added := make(chan addedChunk, 1)
	c.adding = append(c.adding, added)
	go func() {
		id, err := c.content.Add(data)
		added <- addedChunk{Chunk{id, lines}, err}
	}()
}

// await waits until at most so many chunks are still being added.
func (c *Chunker) await(most int) {
	for ; len(c.adding) > most; c.adding = c.adding[1:] {
		added := <-c.adding[0]
		c.chunks = append(c.chunks, added.Chunk)
		c.err = cmp.Or(c.err, added.err)
	}
}

// Finish must be called also after a failure. It returns the chunks in order.
func (c *Chunker) Finish() ([]Chunk, error) {
	if len(c.pending) > 0 {
		c.endChunk()
	}
	c.await(0)
	return c.chunks, c.err
}
