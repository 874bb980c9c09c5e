package resource

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// betweenShare is the part of the store that one resource's versions in between may take in one session.
const betweenShare = 5

// between returns the versions that are neither the first nor the latest, and have not given way.
func (h *history) between() (versions []*entry, bytes int64) {
	for i, v := range h.versions {
		if i > 0 && i < len(h.versions)-1 && !v.isDropped {
			versions, bytes = append(versions, v), bytes+v.Version.Added
		}
	}
	return versions, bytes
}

// thin drops the oldest versions in between, once those take more than their share. It leaves room for some more.
func (l Log) thin(h *history) (hasThinned bool, err error) {
	versions, bytes := h.between()
	most := l.store.MaxBytes / betweenShare
	if bytes <= most {
		return false, nil
	}
	for ; bytes > most*3/4 && err == nil; versions = versions[1:] {
		bytes -= versions[0].Version.Added
		err = l.write(h, entry{Op: opDropped, Dropped: versions[0].Time})
	}
	return true, err
}

// SpareBytes returns about what [Log.DropSpares] would free.
func (l Log) SpareBytes() (total int64, err error) {
	all, _, err := l.read()
	for _, h := range all {
		_, bytes := h.between()
		total += bytes
	}
	return total, err
}

// DropSpares lets go of all the versions in between.
func (l Log) DropSpares() error {
	all, _, err := l.read()
	for _, h := range all {
		versions, _ := h.between()
		for _, v := range versions {
			err = errors.Join(err, l.write(h, entry{Op: opDropped, Dropped: v.Time}))
		}
	}
	return err
}

// Hold adds the content that the log needs to a set. Its caller must hold the store's lock or the journal's.
func (l Log) Hold(held map[gitobj.ID]bool) error {
	all, _, err := l.read()
	if len(all) == 0 || !l.store.Exists() {
		return err
	}
	db, failure := l.store.OpenContent()
	if failure != nil {
		return errors.Join(err, failure)
	}
	defer db.Close()
	for _, h := range all {
		for _, v := range h.versions {
			chunks, failure := v.content(db)
			err = errors.Join(err, failure)
			for _, chunk := range chunks {
				if id, err := gitobj.ParseID(chunk); err == nil {
					held[id] = true
				}
			}
		}
	}
	return err
}

// content returns the ids of all that a version needs. If its summary is gone, its rows are of no use any more.
func (v *entry) content(db *gitobj.DB) (ids []string, err error) {
	if v.isDropped {
		return nil, nil
	}
	var s Summary
	if v.ByObjects && (&objects.Packs{DB: db}).Has(v.Version.ID) {
		s, err = readSummary(db, v.Version)
	}
	return slices.Concat([]string{v.Version.ID}, v.Version.Chunks, s.Objects.ChunkIDs()), err
}

// Verify reads each version, and says in words what is damaged.
func (l Log) Verify(db *gitobj.DB) (damage []string, err error) {
	all, lines, err := l.read()
	if lines > 0 {
		damage = append(damage, "its log of resources is damaged in "+display.Count(lines, "place"))
	}
	isSound := map[string]bool{}
	for _, h := range all {
		for i, v := range h.versions {
			isDamaged := func(chunk string) bool {
				isSound[chunk] = isSound[chunk] || copyChunks(io.Discard, db, []string{chunk}) == nil
				return !isSound[chunk]
			}
			if chunks, err := v.content(db); err != nil || slices.ContainsFunc(chunks, isDamaged) {
				damage = append(damage, fmt.Sprintf("version %d of %s is damaged", i+1, h.Ref))
			}
		}
	}
	return damage, err
}
