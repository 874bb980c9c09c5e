package checkpoint

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// statCache remembers a project's folders by path, so that an unchanged folder
// is not listed and an unchanged file is not read.
//
// On disk it is a checksum, and then for each folder its own entry and three
// fields, each after its length: the path, the names joined by slashes, and an entry for each name.
type statCache map[string]cachedFolder

type cachedFolder struct {
	self    cachedEntry
	names   string
	entries []byte
}

// cachedEntry is how a scan found one name.
type cachedEntry struct {
	info disk.Info
	// id is zero unless its content was saved.
	id gitobj.ID
	// isFresh says that it changed so shortly before the scan that a further change might not show.
	isFresh bool
	// isOutput and isGivenUp are as in a node. isUnknown says that it could not be looked at.
	isOutput, isGivenUp, isUnknown bool
}

// listing is a folder as it was scanned, with the entries that were left out.
type listing struct {
	path  string
	info  disk.Info
	nodes []node
}

// holdsFor reports whether a file is certainly still as the entry says.
func (e cachedEntry) holdsFor(now disk.Info) bool { return !e.isFresh && isUnchanged(e.info, now) }

// entryOf returns the entry for a node of a scan that began at some time.
func entryOf(n *node, scanned time.Time) cachedEntry {
	e := cachedEntry{info: n.info, isOutput: n.isOutput, isGivenUp: n.isGivenUp}
	e.isFresh = n.info.WasFreshAt(scanned)
	e.isUnknown = n.failure != nil && !n.info.Exists()
	if n.kind != folder && n.failure == nil {
		e.id = n.id
	}
	return e
}

const entrySize = 2 + 4*4 + 7*8 + len(gitobj.ID{})

var le = binary.LittleEndian

// cachedKinds gives each kind its number in an entry.
var cachedKinds = []disk.Kind{disk.Absent, disk.File, disk.Folder, disk.Link, disk.Pipe, disk.Socket, disk.Device}

func (e cachedEntry) appendTo(b []byte) []byte {
	var flags byte
	for bit, isSet := range [...]bool{e.isFresh, e.isOutput, e.isGivenUp, e.isUnknown} {
		if isSet {
			flags |= 1 << bit
		}
	}
	i := e.info
	b = append(b, flags, byte(slices.Index(cachedKinds, i.Kind)))
	for _, field := range [...]uint32{i.Mode, i.UID, i.GID, i.Names} {
		b = le.AppendUint32(b, field)
	}
	for _, field := range [...]int64{i.Size, i.Modified, i.Changed, i.Used, i.Born, int64(i.Device), int64(i.Inode)} {
		b = le.AppendUint64(b, uint64(field))
	}
	return append(b, e.id[:]...)
}

func readEntry(b []byte) cachedEntry {
	flag := func(bit int) bool { return b[0]&(1<<bit) != 0 }
	short := func(n int) uint32 { return le.Uint32(b[2+4*n:]) }
	long := func(n int) int64 { return int64(le.Uint64(b[2+4*4+8*n:])) }
	return cachedEntry{
		isFresh: flag(0), isOutput: flag(1), isGivenUp: flag(2), isUnknown: flag(3),
		id: gitobj.ID(b[entrySize-len(gitobj.ID{}):]),
		info: disk.Info{
			Kind: cachedKinds[int(b[1])%len(cachedKinds)],
			Mode: short(0), UID: short(1), GID: short(2), Names: short(3),
			Size: long(0), Modified: long(1), Changed: long(2), Used: long(3),
			Identity: disk.Identity{Born: long(4), Device: uint64(long(5)), Inode: uint64(long(6))},
		},
	}
}

// find returns the entry of a name, given the folder's names and the name's likely place among them.
func (f cachedFolder) find(names []string, i int, name string) (_ cachedEntry, found bool) {
	if found = i < len(names) && names[i] == name; !found {
		i, found = slices.BinarySearch(names, name)
	}
	if !found || len(f.entries) < (i+1)*entrySize {
		return cachedEntry{}, false
	}
	return readEntry(f.entries[i*entrySize:]), true
}

func (s *Store) cachePath(project string) string { return s.Path("cache", digest(project)) }

// cacheFormat goes into the checksum, so that a cache of another format is not used.
const cacheFormat = 2

func checksumOfCache(data []byte) uint32 { return crc32.Update(cacheFormat, crc32.IEEETable, data[4:]) }

// readCache returns nil for a cache that is missing or torn.
func readCache(path string) statCache {
	data, _ := os.ReadFile(path)
	if len(data) < 4 || le.Uint32(data) != checksumOfCache(data) {
		return nil
	}
	cache := statCache{}
	for data = data[4:]; len(data) > entrySize; {
		self := readEntry(data)
		data = data[entrySize:]
		var fields [3][]byte
		for i := range fields {
			if len(data) < 4 || int(le.Uint32(data)) > len(data)-4 {
				return nil
			}
			end := 4 + int(le.Uint32(data))
			fields[i], data = data[4:end], data[end:]
		}
		cache[string(fields[0])] = cachedFolder{self, string(fields[1]), fields[2]}
	}
	return cache
}

// cacheOf returns what a scan that began at some time has found.
func cacheOf(folders []listing, scanned time.Time) statCache {
	cache := make(statCache, len(folders))
	for _, f := range folders {
		names := make([]string, len(f.nodes))
		entries := make([]byte, 0, len(f.nodes)*entrySize)
		for i := range f.nodes {
			names[i] = f.nodes[i].name
			entries = entryOf(&f.nodes[i], scanned).appendTo(entries)
		}
		self := entryOf(&node{kind: folder, info: f.info}, scanned)
		cache[f.path] = cachedFolder{self, strings.Join(names, "/"), entries}
	}
	return cache
}

// write removes the old file first, which spares the flush that some file systems add to an overwrite.
func (cache statCache) write(path string) error {
	size := 4
	for dir, f := range cache {
		size += entrySize + 3*4 + len(dir) + len(f.names) + len(f.entries)
	}
	data := make([]byte, 4, size)
	for dir, f := range cache {
		data = f.self.appendTo(data)
		data = append(le.AppendUint32(data, uint32(len(dir))), dir...)
		data = append(le.AppendUint32(data, uint32(len(f.names))), f.names...)
		data = append(le.AppendUint32(data, uint32(len(f.entries))), f.entries...)
	}
	le.PutUint32(data, checksumOfCache(data))
	return errors.Join(os.RemoveAll(path), os.WriteFile(path, data, 0o600))
}
