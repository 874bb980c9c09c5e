package journal

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Session is a run, an interactive shell, or all that one agent process sent.
type Session struct {
	ID string
	Header
	// Active is the time of its last record. Ended is zero unless its end was recorded.
	Began, Active, Ended time.Time
	// Commands is its timeline, oldest first.
	Commands    []*Command
	Connections []Connection
	Conversation
	// Gaps says in words what its journal cannot cover.
	Gaps []Gap
	// Remarks say in words what else a review of it lacks.
	Remarks []string
	// Outcome is set for an undo, once a try at it has ended.
	Outcome *Outcome
	// Parts are the sessions that [Join] has made this one of.
	Parts []*Session
	// Damaged counts the records that cannot be read.
	Damaged int

	version int
	// progress is how far it had got before it was read.
	progress string
	// written has the number of records that each recorder has vouched for.
	written map[string]int
	dir     string
	byID    map[string]*Command
	History history.History
	// folderOfCopy has the folder of each copy, in a session that has parts.
	folderOfCopy map[string]string
}

// Gap is something that a session's journal cannot cover.
type Gap struct {
	Text string
	// Command is the one that it is about. Unless that was said, it is the last that had begun by then.
	Command string
}

func (s Store) readTimeline(id string) (*Session, error) { return s.readSomeEvents(id, nil) }

func (s Store) readSomeEvents(id string, isWanted func(line []byte) bool) (*Session, error) {
	session := &Session{ID: id, dir: s.folderOf(id), byID: map[string]*Command{}, written: map[string]int{}}
	session.progress = s.progressOf(id)
	var err error
	session.Damaged, err = store.SearchLog(filepath.Join(session.dir, commandsLog), isWanted, func(e *event) {
		session.version = max(session.version, e.Version)
		session.add(e)
	})
	if session.version > formatVersion {
		return nil, fmt.Errorf("session %s has format %d, which needs a newer hermes-sh; upgrade it",
			id, session.version)
	}
	if written := lastWritten(session.dir); written.After(session.Active) {
		session.Active = written
	}
	return session, err
}

func lastWritten(dir string) (last time.Time) {
	for _, log := range []string{commandsLog, changesLog} {
		if info, err := os.Stat(filepath.Join(dir, log)); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

func (s *Session) add(e *event) {
	s.Active = time.Unix(0, e.Time)
	if s.Began.IsZero() {
		s.Began = s.Active
	}
	if e.Written != nil {
		s.written[e.Written.Recorder] = e.Written.Records
	}
	switch {
	case e.Header != nil:
		s.Header = *e.Header
	case e.Command != nil:
		s.addCommand(e.Command)
	case e.Prompt != nil:
		s.addPrompt(*e.Prompt)
	case e.Hook != nil:
		s.addHookNews(*e.Hook)
	case e.Ending != nil && e.Ending.Command == "":
		s.Ended = s.Active
	case e.Ending != nil && s.byID[e.Ending.Command] != nil:
		c := s.byID[e.Ending.Command]
		c.Status, c.Ended = &e.Ending.Status, s.Active
	case e.Connection != nil:
		s.addConnection(*e.Connection)
	case e.Outcome != nil:
		s.Outcome = e.Outcome
	case e.Remark != "" && !slices.Contains(s.Remarks, e.Remark):
		s.Remarks = append(s.Remarks, e.Remark)
	case e.Gap != "":
		s.addGap(Gap{e.Gap, e.GapOf})
	}
}

func (s *Session) addGap(gap Gap) {
	if gap.Command == "" && len(s.Commands) > 0 {
		last := s.Commands[len(s.Commands)-1]
		gap.Command = cmp.Or(last.Within, last.ID)
	}
	if !slices.Contains(s.Gaps, gap) {
		s.Gaps = append(s.Gaps, gap)
	}
}

// GapsOf says in words what the journal cannot cover of some commands.
func (s *Session) GapsOf(isChosen history.Choice) (texts []string) {
	for _, gap := range s.Gaps {
		if isChosen(gap.Command) && !slices.Contains(texts, gap.Text) {
			texts = append(texts, gap.Text)
		}
	}
	return texts
}

// addCommand lets a later entry for a command correct the earlier one.
func (s *Session) addCommand(c *Command) {
	c.Prompt = s.promptOf(c)
	if earlier := s.byID[c.ID]; earlier != nil {
		c.Time = earlier.Time
		*earlier = *c
		return
	}
	c.Time = s.Active
	// An agent can take up a conversation that it had ended.
	if c.Unwatched || c.AtHook || c.IsEdit {
		s.Ended = time.Time{}
	}
	s.replaceHooks(c)
	s.byID[c.ID] = c
	s.Commands = append(s.Commands, c)
}

// Command finds a command by its id or by its checkpoint's, or returns nil.
func (s *Session) Command(id string) *Command {
	if c := s.byID[id]; c != nil || id == "" {
		return c
	}
	if i := slices.IndexFunc(s.Commands, func(c *Command) bool { return c.Checkpoint == id }); i >= 0 {
		return s.Commands[i]
	}
	return nil
}

// Projects returns those that the session worked in.
func (s *Session) Projects() (projects []string) {
	add := func(project files.Path) {
		if project != "" && !slices.Contains(projects, string(project)) {
			projects = append(projects, string(project))
		}
	}
	add(s.Project)
	for _, c := range s.Commands {
		add(c.Project)
	}
	return projects
}

// IsLive reports whether a process is still recording the session.
func (s *Session) IsLive() bool {
	return slices.ContainsFunc(s.Members(), func(member *Session) bool { return hasWriter(member.dir) })
}

func hasWriter(dir string) bool { return durable.IsLocked(filepath.Join(dir, writerLock)) }

// LastChange returns when the session last changed or saved something. It is zero if it never did.
func (s *Session) LastChange() (last time.Time) {
	entries, _ := os.ReadDir(s.dir) // It may have just aged out.
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), "changes") && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	// A compressed part is younger than its records.
	if last.After(s.Active) {
		last = s.Active
	}
	if changed := resource.LogIn(store.Store{}, s.dir).LastChange(); changed.After(last) {
		last = changed
	}
	for _, c := range s.Commands {
		if c.Checkpoint != "" && c.Time.After(last) {
			last = c.Time
		}
	}
	return last
}

