package checkpoint

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// statCache remembers a project's folders by path, so that an unchanged folder
// is not listed and an unchanged file is not read. Losing it costs only time.
//
// On disk it is a checksum, and then for each folder its stamp and three
// fields, each after its length: the path, the names joined by slashes, and for
// each name a stamp and an object id.
type statCache map[string]cachedFolder

type cachedFolder struct {
	stamp   stamp
	names   string
	entries []byte
}

// listing is a folder as it was scanned, with the entries that were left out.
type listing struct {
	path  string
	stamp stamp
	nodes []node
}

const (
	stampSize = 4 * 8
	entrySize = stampSize + len(gitobj.ID{})
)

var le = binary.LittleEndian

func readStamp(b []byte) stamp {
	return stamp{le.Uint64(b), int64(le.Uint64(b[8:])), int64(le.Uint64(b[16:])), int64(le.Uint64(b[24:]))}
}

// appendStamp writes a stamp that matches nothing for a file which changed so
// shortly before the scan that a further change might not show. File times
// advance in clock ticks, and on some file systems in steps of two seconds.
func appendStamp(b []byte, st stamp, scanned int64) []byte {
	tick := 25 * time.Millisecond
	if st.ctime%int64(time.Second) == 0 {
		tick += 2 * time.Second
	}
	if st.ctime >= scanned-int64(tick) {
		st = stamp{size: -1}
	}
	return le.AppendUint64(le.AppendUint64(le.AppendUint64(le.AppendUint64(b, st.inode), uint64(st.size)), uint64(st.mtime)), uint64(st.ctime))
}

// idOf returns a file's content as it was, given the folder's names as they were
// and the file's likely place among them.
func (f cachedFolder) idOf(names []string, i int, n *node) (id gitobj.ID, ok bool) {
	found := i < len(names) && names[i] == n.name
	if !found {
		i, found = slices.BinarySearch(names, n.name)
	}
	if !found || len(f.entries) < (i+1)*entrySize || readStamp(f.entries[i*entrySize:]) != n.stamp {
		return id, false
	}
	return gitobj.ID(f.entries[i*entrySize+stampSize:]), true
}

func (s *Store) cachePath(project string) string { return s.Path("cache", digest(project)) }

func readCache(path string) statCache {
	data, _ := os.ReadFile(path)
	if len(data) < 4 || le.Uint32(data) != crc32.ChecksumIEEE(data[4:]) {
		return nil
	}
	cache := statCache{}
	for data = data[4:]; len(data) > stampSize; {
		st := readStamp(data)
		data = data[stampSize:]
		var fields [3][]byte
		for i := range fields {
			if len(data) < 4 || int(le.Uint32(data)) > len(data)-4 {
				return nil
			}
			end := 4 + int(le.Uint32(data))
			fields[i], data = data[4:end], data[end:]
		}
		cache[string(fields[0])] = cachedFolder{st, string(fields[1]), fields[2]}
	}
	return cache
}

func writeCache(path string, folders []listing, scanned time.Time) {
	size := 4
	for _, f := range folders {
		size += 2*stampSize + len(f.path) + len(f.nodes)*(entrySize+24)
	}
	data := make([]byte, 4, size)
	var names []string
	for _, f := range folders {
		names = names[:0]
		for i := range f.nodes {
			names = append(names, f.nodes[i].name)
		}
		data = appendStamp(data, f.stamp, scanned.UnixNano())
		for _, field := range []string{f.path, strings.Join(names, "/")} {
			data = append(le.AppendUint32(data, uint32(len(field))), field...)
		}
		data = le.AppendUint32(data, uint32(len(f.nodes)*entrySize))
		for i := range f.nodes {
			var id gitobj.ID
			if n := &f.nodes[i]; n.kind != folder && n.failure == nil {
				id = n.id
			}
			data = append(appendStamp(data, f.nodes[i].stamp, scanned.UnixNano()), id[:]...)
		}
	}
	le.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
	// A torn or missing cache fails its checksum and is not used. Removing it
	// first spares the flush that some file systems add to an overwrite.
	_ = os.Remove(path)
	_ = os.WriteFile(path, data, 0o600)
}
