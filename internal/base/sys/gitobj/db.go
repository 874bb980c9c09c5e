// Package gitobj keeps git objects in pack files that stock git can read.
//
// It writes whole objects only, never deltas, and reads only its own packs. A pack
// whose index is missing gets a new one, so the pack is written first and removed first.
package gitobj

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/klauspost/compress/zlib"
)

// ErrDamaged marks an error that comes from what is stored, not from reading it.
var ErrDamaged = errors.New("the store is damaged")

// ID is an object's name.
type ID [sha1.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// ParseID reads an ID in hexadecimal.
func ParseID(text string) (ID, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(raw) != sha1.Size {
		return ID{}, fmt.Errorf("%w: %.50q is not an object name", ErrDamaged, text)
	}
	return ID(raw), nil
}

// Kind is an object's type, numbered as in a pack.
type Kind byte

// The kinds.
const (
	Commit Kind = 1
	Tree   Kind = 2
	Blob   Kind = 3
)

// NewHash returns the hash that names an object, ready for its content.
func NewHash(kind Kind, size int64) hash.Hash {
	h := sha1.New()
	h.Write(append(strconv.AppendInt([]byte([]string{"", "commit ", "tree ", "blob "}[kind]), size, 10), 0))
	return h
}

// Sum returns an object's name.
func Sum(kind Kind, data []byte) ID {
	h := NewHash(kind, int64(len(data)))
	h.Write(data)
	return ID(h.Sum(nil))
}

const (
	packPrefix  = "hermes-"
	indexMagic  = "\xfftOc\x00\x00\x00\x02"
	indexHeader = len(indexMagic) + 256*4
	packHeader  = 12
)

type pack struct {
	// base is the path without its extension.
	base  string
	file  *os.File
	size  int64
	index []byte
	count int
}

// DB is a folder of packs. Its methods may be called concurrently.
type DB struct {
	dir   string
	packs []*pack
	// Damaged lists the packs that cannot be read, each without its extension. What
	// they hold counts as missing, and they are never removed.
	Damaged []string
}

// Open reads the indexes in a folder of packs. A folder that is missing holds none.
func Open(dir string) (*DB, error) {
	db := &DB{dir: dir}
	if err := db.Refresh(); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Refresh takes in the packs that others have added. It must not run at the
// same time as another method.
func (db *DB) Refresh() error {
	entries, err := os.ReadDir(db.dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		name, isPack := strings.CutSuffix(e.Name(), ".pack")
		base := filepath.Join(db.dir, name)
		isKnown := slices.Contains(db.Damaged, base) || slices.ContainsFunc(db.packs, func(p *pack) bool {
			return p.base == base
		})
		if err == nil && isPack && strings.HasPrefix(name, packPrefix) && !isKnown {
			err = db.addOrMend(base)
		}
	}
	return err
}

// addOrMend adds a pack, with a new index if its own is missing or spoilt.
func (db *DB) addOrMend(base string) error {
	err := db.add(base)
	if !errors.Is(err, ErrDamaged) && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if reindex(base) != nil || db.add(base) != nil {
		db.Damaged = append(db.Damaged, base)
	}
	return nil
}

func (db *DB) add(base string) error {
	p := &pack{base: base}
	if err := p.open(); err != nil {
		p.close()
		return err
	}
	// Most look-ups end in the largest pack.
	at, _ := slices.BinarySearchFunc(db.packs, p, func(a, b *pack) int { return b.count - a.count })
	db.packs = slices.Insert(db.packs, at, p)
	return nil
}

func (p *pack) open() error {
	damaged := fmt.Errorf("%w: %s does not match its index", ErrDamaged, filepath.Base(p.base)+".pack")
	f, err := os.Open(p.base + ".idx")
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size < int64(indexHeader+2*sha1.Size) {
		return damaged
	}
	if p.index, err = syscall.Mmap(int(f.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_SHARED); err != nil {
		return err
	}
	p.count = p.fanout(255)
	if string(p.index[:len(indexMagic)]) != indexMagic || len(p.index) < indexHeader+28*p.count+2*sha1.Size {
		return damaged
	}
	if p.file, err = os.Open(p.base + ".pack"); errors.Is(err, os.ErrNotExist) {
		return damaged
	} else if err != nil {
		return err
	}
	if p.size, err = p.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	var trailer ID
	_, readErr := p.file.ReadAt(trailer[:], p.size-sha1.Size)
	if readErr != nil || !bytes.HasPrefix(p.index[len(p.index)-2*sha1.Size:], trailer[:]) {
		return damaged
	}
	return nil
}

func (p *pack) close() {
	if p.index != nil {
		_ = syscall.Munmap(p.index)
	}
	if p.file != nil {
		_ = p.file.Close()
	}
}

// Close releases the packs.
func (db *DB) Close() {
	for _, p := range db.packs {
		p.close()
	}
	db.packs = nil
}

func (p *pack) word(at int) uint32 { return binary.BigEndian.Uint32(p.index[at:]) }

func (p *pack) fanout(b int) int {
	if b < 0 {
		return 0
	}
	return int(p.word(len(indexMagic) + 4*b))
}

func (p *pack) id(i int) []byte { return p.index[indexHeader+sha1.Size*i:][:sha1.Size] }

func (p *pack) offset(i int) int64 {
	small := p.word(indexHeader + 24*p.count + 4*i)
	if at := indexHeader + 28*p.count + 8*int(small&^(1<<31)); small>>31 == 1 && at+8 <= len(p.index) {
		return int64(binary.BigEndian.Uint64(p.index[at:]))
	}
	return int64(small)
}

func (db *DB) find(id ID) (*pack, int) {
	for _, p := range db.packs {
		if i, holds := p.find(id); holds {
			return p, i
		}
	}
	return nil, 0
}

func (p *pack) find(id ID) (i int, holds bool) {
	from := min(p.fanout(int(id[0])-1), p.count)
	to := min(p.fanout(int(id[0])), p.count)
	if from >= to {
		return 0, false
	}
	// Names are spread evenly, so the second byte says closely where one is.
	i = from + (to-from)*int(id[1])/256
	for i > from && bytes.Compare(p.id(i), id[:]) > 0 {
		i--
	}
	for i < to-1 && bytes.Compare(p.id(i), id[:]) < 0 {
		i++
	}
	return i, ID(p.id(i)) == id
}

// Has reports whether an object is stored.
func (db *DB) Has(id ID) bool {
	p, _ := db.find(id)
	return p != nil
}

// Size returns the bytes that the packs take, and how many there are.
func (db *DB) Size() (bytes int64, packs int) {
	for _, p := range db.packs {
		bytes += p.size + int64(len(p.index))
	}
	return bytes, len(db.packs)
}

// inflater is what reading one object needs.
type inflater struct {
	in  *bufio.Reader
	z   io.ReadCloser
	buf []byte
}

var inflaters sync.Pool

// Copy writes an object's content to w, and checks it against its name.
func (db *DB) Copy(w io.Writer, id ID) error {
	p, i := db.findSound(id)
	if p == nil {
		return fmt.Errorf("%w: object %s is missing", ErrDamaged, id)
	}
	return p.copy(w, i)
}

// findSound is find, but passes over a corrupt copy if there is another.
func (db *DB) findSound(id ID) (*pack, int) {
	var found *pack
	var at int
	for _, p := range db.packs {
		i, holds := p.find(id)
		if holds && (found == nil || found.copy(io.Discard, at) != nil) {
			found, at = p, i
		}
	}
	return found, at
}

func (p *pack) copy(w io.Writer, i int) error {
	id := ID(p.id(i))
	inf, _ := inflaters.Get().(*inflater)
	if inf == nil {
		inf = &inflater{in: bufio.NewReaderSize(nil, 8<<10), buf: make([]byte, 32<<10)}
	}
	inf.in.Reset(io.NewSectionReader(p.file, p.offset(i), p.size))
	corrupt := fmt.Errorf("%w: object %s is corrupt", ErrDamaged, id)
	kind, size, err := readHeader(inf.in)
	if err == nil && inf.z == nil {
		inf.z, err = zlib.NewReader(inf.in)
	} else if err == nil {
		err = inf.z.(zlib.Resetter).Reset(inf.in, nil)
	}
	if err != nil || kind < Commit || kind > Blob {
		return corrupt
	}
	defer inflaters.Put(inf)
	h := NewHash(kind, size)
	for err == nil {
		var n int
		n, err = inf.z.Read(inf.buf)
		h.Write(inf.buf[:n])
		if _, err := w.Write(inf.buf[:n]); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) || ID(h.Sum(nil)) != id {
		return corrupt
	}
	return nil
}

func readHeader(r io.ByteReader) (Kind, int64, error) {
	first, err := r.ReadByte()
	var rest uint64
	if err == nil && first >= 0x80 {
		rest, err = binary.ReadUvarint(r)
	}
	return Kind(first >> 4 & 7), int64(rest<<4) | int64(first&15), err
}

// Length returns the size of an object's content.
func (db *DB) Length(id ID) (int64, error) {
	p, i := db.find(id)
	if p == nil {
		return 0, fmt.Errorf("%w: object %s is missing", ErrDamaged, id)
	}
	_, size, err := readHeader(bufio.NewReaderSize(io.NewSectionReader(p.file, p.offset(i), 16), 16))
	return size, err
}

// Read returns an object's content.
func (db *DB) Read(id ID) ([]byte, error) {
	var b bytes.Buffer
	err := db.Copy(&b, id)
	return b.Bytes(), err
}
