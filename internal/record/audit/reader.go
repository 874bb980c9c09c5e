package audit

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// Reader reads a log from its oldest record on.
type Reader struct {
	log  Log
	file *os.File
	in   *bufio.Reader
	// partial is the start of a line whose end has not been written.
	partial []byte
	// Torn counts the lines that were not records.
	Torn int
}

// Read calls visit for each record so far, and returns where to follow on from.
func (l Log) Read(visit func(Record)) (*Reader, error) {
	r := &Reader{log: l}
	for n := olderParts; n >= 0; n-- {
		if err := r.open(l.part(n)); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err = errors.Join(err, r.drain(visit)); err != nil {
			r.Close()
			return r, err
		}
	}
	return r, nil
}

func (r *Reader) open(path string) error {
	f, err := os.Open(path)
	if err == nil {
		r.Close()
		r.file = f
		r.in = bufio.NewReader(f)
		r.partial = nil
	}
	return err
}

// Close releases the file.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}

func (r *Reader) drain(visit func(Record)) error {
	for r.in != nil {
		line, err := r.in.ReadBytes('\n')
		r.partial = append(r.partial, line...)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		var record Record
		if json.Unmarshal(r.partial, &record) == nil && record.Version > 0 {
			visit(record)
		} else {
			r.Torn++
		}
		r.partial = nil
	}
	return nil
}

// Follow calls visit for each new record, across rotations, until ctx ends.
func (r *Reader) Follow(ctx context.Context, visit func(Record)) error {
	for tick := time.Tick(200 * time.Millisecond); ; {
		now, statErr := os.Stat(r.log.Path)
		if err := r.drain(visit); err != nil {
			return err
		}
		if was, err := r.file.Stat(); statErr == nil &&
			(err != nil || !os.SameFile(was, now)) && r.open(r.log.Path) == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}
