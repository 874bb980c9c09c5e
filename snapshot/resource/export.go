package resource

import (
	"errors"
	"io"
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// Earlier is a resource as it was saved before some command.
type Earlier struct {
	Description
	// WasChanged says that the command changed it.
	WasChanged bool

	log     Log
	version *entry
}

// Before returns the resources that a command reached, as they were then.
func (l Log) Before(command string) (found []Earlier, err error) {
	all, _, err := l.read()
	for _, h := range all {
		isItsOwn := func(e *entry) bool { return e.Command == command }
		i := slices.IndexFunc(h.begins, isItsOwn)
		if i < 0 || h.begins[i].Reason != "" {
			continue
		}
		earlier := Earlier{Description: h.Description, WasChanged: slices.ContainsFunc(h.versions, isItsOwn), log: l}
		for _, v := range h.versions {
			if v.Time < h.begins[i].Time {
				earlier.version = v
			}
		}
		if earlier.version != nil {
			found = append(found, earlier)
		}
	}
	return found, err
}

// Print writes its dump. For a database it calls a function instead, with the folder of the store that has the rows.
func (e Earlier) Print(w io.Writer, printObjects func(store string, version objects.Set) error) error {
	if e.version.isDropped {
		return errGaveWay
	}
	return e.log.withPacks(func(packs *objects.Packs) error {
		s, err := readSummary(packs.DB, e.version.Version)
		switch {
		case err != nil:
			return err
		case s.IsAbsent:
			return errors.New("it did not exist before that command")
		case e.ByObjects:
			return printObjects(e.log.store.Dir, s.Objects)
		}
		return copyChunks(w, packs.DB, e.version.Version.Chunks)
	})
}
