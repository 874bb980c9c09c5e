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

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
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
	commands *store.LogWriter[event]
	changes  *store.LogWriter[history.Entry]
	unlock   func()
	// recreated is nil until an undo has made a file anew.
	recreated *store.LogWriter[recreation]

	// name tells this recorder from the session's others.
	name string
	// isUndo has each copy flushed, so that [Recorder.flush] leaves nothing to a power cut. And since
	// a folder gets its mode last of all, nothing is then sealed in the background.
	isUndo bool

	// isGathering says that records wait in gathered until [Recorder.Flush].
	// Then gatherErr is why some were not written.
	isGathering bool
	gathered    []history.Entry
	gatherErr   error

	// seen is by the hash of each path.
	seed maphash.Seed
	seen map[uint64]sighting
	// edited has, by the hash of each command, those of the paths whose edits are kept.
	edited map[uint32][]uint64
	// notYetCopied has the files that were recorded without their content, as for a rename.
	notYetCopied map[disk.Identity]bool

	ownFiles *OwnFiles
	// shortfall is the first failure to save that a change went on past, and unwritten the first
	// failure to write such a change's record.
	shortfall, unwritten error

	staging staging
	sealing sealing
}

// sighting is what a recorder remembers of a path. It is small, since there may be millions.
type sighting struct {
	// command is the hash of the one that last recorded it.
	command uint32
	// left is a hash of the state that it was sealed in, or zero while it is not sealed.
	left uint32
	// hadContent says that it was a file when that command first came to it.
	hadContent bool
}

// Record returns the recorder of a session.
func (s Store) Record(id string, header Header) *Recorder {
	return &Recorder{
		store:        s,
		id:           id,
		header:       header,
		isUndo:       header.Undo != nil,
		dir:          s.folderOf(id),
		seed:         maphash.MakeSeed(),
		seen:         map[uint64]sighting{},
		edited:       map[uint32][]uint64{},
		name:         NewID(),
		ownFiles:     s.OwnFiles(id),
		notYetCopied: map[disk.Identity]bool{},
		staging:      staging{linked: map[disk.Identity]string{}, copying: map[disk.Identity]chan struct{}{}},
		sealing:      sealing{open: map[string]*unsealed{}, latest: map[int]lastCall{}},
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
		if info, err := r.commands.File.Stat(); err != nil || isNamed(info, filepath.Join(r.dir, commandsLog)) {
			return err
		}
		r.closeFiles()
		clear(r.seen)
		r.staging.forget()
		defer r.noteCleared()
	}
	unlock, err := durable.Lock(filepath.Join(r.dir, writerLock), durable.Shared)
	if err != nil {
		return err
	}
	commands, err := store.OpenLog[event](filepath.Join(r.dir, commandsLog))
	if err != nil {
		unlock()
		return err
	}
	r.unlock = unlock
	r.commands = commands
	info, err := commands.File.Stat()
	if err == nil && info.Size() == 0 {
		err = commands.Add(event{Version: formatVersion, Time: time.Now().UnixNano(), Header: &r.header})
	}
	// Without its first line, no one could tell whose changes the session has.
	if err != nil {
		r.closeFiles()
	}
	return err
}

// noteCleared says in a session that has begun afresh what it lacks. If that cannot be written,
// neither can the record that it comes before, which is reported.
func (r *Recorder) noteCleared() {
	if r.commands != nil {
		const gap = "`hermes-sh checkpoints clear` deleted what this session had done until then"
		_ = r.commands.Add(event{Time: time.Now().UnixNano(), Gap: gap})
	}
}

// isCleared reports whether the log of changes that is open has been deleted.
func (r *Recorder) isCleared() bool {
	var st unix.Stat_t
	return unix.Fstat(int(r.changes.File.Fd()), &st) == nil && st.Nlink == 0
}

func isNamed(open os.FileInfo, path string) bool {
	named, err := os.Stat(path)
	return err == nil && os.SameFile(open, named)
}

