package gitobj

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

var (
	// ErrLimit says that an object would take the pack past its limit.
	ErrLimit = errors.New("no room in the store")
	// ErrChanged says that content differs from what it was a moment before.
	ErrChanged = errors.New("it changed while it was being saved")
)

type placed struct {
	offset int64
	crc    uint32
}

// Writer adds objects to a new pack. Its methods may be called concurrently.
type Writer struct {
	db *DB
	// corrupt has the stored objects that do not count.
	corrupt sync.Map

	mu      sync.Mutex
	file    *os.File
	out     *bufio.Writer
	size    int64
	limit   int64
	objects map[ID]placed

	// flushing has the result of a flush that was begun at the size flushedAt.
	flushing  chan error
	flushedAt int64
}

// NewWriter starts a pack. Call Abort when done, even after Finish.
func (db *DB) NewWriter() (*Writer, error) {
	f, err := os.CreateTemp(db.dir, "tmp_pack_")
	if err != nil {
		return nil, err
	}
	w := &Writer{
		db:      db,
		file:    f,
		out:     bufio.NewWriterSize(f, 256<<10),
		size:    packHeader,
		limit:   math.MaxInt64,
		objects: map[ID]placed{},
	}
	_, err = w.out.Write(make([]byte, packHeader))
	return w, err
}

// SetLimit makes blobs fail with [ErrLimit] past a size of the pack.
func (w *Writer) SetLimit(bytes int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.limit = bytes
}

// Size returns the bytes written so far.
func (w *Writer) Size() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.size
}

// Has reports whether an object is stored or has been added.
func (w *Writer) Has(id ID) bool {
	if _, isCorrupt := w.corrupt.Load(id); !isCorrupt && w.db.Has(id) {
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_, ok := w.objects[id]
	return ok
}

// Check reads a stored object back. If that fails, it no longer counts as stored.
func (w *Writer) Check(id ID) {
	if w.db.Has(id) && w.db.Copy(io.Discard, id) != nil {
		w.corrupt.Store(id, true)
	}
}

type deflater struct {
	z   *zlib.Writer
	buf bytes.Buffer
}

var deflaters sync.Pool

func getDeflater() *deflater {
	if d, ok := deflaters.Get().(*deflater); ok {
		return d
	}
	z, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // The level is valid.
	return &deflater{z: z}
}

func header(kind Kind, size int64) []byte {
	b := []byte{byte(kind)<<4 | byte(size&15)}
	if size > 15 {
		b[0] |= 0x80
		b = binary.AppendUvarint(b, uint64(size>>4))
	}
	return b
}

// Add stores an object unless it is there already.
func (w *Writer) Add(kind Kind, data []byte) (ID, error) {
	id := Sum(kind, data)
	if w.Has(id) {
		return id, nil
	}
	d := getDeflater()
	defer deflaters.Put(d)
	d.buf.Reset()
	d.buf.Write(header(kind, int64(len(data))))
	d.z.Reset(&d.buf)
	if _, err := d.z.Write(data); err != nil {
		return id, err
	}
	if err := d.z.Close(); err != nil {
		return id, err
	}
	return id, w.append(id, func(out io.Writer) error {
		_, err := out.Write(d.buf.Bytes())
		return err
	})
}

// AddStream stores a blob of any size whose name is already known.
func (w *Writer) AddStream(id ID, size int64, content io.Reader) error {
	d := getDeflater()
	defer deflaters.Put(d)
	return w.append(id, func(out io.Writer) error {
		if _, err := out.Write(header(Blob, size)); err != nil {
			return err
		}
		d.z.Reset(out)
		h := NewHash(Blob, size)
		if _, err := io.Copy(io.MultiWriter(d.z, h), io.LimitReader(content, size)); err != nil {
			return err
		}
		if ID(h.Sum(nil)) != id {
			return ErrChanged
		}
		return d.z.Close()
	})
}

// entryWriter counts and checks one object's bytes on their way to the pack.
type entryWriter struct {
	w   *Writer
	crc uint32
}

func (e *entryWriter) Write(p []byte) (int, error) {
	if e.w.size+int64(len(p)) > e.w.limit {
		return 0, ErrLimit
	}
	e.crc = crc32.Update(e.crc, crc32.IEEETable, p)
	e.w.size += int64(len(p))
	return e.w.out.Write(p)
}

func (w *Writer) append(id ID, write func(io.Writer) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, added := w.objects[id]; added {
		return nil
	}
	start, entry := w.size, entryWriter{w: w}
	if err := write(&entry); err != nil {
		if w.size == start {
			return err
		}
		// After a failure to write, the buffer only repeats that.
		if failure := w.cut(start); !errors.Is(err, failure) {
			return errors.Join(err, failure)
		}
		return err
	}
	w.objects[id] = placed{start, entry.crc}
	// The disk works while the processors do, which leaves little for the last flush.
	if w.size-w.flushedAt < smallPack || w.flushing != nil && len(w.flushing) == 0 {
		return nil
	}
	err, flushing := w.flushed(), make(chan error, 1)
	w.flushing, w.flushedAt = flushing, w.size
	go func() { flushing <- durable.Sync(w.file) }()
	return err
}

// flushed waits for the flush that is under way, if any.
func (w *Writer) flushed() (err error) {
	if w.flushing != nil {
		err, w.flushing = <-w.flushing, nil
	}
	return err
}

func (w *Writer) cut(size int64) error {
	if err := w.out.Flush(); err != nil {
		return err
	}
	w.size = size
	_, err := w.file.Seek(size, io.SeekStart)
	return errors.Join(err, w.file.Truncate(size))
}

// Truncate takes back the objects added since the pack had this size.
func (w *Writer) Truncate(size int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.objects, func(_ ID, p placed) bool { return p.offset >= size })
	return w.cut(size)
}

