package snapshot

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/internal/gitobj"
)

// statCache remembers the content of a project's files by their stamps, so
// that unchanged ones are not read. Losing it costs only time.
type statCache map[cacheKey]gitobj.ID

type cacheKey struct {
	path uint32
	stamp
}

const cacheEntrySize = 4 + 4*8 + len(gitobj.ID{})

func keyOf(j job) cacheKey {
	return cacheKey{crc32.ChecksumIEEE([]byte(j.path)), j.node.stamp}
}

func (s *Store) cachePath(project string) string { return s.path("cache", digest(project)) }

func (s *Store) readCache(project string) statCache {
	data, _ := os.ReadFile(s.cachePath(project))
	le := binary.LittleEndian
	if len(data)%cacheEntrySize != 4 || le.Uint32(data) != crc32.ChecksumIEEE(data[4:]) {
		return nil
	}
	cache := make(statCache, len(data)/cacheEntrySize)
	for e := data[4:]; len(e) > 0; e = e[cacheEntrySize:] {
		st := stamp{le.Uint64(e[4:]), int64(le.Uint64(e[12:])), int64(le.Uint64(e[20:])), int64(le.Uint64(e[28:]))}
		cache[cacheKey{le.Uint32(e), st}] = gitobj.ID(e[36:])
	}
	return cache
}

// settled reports whether a file last changed so long before the scan that a
// further change would show in its stamp. File times advance in clock ticks,
// and on some file systems in steps of two seconds.
func settled(st stamp, scanned time.Time) bool {
	tick := 25 * time.Millisecond
	if st.ctime%int64(time.Second) == 0 {
		tick = 2*time.Second + tick
	}
	return st.ctime < scanned.Add(-tick).UnixNano()
}

func (s *Store) writeCache(project string, jobs []job, scanned time.Time) {
	le := binary.LittleEndian
	data := make([]byte, 4, 4+len(jobs)*cacheEntrySize)
	for _, j := range jobs {
		if st := j.node.stamp; j.node.failure == nil && settled(st, scanned) {
			data = le.AppendUint64(le.AppendUint32(data, keyOf(j).path), st.inode)
			data = le.AppendUint64(le.AppendUint64(le.AppendUint64(data, uint64(st.size)), uint64(st.mtime)), uint64(st.ctime))
			data = append(data, j.node.id[:]...)
		}
	}
	le.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
	// A torn or missing cache fails its checksum and is not used. Removing it
	// first spares the flush that some file systems add to an overwrite.
	_ = os.Remove(s.cachePath(project))
	_ = os.WriteFile(s.cachePath(project), data, 0o600)
}