func (r *Recorder) closeFiles() {
	if r.changes != nil {
		r.changes.File.Close()
	}
	if r.commands != nil {
		r.commands.File.Close()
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
	return r.writeEvent(e)
}

func (r *Recorder) writeEvent(e event) error {
	e.Time = time.Now().UnixNano()
	if r.changes != nil {
		e.Written = &written{r.name, r.changes.Values}
	}
	if err := r.store.MayWrite(); err != nil {
		return err
	}
	return r.commands.Add(e)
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

// NoteGapOf is [Recorder.NoteGap] for a command that may not be the latest.
func (r *Recorder) NoteGapOf(command, text string) error {
	return r.addEvent(event{Gap: text, GapOf: command})
}

// NoteRemark says in words something that a review will lack, though no undo does.
func (r *Recorder) NoteRemark(text string) error { return r.addEvent(event{Remark: text}) }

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
	if r.changes != nil && !r.isCleared() {
		return nil
	}
	err := r.open()
	if err == nil {
		r.changes, err = store.OpenLog[history.Entry](filepath.Join(r.dir, changesLog))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoJournal, err)
	}
	return nil
}

// Gather lets the records wait until [Recorder.Flush]. No change may be made before that.
func (r *Recorder) Gather() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isGathering = true
}

const mostGathered = 1000

func (r *Recorder) addRecords(records ...history.Entry) error {
	if !r.isGathering {
		return r.writeRecords(records)
	}
	if r.gathered = append(r.gathered, records...); len(r.gathered) >= mostGathered {
		r.writeGathered()
	}
	return r.gatherErr
}

func (r *Recorder) writeGathered() {
	if len(r.gathered) > 0 && r.gatherErr == nil {
		r.gatherErr = r.writeRecords(r.gathered)
	}
	r.gathered = r.gathered[:0]
}

func (r *Recorder) writeRecords(records []history.Entry) error {
	if err := r.openChanges(); err != nil {
		return err
	}
	if err := r.store.MayWrite(); err != nil {
		return err
	}
	r.changes.KeepReserve()
	return r.changes.Add(records...)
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
	err = errors.Join(err, r.sealing.failure, r.shareCopies(), r.noteUnwritten(), r.writeLastLines())
	if r.recreated != nil {
		err = errors.Join(err, r.recreated.File.Close())
	}
	r.closeFiles()
	return unfinished, err
}

// writeLastLines has each log say how long the other is.
func (r *Recorder) writeLastLines() error {
	if r.changes == nil || r.isCleared() {
		return nil
	}
	info, err := r.commands.File.Stat()
	if err != nil {
		return err
	}
	closed := history.Entry{Op: history.OpClosed, Time: time.Now().UnixNano()}
	closed.Size = info.Size()
	err = errors.Join(r.addRecords(closed), r.writeEvent(event{}), r.noteUsage())
	// The lines that matter have been written, and on a full disk no one can act on these.
	if durable.IsFull(err) {
		return nil
	}
	return err
}

// Flush makes all that has been saved so far outlast a power cut. A copy that is a hard link is
// as safe as its file was.
func (r *Recorder) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writeGathered()
	err := r.gatherErr
	r.isGathering, r.gatherErr = false, nil
	if r.changes == nil || err != nil {
		return err
	}
	err = errors.Join(durable.Sync(r.commands.File), durable.Sync(r.changes.File),
		durable.SyncDir(r.dir), durable.SyncDir(r.store.JournalDir))
	if r.staging.ready {
		err = errors.Join(err, durable.SyncDir(r.stagedPath("")))
	}
	return err
}

// unlocked runs something slow while other threads go on being recorded. The mutex must be held.
func (r *Recorder) unlocked(a Actor, slow func()) {
	if a.BeforeWaiting != nil {
		a.BeforeWaiting()
	}
	r.mu.Unlock()
	defer r.mu.Lock()
	slow()
}

// Resume takes over the paths that another recorder of the session left unfinished.
func (r *Recorder) Resume(unfinished []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(unfinished) > 0 && r.sealing.failure == nil {
		r.sealing.failure = r.openChanges()
	}
	for _, path := range unfinished {
		r.watch(Place{Path: path}, Actor{})
	}
}

// noteUnwritten has the session say that some changes went on without a record.
func (r *Recorder) noteUnwritten() error {
	if r.unwritten == nil || r.commands == nil {
		return nil
	}
	gap := "some changes could not be recorded: " + r.unwritten.Error()
	return r.writeEvent(event{Gap: gap})
}