// Abort removes the pack unless it was finished.
func (w *Writer) Abort() {
	_ = w.file.Close()
	_ = os.Remove(w.file.Name())
}

// Finish makes the objects durable and part of the DB.
func (w *Writer) Finish() error {
	if len(w.objects) == 0 {
		return nil
	}
	if err := w.out.Flush(); err != nil {
		return err
	}
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(w.objects)))
	if _, err := w.file.WriteAt(header, 0); err != nil {
		return err
	}
	h := sha1.New()
	buffer := make([]byte, min(w.size, 256<<10))
	if _, err := io.CopyBuffer(h, io.NewSectionReader(w.file, 0, w.size), buffer); err != nil {
		return err
	}
	sum := ID(h.Sum(nil))
	_, err := w.file.Write(sum[:])
	if err = errors.Join(err, w.flushed(), durable.Sync(w.file)); err != nil {
		return err
	}
	base := filepath.Join(w.db.dir, packPrefix+sum.String())
	if err := os.Rename(w.file.Name(), base+".pack"); err != nil {
		return err
	}
	if err := durable.WriteFile(base+".idx", w.db.dir, index(w.objects, sum), 0o600); err != nil {
		return err
	}
	// It may have the very content of one that was damaged, and so its name.
	w.db.Damaged = slices.DeleteFunc(w.db.Damaged, func(damaged string) bool { return damaged == base })
	return w.db.add(base)
}

// index returns a pack's index, in git's version 2.
func index(objects map[ID]placed, packSum ID) []byte {
	ids := slices.SortedFunc(maps.Keys(objects), func(a, b ID) int { return bytes.Compare(a[:], b[:]) })
	out := append(make([]byte, 0, indexHeader+28*len(ids)+2*sha1.Size), indexMagic...)
	for b, n := 0, 0; b < 256; b++ {
		for n < len(ids) && int(ids[n][0]) == b {
			n++
		}
		out = binary.BigEndian.AppendUint32(out, uint32(n))
	}
	for _, id := range ids {
		out = append(out, id[:]...)
	}
	for _, id := range ids {
		out = binary.BigEndian.AppendUint32(out, objects[id].crc)
	}
	var large []byte
	for _, id := range ids {
		offset := uint64(objects[id].offset)
		if offset >= 1<<31 {
			large, offset = binary.BigEndian.AppendUint64(large, offset), uint64(1<<31|len(large)/8)
		}
		out = binary.BigEndian.AppendUint32(out, uint32(offset))
	}
	out = append(append(out, large...), packSum[:]...)
	sum := sha1.Sum(out)
	return append(out, sum[:]...)
}

// AddChecked is Add, but does not rely on a stored copy that cannot be read back.
func (w *Writer) AddChecked(kind Kind, data []byte) (ID, error) {
	w.Check(Sum(kind, data))
	return w.Add(kind, data)
}
