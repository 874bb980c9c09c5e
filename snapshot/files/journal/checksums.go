package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Content that would take too long to hash has a checksum instead, which a processor works out as fast as it reads.

// digest is given some content, and says what stands for it.
type digest interface {
	io.Writer
	String() string
}

// checksum is two different CRCs of all that it is given.
type checksum struct{ first, second hash.Hash32 }

func newChecksum() checksum { return checksum{crc32.NewIEEE(), crc32.New(store.Castagnoli())} }

func (c checksum) Write(p []byte) (int, error) { return io.MultiWriter(c.first, c.second).Write(p) }

func (c checksum) String() string {
	return fmt.Sprintf("%s%08x%08x", history.ChecksumPrefix, c.first.Sum32(), c.second.Sum32())
}

// checksumOfStart returns the checksum of the first so many bytes of a file.
func checksumOfStart(path string, size int64) (string, error) {
	f, err := disk.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return digestOf(newChecksum(), f, size)
}

func digestOf(d digest, f *os.File, size int64) (string, error) {
	read, err := io.CopyBuffer(d, io.NewSectionReader(f, 0, size), make([]byte, copyBuffer))
	if err == nil && read < size {
		err = io.ErrUnexpectedEOF
	}
	return d.String(), err
}

// checksumOfData returns a checksum of a sparse file that takes no time for its holes. It counts each block
// that is not all zeros, with its place.
func checksumOfData(f *os.File, size int64) (string, error) {
	sum := newChecksum()
	var block, zeros [disk.BlockSize]byte
	for at := int64(0); at < size; at += disk.BlockSize {
		start, err := f.Seek(at, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) || start >= size {
			break // The rest is a hole.
		} else if err != nil {
			return "", err
		}
		at, block = start-start%disk.BlockSize, zeros
		if _, err := f.ReadAt(block[:min(disk.BlockSize, size-at)], at); err != nil {
			return "", err
		}
		if block != zeros {
			fmt.Fprintf(sum, "%d %s", at, block[:])
		}
	}
	return sum.String(), nil
}

// digestLike returns a digest of the kind that a record has for the start of a file.
func digestLike(recorded string, size int64) digest {
	if strings.HasPrefix(recorded, history.ChecksumPrefix) {
		return newChecksum()
	}
	return &endsDigest{size: size}
}

// endsDigest is what earlier releases recorded: a hash of only the first and the last bytes.
type endsDigest struct {
	size, done  int64
	first, last []byte
}

const endSize = 64 << 10

func (d *endsDigest) Write(p []byte) (int, error) {
	d.first = append(d.first, p[:min(len(p), endSize-len(d.first))]...)
	d.last = append(d.last, p[min(int64(len(p)), max(d.size-endSize-d.done, 0)):]...)
	d.done += int64(len(p))
	return len(p), nil
}

func (d *endsDigest) String() string {
	sum := sha256.Sum256(append(d.first, d.last...))
	return hex.EncodeToString(sum[:16])
}

// startWriter passes on only so many of the first bytes that it is given.
type startWriter struct {
	to   io.Writer
	left int64
}

func (w *startWriter) Write(p []byte) (int, error) {
	part := p[:min(int64(len(p)), w.left)]
	w.left -= int64(len(part))
	_, err := w.to.Write(part)
	return len(p), err
}
