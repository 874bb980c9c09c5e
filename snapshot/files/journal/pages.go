package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// A large file is copied whole once. Each later version is a delta: a line of JSON that names the
// version before, and then each page that differs from that, after its number. To know which do,
// the folder pagesDir has a checksum of each page of the file's latest version.

const (
	// largeFile is the size from which a file is stored by what has changed.
	largeFile   = 1 << 20
	pageSize    = 4096
	deltaSuffix = ".delta"
)

// version names one of a file, as the first line of a delta and of a list of checksums.
type version struct {
	Copy string `json:"copy"`
	Size int64  `json:"size"`
	// Sum and Changed are for the list alone. The second is the file's ctime, if that had settled.
	Sum     string `json:"sum,omitempty"`
	Changed int64  `json:"ctime,omitempty"`
}

func isDelta(name string) bool { return strings.HasSuffix(name, deltaSuffix) }

func pagesPath(dir string, file disk.Identity) string {
	return filepath.Join(dir, pagesDir, fmt.Sprintf("%d-%d-%d", file.Device, file.Inode, file.Born))
}

func hasPages(dir string, file disk.Identity) bool {
	_, err := os.Stat(pagesPath(dir, file))
	return err == nil
}

func appendPageSum(to, page []byte) []byte {
	to = binary.BigEndian.AppendUint32(to, crc32.ChecksumIEEE(page))
	return binary.BigEndian.AppendUint32(to, crc32.Checksum(page, store.Castagnoli()))
}

// readPages returns the zero values if there is no sound list, and the next copy is then whole.
func readPages(path string) (latest version, sums []byte) {
	data, _ := os.ReadFile(path)
	line, sums, _ := bytes.Cut(data, []byte("\n"))
	if json.Unmarshal(line, &latest) != nil || store.FailsChecksum(line) {
		return version{}, nil
	}
	return latest, sums
}

func firstLine(v version) []byte {
	line, _ := json.Marshal(v) // Its fields all can be.
	return append(store.AppendChecked(nil, line), '\n')
}

// keepPages copies a large file into a session's folder, or as much of it as has changed.
func keepPages(dir string, p Place, name string) (copied, error) {
	list := pagesPath(dir, p.Identity)
	base, baseSums := readPages(list)
	if base.Copy != "" && base.Changed == p.Changed {
		return copied{name: base.Copy, sum: base.Sum}, nil
	}
	isSettled := p.Changed < time.Now().UnixNano()-history.FileTick
	kept, sums, err := copyPages(dir, p, name, base, baseSums)
	// A version that shares little with the one before should not depend on it.
	if err == nil && base.Copy != "" && kept.space > p.Size/2 {
		if err = os.Remove(filepath.Join(dir, stagedDir, kept.name)); err == nil {
			kept, sums, err = copyPages(dir, p, name, version{}, nil)
		}
	}
	if err != nil {
		return kept, err
	}
	latest := version{Copy: kept.name, Size: p.Size, Sum: kept.sum}
	if isSettled {
		latest.Changed = p.Changed
	}
	// Without a new list the next version is a delta from an older one, or whole.
	temp := list + "." + name
	if os.MkdirAll(filepath.Dir(list), 0o700) == nil &&
		os.WriteFile(temp, append(firstLine(latest), sums...), 0o600) == nil {
		_ = os.Rename(temp, list)
	}
	return kept, nil
}

