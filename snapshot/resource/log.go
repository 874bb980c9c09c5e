package resource

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

const (
	logName  = "resources.jsonl"
	lockName = "resources.lock"
)

// Log is what one session knows of resources. Several processes may use it at once.
type Log struct {
	store store.Store
	dir   string
}

// LogIn returns the log in a session's folder.
func LogIn(s store.Store, dir string) Log { return Log{s, dir} }

type op string

const (
	// opBegin says that a command may write from now on.
	opBegin op = "begin"
	// opVersion has the first version, or one that differs from the one before.
	opVersion op = "version"
	// opSame says that it was found as it last was.
	opSame op = "same"
	// opUnsaved says why it could not be saved.
	opUnsaved op = "unsaved"
	// opDropped says that a version has given way.
	opDropped op = "dropped"
	// opUndone is an undo's. It says that this has taken some versions of a database back, or has begun to.
	opUndone op = "undone"
)

// entry is a line of the log.
type entry struct {
	Op   op    `json:"op"`
	Time int64 `json:"time"`
	Description
	// Command is whose doing it is. For a version after the first, "" stands for something else.
	Command string `json:"command,omitempty"`
	// PID is the process that reaches it, and Watcher the one that will look at it afterwards.
	PID     int `json:"pid,omitempty"`
	Watcher int `json:"watcher,omitempty"`
	// Mark is what the probe said just before.
	Mark string `json:"mark,omitempty"`
	// Witness is what the probe said of a database's other clients.
	Witness string `json:"witness,omitempty"`
	// Version, in an entry that says that it was found the same, takes the place of the latest one.
	Version *Version `json:"version,omitempty"`
	// IsShared says that someone else may have had a part in the version.
	IsShared bool `json:"shared,omitempty"`
	// IsPartial says that an undo has not got to its end: the version is what it aims at, or it has left conflicts.
	IsPartial bool `json:"partial,omitempty"`
	// Undone are the Times of the entries that an undo takes back.
	Undone []int64 `json:"undone,omitempty"`
	// Changes are the first of those since the version before.
	Changes []Change `json:"changes,omitempty"`
	// Reason says why it is not saved. A begin has it if the command went to that very resource, and a version if
	// some of what the one before had cannot be made again.
	Reason string `json:"reason,omitempty"`
	// Fix says what would change that.
	Fix string `json:"fix,omitempty"`
	// RetryAt is when saving is worth trying again.
	RetryAt int64 `json:"retry_at,omitempty"`
	// Dropped is the Time of the version that has given way.
	Dropped int64 `json:"dropped,omitempty"`

	isDropped bool
}

// history is the entries of one resource, summed up.
type history struct {
	Description
	versions []*entry
	// begins has the latest entry of each process that began.
	begins []*entry
	// open is a begin after which it has not been looked at, and unsaved the failure of the last look.
	open, unsaved *entry
	mark, witness string
	// undone has an undo's entries of that kind.
	undone []*entry
}

func (h *history) add(e *entry) {
	if e.Locator != nil {
		h.Description = e.Description
	}
	switch e.Op {
	case opBegin:
		h.open = e
		h.begins = append(h.begins, e)
	case opVersion:
		if e.Version == nil {
			return
		}
		h.versions = append(h.versions, e)
		h.found(e)
	case opSame:
		if latest := h.latest(); latest != nil && e.Version != nil {
			latest.Version, latest.IsPartial = e.Version, false
		}
		h.found(e)
	case opUndone:
		h.undone = append(h.undone, e)
	case opUnsaved:
		h.unsaved = e
	case opDropped:
		for _, v := range h.versions {
			v.isDropped = v.isDropped || v.Time == e.Dropped
		}
	}
}

func (h *history) found(e *entry) {
	h.open, h.unsaved, h.mark, h.witness = nil, nil, e.Mark, e.Witness
}

// latest returns nil if it has never been saved.
func (h *history) latest() *entry {
	if len(h.versions) == 0 {
		return nil
	}
	return h.versions[len(h.versions)-1]
}

// read returns the history of each resource, in the order in which they were met. It counts the lines that are damaged.
func (l Log) read() (all []*history, damaged int, err error) {
	type key struct {
		Ref
		byObjects bool
	}
	byKey := map[key]*history{}
	damaged, err = store.ReadLog(filepath.Join(l.dir, logName), func(e *entry) {
		k := key{e.Ref, e.ByObjects}
		if byKey[k] == nil {
			byKey[k] = &history{Description: e.Description}
			all = append(all, byKey[k])
		}
		byKey[k].add(e)
	})
	return all, damaged, err
}

// historyOf returns an empty history for a resource that has none.
func historyOf(all []*history, d Description) *history {
	i := slices.IndexFunc(all, func(h *history) bool { return h.Ref == d.Ref && h.ByObjects == d.ByObjects })
	if i >= 0 {
		return all[i]
	}
	return &history{Description: d}
}

// write adds an entry to the log and to its resource's history. What an undo needs is made to outlast a
// power cut.
func (l Log) write(h *history, e entry) error {
	e.Ref, e.ByObjects, e.Time = h.Ref, h.ByObjects, time.Now().UnixNano()
	if err := l.store.MayWrite(); err != nil {
		return err
	}
	log, err := store.OpenLog[entry](filepath.Join(l.dir, logName))
	if err != nil {
		return err
	}
	if err = log.Add(e); err == nil && (e.Version != nil || e.Op == opUndone) {
		err = durable.Sync(log.File)
	}
	if err = errors.Join(err, log.File.Close()); err == nil {
		h.add(&e)
	}
	return err
}

// Exists reports whether the session has met any resource.
func (l Log) Exists() bool {
	_, err := os.Lstat(filepath.Join(l.dir, logName))
	return err == nil
}

// LastChange returns when a command of the session last changed a resource, or may have. It is zero if none has.
func (l Log) LastChange() (last time.Time) {
	all, _, _ := l.read() // The review says what cannot be read.
	for _, h := range all {
		for _, e := range append(slices.Clone(h.versions[min(1, len(h.versions)):]), h.open) {
			if e != nil && len(h.versions) > 0 && time.Unix(0, e.Time).After(last) {
				last = time.Unix(0, e.Time)
			}
		}
	}
	return last
}
