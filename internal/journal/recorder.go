package journal

import (
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/sys/durable"
)

// Recorder adds to one session. It makes nothing on the disk until it has something to
// write. It may be used concurrently, and several processes may record one session.
type Recorder struct {
	store  Store
	id     string
	header Header
	dir    string

	mu sync.Mutex
	// commands is nil until the session's folder has been opened, and changes until the
	// first change.
	commands *appender[event]
	changes  *appender[record]
	unlock   func()

	// seen has, for the hash of each path, the hash of the command that last recorded it.
	seed maphash.Seed
	seen map[uint64]uint32
	// owed has the files that were recorded without their content, as for a rename.
	owed map[disk.Identity]bool

	staging staging
	sealing sealing
}

// Record returns the recorder of a session.
func (s Store) Record(id string, header Header) *Recorder {
	return &Recorder{
		store:   s,
		id:      id,
		header:  header,
		dir:     s.folderOf(id),
		seed:    maphash.MakeSeed(),
		seen:    map[uint64]uint32{},
		owed:    map[disk.Identity]bool{},
		staging: staging{prefix: NewID(), linked: map[disk.Identity]string{}},
		sealing: sealing{open: map[string]*unsealed{}, latest: map[int]lastCall{}},
	}
}

// ID returns the session's.
func (r *Recorder) ID() string { return r.id }

// Began returns when the session's first record was written, or else now.
func (r *Recorder) Began() time.Time {
	if info, err := disk.StatAt(unix.AT_FDCWD, r.dir, 0); err == nil && info.Born != 0 {
		return time.Unix(0, info.Born)
	}
	return time.Now()
}

// open makes the session's folder. It starts afresh if that has been cleared meanwhile.
func (r *Recorder) open() error {
	if r.commands != nil {
		if info, err := r.commands.file.Stat(); err != nil || isNamed(info, filepath.Join(r.dir, commandsLog)) {
			return err
		}
		r.closeFiles()
		clear(r.seen)
		r.staging.ready = false
	}
	unlock, err := durable.Lock(filepath.Join(r.dir, writerLock), durable.Shared)
	if err != nil {
		return err
	}
	commands, err := openAppender[event](filepath.Join(r.dir, commandsLog))
	if err != nil {
		unlock()
		return err
	}
	r.unlock = unlock
	r.commands = commands
	if info, err := commands.file.Stat(); err != nil || info.Size() > 0 {
		return err
	}
	return commands.add(event{Version: formatVersion, Time: time.Now().UnixNano(), Header: &r.header})
}

func isNamed(open os.FileInfo, path string) bool {
	named, err := os.Stat(path)
	return err == nil && os.SameFile(open, named)
}

func (r *Recorder) closeFiles() {
	if r.changes != nil {
		r.changes.file.Close()
	}
	if r.commands != nil {
		r.commands.file.Close()
		r.unlock()
	}
	r.changes = nil
	r.commands = nil
}

func (r *Recorder) addEvent(e event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.open(); err != nil {
		return err
	}
	e.Time = time.Now().UnixNano()
	return r.commands.add(e)
}

// Begin makes the session's folder now.
func (r *Recorder) Begin() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open()
}

// Note adds a command to the timeline, or corrects its entry.
func (r *Recorder) Note(c Command) error { return r.addEvent(event{Command: &c}) }

// NoteGap says in words something that the session's journal cannot cover.
func (r *Recorder) NoteGap(text string) error { return r.addEvent(event{Gap: text}) }

// Ended notes the exit status of a command, or with "", the end of the session.
func (r *Recorder) Ended(command string, status int) error {
	r.mu.Lock()
	isEmpty := r.commands == nil
	r.sealing.hasten()
	r.mu.Unlock()
	if isEmpty && command == "" {
		return nil
	}
	return r.addEvent(event{Ending: &ending{command, status}})
}

// ErrNoJournal marks the failure to record a change when none could be recorded so far.
var ErrNoJournal = errors.New("the journal cannot be opened")

func (r *Recorder) openChanges() error {
	if r.changes != nil {
		return nil
	}
	err := r.open()
	if err == nil {
		r.changes, err = openAppender[record](filepath.Join(r.dir, changesLog))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoJournal, err)
	}
	return nil
}

func (r *Recorder) addRecords(records ...record) error {
	if err := r.openChanges(); err != nil {
		return err
	}
	r.changes.keepReserve()
	return r.changes.add(records...)
}

// Close looks for the last time at what was changed, and lets go of the session. If some
// program is still running, it returns the paths that may yet be written, for [Recorder.Resume].
func (r *Recorder) Close(stillRunning bool) (unfinished []string, err error) {
	r.sealing.stop(&r.mu)
	err = r.sweep(time.Now(), !stillRunning)
	r.mu.Lock()
	defer r.mu.Unlock()
	for path := range r.sealing.open {
		unfinished = append(unfinished, path)
	}
	clear(r.sealing.open)
	for identity := range r.staging.linked {
		err = errors.Join(err, r.separate(identity))
	}
	r.closeFiles()
	return unfinished, errors.Join(err, r.sealing.failure)
}

// Resume takes over the paths that another recorder of the session left unfinished.
func (r *Recorder) Resume(unfinished []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, path := range unfinished {
		r.watch(Place{Path: path}, Actor{})
	}
}