// copyPages writes the pages that differ from a base, or with no base, the file as it is.
func copyPages(dir string, p Place, name string, base version, baseSums []byte) (kept copied, sums []byte, err error) {
	from, err := disk.Open(p.Path)
	if err != nil {
		return kept, nil, err
	}
	defer from.Close()
	kept = copied{name: name, isNew: true}
	if base.Copy != "" {
		kept.name += deltaSuffix
	}
	to, err := os.OpenFile(filepath.Join(dir, stagedDir, kept.name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return kept, nil, err
	}
	// A writer keeps its first error for Flush.
	out := bufio.NewWriterSize(to, copyBuffer)
	if base.Copy != "" {
		_, _ = out.Write(firstLine(version{Copy: base.Copy, Size: base.Size}))
	}
	hash := gitobj.NewHash(gitobj.Blob, p.Size)
	in := bufio.NewReaderSize(io.TeeReader(io.LimitReader(from, p.Size), hash), copyBuffer)
	var buffer [pageSize]byte
	for start := int64(0); start < p.Size && err == nil; start += pageSize {
		page := buffer[:min(pageSize, p.Size-start)]
		_, err = io.ReadFull(in, page)
		at := len(sums)
		sums = appendPageSum(sums, page)
		isInBase := start+int64(len(page)) <= base.Size && len(baseSums) >= len(sums)
		if isInBase && bytes.Equal(baseSums[at:len(sums)], sums[at:]) {
			continue
		}
		if base.Copy != "" {
			_, _ = out.Write(binary.BigEndian.AppendUint64(nil, uint64(start/pageSize)))
			page = buffer[:] // Each entry of a delta has the same size.
		}
		_, _ = out.Write(page)
		kept.space += pageSize
	}
	if err = errors.Join(err, out.Flush(), to.Close()); err != nil {
		return kept, nil, errors.Join(err, os.Remove(to.Name()))
	}
	kept.space += pageSize
	kept.sum = gitobj.ID(hash.Sum(nil)).String()
	return kept, sums, nil
}

// baseOf returns the version that a delta changes.
func (c *Contents) baseOf(delta string) (base version, err error) {
	if known, isKnown := c.bases[delta]; isKnown {
		return known, nil
	}
	f, err := c.openStaged(delta)
	if err != nil {
		return base, err
	}
	defer f.Close()
	line, err := bufio.NewReaderSize(f, 256).ReadSlice('\n')
	line = bytes.TrimSuffix(line, []byte("\n"))
	if err != nil || store.FailsChecksum(line) || json.Unmarshal(line, &base) != nil {
		return base, errDamaged
	}
	c.bases[delta] = base
	return base, nil
}

// pagePlace is where the newest content of a page lies.
type pagePlace struct {
	delta  string
	offset int64
}

// copyDelta writes the version that a delta stands for.
func (c *Contents) copyDelta(w io.Writer, v version) error {
	patcher := &patcher{Contents: c, to: w, size: v.Size, pages: map[int64]pagePlace{}}
	for isDelta(v.Copy) {
		base, err := c.baseOf(v.Copy)
		if err == nil {
			err = patcher.list(v.Copy, int64(len(firstLine(base))))
		}
		if err != nil {
			return err
		}
		v = base
	}
	defer patcher.closeDelta()
	in := bufio.NewWriterSize(patcher, copyBuffer)
	err := c.copyStored(in, v)
	if err == nil && patcher.size > v.Size {
		_, err = io.CopyN(in, zeros{}, patcher.size-v.Size)
	}
	return errors.Join(err, in.Flush())
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// patcher is given a file's first version, and writes a later one.
type patcher struct {
	*Contents
	to    io.Writer
	pages map[int64]pagePlace
	// done is how much of size has been written.
	size, done int64
	// delta is the one that was last read from, if any.
	delta     *os.File
	deltaName string
}

// list notes the pages of a delta that no newer one has.
func (p *patcher) list(delta string, start int64) error {
	f, err := p.openStaged(delta)
	if err != nil {
		return err
	}
	defer f.Close()
	var number [8]byte
	for offset := start; ; offset += int64(len(number)) + pageSize {
		if n, err := f.ReadAt(number[:], offset); n == 0 && errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errors.Join(errDamaged, err)
		}
		page := int64(binary.BigEndian.Uint64(number[:]))
		if _, isNewer := p.pages[page]; !isNewer {
			p.pages[page] = pagePlace{delta, offset + int64(len(number))}
		}
	}
}

func (p *patcher) Write(old []byte) (int, error) {
	patched := bytes.Clone(old[:min(int64(len(old)), p.size-p.done)])
	for rest := patched; len(rest) > 0; {
		within := p.done % pageSize
		part := rest[:min(int64(len(rest)), pageSize-within)]
		if place, hasChanged := p.pages[p.done/pageSize]; hasChanged {
			if err := p.read(part, place.delta, place.offset+within); err != nil {
				return 0, err
			}
		}
		p.done += int64(len(part))
		rest = rest[len(part):]
	}
	_, err := p.to.Write(patched)
	return len(old), err
}

func (p *patcher) read(part []byte, delta string, offset int64) (err error) {
	if p.deltaName != delta {
		p.closeDelta()
		if p.delta, err = p.openStaged(delta); err != nil {
			return err
		}
		p.deltaName = delta
	}
	if _, err := p.delta.ReadAt(part, offset); err != nil {
		return errors.Join(errDamaged, err)
	}
	return nil
}

func (p *patcher) closeDelta() {
	if p.delta != nil {
		p.delta.Close()
	}
	p.delta, p.deltaName = nil, ""
}