// Concerns reports whether the session worked where someone now is: in their project, or
// in one that has vanished from here. Without a project, it goes by the folder.
// One whose first line is lost may have worked anywhere.
func (s *Session) Concerns(at project.Place) bool {
	if s.version == 0 && s.HasChanges() {
		return true
	}
	if slices.ContainsFunc(s.Projects(), at.IsIn) {
		return true
	}
	return slices.ContainsFunc(s.Commands, func(c *Command) bool { return c.Project == "" && string(c.Dir) == at.Dir })
}

// HasChanges reports whether a gate recorded some change in the session.
func (s *Session) HasChanges() bool {
	entries, _ := os.ReadDir(s.dir) // It may have just aged out.
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), "changes") })
}

// noteCuts counts a log that is shorter than the other one says it is. Both must have been read.
func (s *Session) noteCuts() {
	vouched := 0
	for _, records := range s.written {
		vouched += records
	}
	if s.History.Count < vouched {
		s.Damaged++
	}
	commands, _ := disk.StatAt(unix.AT_FDCWD, filepath.Join(s.dir, commandsLog), 0) // One that is gone has no size.
	if commands.Size < s.History.CommandsSize {
		s.Damaged++
	}
}

// Since returns the ids of a command and of all that came after it.
func (s *Session) Since(id string) map[string]bool {
	ids := map[string]bool{}
	for _, c := range s.Commands {
		if c.ID == id || len(ids) > 0 {
			ids[c.ID] = true
		}
	}
	return ids
}

// Has reports whether a session has written anything.
func (s Store) Has(id string) bool {
	_, err := os.Lstat(s.folderOf(id))
	return err == nil
}

// hookWindow is how many commands an agent may have passed through its hook before the first reaches its shell.
const hookWindow = 30

// replaceHooks has a shell's entry take the place of the one that the agent's hook made of the same command.
func (s *Session) replaceHooks(c *Command) {
	if c.AtHook || c.Within != "" {
		return
	}
	for i := len(s.Commands) - 1; i >= max(len(s.Commands)-hookWindow, 0); i-- {
		if earlier := s.Commands[i]; earlier.AtHook && earlier.HasRun() && earlier.Text == c.Text {
			s.byID[earlier.ID] = c
			s.Commands = slices.Delete(s.Commands, i, i+1)
			return
		}
	}
}

// IsBlank reports whether nothing at all could be written to the session's folder, as on a full disk.
func (s *Session) IsBlank() bool { return s.Began.IsZero() && s.Damaged == 0 && !s.HasChanges() }

// WasCopied reports whether the session's log has been copied since it was written, as by the restore of a backup.
func (s *Session) WasCopied() bool {
	info, err := disk.Stat(filepath.Join(s.dir, commandsLog))
	return err == nil && info.Changed > info.Modified+int64(time.Second)
}

// WasAtWork reports whether a time that a file was stamped with lies between the session's first record and its last.
// An undo that was stopped has saved files by hard links, so it counts as at work until the store has ended those.
func (s *Session) WasAtWork(at time.Time) bool {
	until := s.Active
	if s.IsUnfinished() {
		if staged, err := os.Stat(filepath.Join(s.dir, stagedDir)); err == nil && staged.ModTime().After(until) {
			until = staged.ModTime()
		}
	}
	tick := time.Duration(history.FileTick)
	return at.After(s.Began.Add(-tick)) && !at.After(until.Add(tick))
}

// notePowerCut adds a gap if the machine has started anew since a recorder was at work that never ended.
func (s *Session) notePowerCut() {
	if s.History.IsOpen && s.Undo == nil && s.Active.Before(procstat.Booted()) {
		s.addGap(Gap{Text: "the machine stopped while this session ran, so its last changes may not be on record"})
	}
}

// Stat describes what is at a path now, with the identity by which the session knows it.
func (s *Session) Stat(path string) (disk.Info, error) {
	info, err := disk.Stat(path)
	return s.History.WithFirstIdentity(info), err
}
