package gitobj

import (
	"cmp"
	"crypto/sha1"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// span is where an object lies in its pack.
type span struct {
	id             ID
	offset, length int64
}

func (p *pack) spans() []span {
	spans := make([]span, p.count)
	for i := range spans {
		spans[i] = span{id: ID(p.id(i)), offset: p.offset(i)}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	end := p.size - sha1.Size
	for i := len(spans) - 1; i >= 0; i-- {
		spans[i].length, end = end-spans[i].offset, spans[i].offset
	}
	return spans
}

// Costs returns the bytes that each object takes in the store.
func (db *DB) Costs() map[ID]int64 {
	costs := map[ID]int64{}
	for _, p := range db.packs {
		for _, s := range p.spans() {
			costs[s.id] = s.length + 28
		}
	}
	return costs
}

// smallPack is the size below which packs are merged.
const smallPack = 8 << 20

// Compact keeps one copy of each live object and frees all else, the leavings of
// interrupted writers included. No one else may use the folder meanwhile, and
// the DB is of no use afterwards. Unless it is thorough, a large pack is not
// copied for the sake of a hundredth of its size. A corrupt object is copied as it is, and
// found when it is read.
func (db *DB) Compact(live func(ID) bool, thorough bool) error {
	type source struct {
		*pack
		wanted []span
	}
	var rewrite []source
	keep := slices.Clone(db.Damaged)
	for _, p := range db.packs {
		wanted := slices.DeleteFunc(p.spans(), func(s span) bool {
			sound, _ := db.findSound(s.id)
			return sound != p || !live(s.id)
		})
		waste := p.size
		for _, s := range wanted {
			waste -= s.length
		}
		switch {
		case len(wanted) == 0:
			continue
		case !thorough && p.size >= smallPack && waste < p.size/100:
		case len(wanted) < p.count || p.size < smallPack && len(db.packs) > 16:
			rewrite = append(rewrite, source{p, wanted})
		}
		keep = append(keep, p.base)
	}
	// Freeing what needs no copying comes first, as the disk may be full.
	if err := db.removeAllBut(keep); err != nil || len(rewrite) == 0 {
		return err
	}
	w, err := db.NewWriter()
	if err != nil {
		return err
	}
	defer w.Abort()
	for _, src := range rewrite {
		for _, s := range src.wanted {
			err := w.append(s.id, func(out io.Writer) error {
				_, err := io.CopyBuffer(out, io.NewSectionReader(src.file, s.offset, s.length),
					make([]byte, min(max(s.length, 1), 256<<10)))
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	before := slices.Clone(db.packs)
	if err := w.Finish(); err != nil {
		return err
	}
	for _, src := range rewrite {
		keep = slices.DeleteFunc(keep, func(base string) bool { return base == src.base })
	}
	for _, p := range db.packs {
		if !slices.Contains(before, p) {
			keep = append(keep, p.base)
		}
	}
	return db.removeAllBut(keep)
}

// removeAllBut empties the folder of all but the named packs, indexes last.
func (db *DB) removeAllBut(bases []string) error {
	entries, err := os.ReadDir(db.dir)
	for _, indexes := range []bool{false, true} {
		for _, e := range entries {
			path := filepath.Join(db.dir, e.Name())
			if (filepath.Ext(path) == ".idx") == indexes &&
				!slices.Contains(bases, strings.TrimSuffix(path, filepath.Ext(path))) {
				err = errors.Join(err, os.RemoveAll(path))
			}
		}
	}
	return err
}
