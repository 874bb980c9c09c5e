package scanner

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Scanner watches the commands of one store.
type Scanner struct {
	store.Store
	// PruneDue is set once a scan has found the store past a limit.
	PruneDue bool
}

// In returns the scanner of a store.
func In(s store.Store) *Scanner { return &Scanner{Store: s} }

// Begin comes just before a command. Taken is its checkpoint, made with ListsFound, or nil if it has none.
func (s *Scanner) Begin(c Command, taken *checkpoint.Taken) error {
	// An agent that has moved on to another project has left its last command behind.
	err := s.endWhere(func(r *running) ending {
		if r.Session != c.Session || r.Project == c.Project {
			return goesOn
		}
		return r.endingBefore(c)
	})
	return errors.Join(err, s.update(c.Project, func(p *project) error {
		for _, r := range p.Running {
			r.ending = r.endingBefore(c)
		}
		err := s.scan(p, &c)
		next := &running{Command: c, Began: time.Now()}
		p.Running = append(p.Running, next)
		if taken == nil {
			return err
		}
		for _, target := range taken.Targets {
			next.Targets = append(next.Targets, files.Path(target.Path))
		}
		return errors.Join(err, s.recordTargets(c, taken))
	}))
}

// End comes just after a command, which is named by its id or by its call. It returns those that have ended.
func (s *Scanner) End(session, name string) (ended []Command, err error) {
	err = s.endWhere(func(r *running) ending {
		if r.Session != session || r.ID != name && r.Call != name {
			return goesOn
		}
		if !slices.ContainsFunc(ended, func(c Command) bool { return c.ID == r.ID }) {
			ended = append(ended, r.Command)
		}
		return seen
	})
	return ended, err
}

// Drop forgets a command that an agent's hook has begun, since a gate watches it after all.
func (s *Scanner) Drop(session, id string) error {
	return s.endWhere(func(r *running) ending {
		if r.Session == session && r.ID == id {
			return dropped
		}
		return goesOn
	})
}

// Settle ends the commands of some sessions whose end no one is going to tell of. It returns them.
func (s *Scanner) Settle(isMeant func(c Command) bool) (ended []Command, err error) {
	err = s.endWhere(func(r *running) ending {
		if r.Waiter != 0 && !r.hasLostItsWaiter() || !isMeant(r.Command) {
			return goesOn
		}
		if !slices.ContainsFunc(ended, func(c Command) bool { return c.ID == r.ID }) {
			ended = append(ended, r.Command)
		}
		return unseen
	})
	return ended, err
}

// IsRunning reports whether a command with this id has begun in a project, and has not ended.
func (s *Scanner) IsRunning(root, id string) bool {
	p := s.read(s.fileOf(files.Path(root)))
	return slices.ContainsFunc(p.Running, func(r *running) bool { return r.ID == id && r.IsSurveyed })
}

// endWhere scans each project in which some command comes to an end.
func (s *Scanner) endWhere(endingOf func(*running) ending) (err error) {
	mark := func(p *project) (isAnyEnding bool) {
		for _, r := range p.Running {
			r.ending = endingOf(r)
			isAnyEnding = isAnyEnding || r.ending != goesOn && (r.ending != overtaken || !r.IsOvertaken)
		}
		return isAnyEnding
	}
	for _, listed := range s.projects() {
		if !mark(listed) {
			continue
		}
		err = errors.Join(err, s.update(listed.Root, func(p *project) error {
			if !mark(p) {
				return nil
			}
			return s.scan(p, nil)
		}))
	}
	return err
}

// scan records what has happened in a project since its last scan, and lets go of the commands that
// have ended. Next is the command that is about to begin, or nil.
func (s *Scanner) scan(p *project, next *Command) (err error) {
	claims := claimsOn(p.Running, p.SurveyedAt, time.Now())
	if len(claims) > 0 || next != nil && next.IsSurveyed {
		err = s.survey(p, claims, next)
		p.SurveyedAt = time.Now()
	}
	for _, r := range p.Running {
		if r.ending != goesOn && r.ending != dropped && len(r.Targets) > 0 {
			err = errors.Join(err, s.record(r.Command, func(to *journal.Recorder) error {
				return to.SealScanned(r.ID, r.ending == seen)
			}))
			r.Targets = nil
		}
		r.IsOvertaken = r.IsOvertaken || r.ending == overtaken
	}
	p.Running = slices.DeleteFunc(p.Running, func(r *running) bool {
		return r.ending != goesOn && r.ending != overtaken
	})
	return err
}

// survey scans all of a project. If that fails, each command that is left unwatched gets a gap.
func (s *Scanner) survey(p *project, claims []claim, next *Command) error {
	req := checkpoint.Survey{Project: string(p.Root), File: surveyOf(s.fileOf(p.Root)), SparesLarge: next == nil}
	if next != nil && next.IsSurveyed {
		req.IsFirst = p.admit(next.Session)
		req.LooksIntoPackages = next.MayReplacePackages
	}
	failure := checkpoint.In(s.Store).Survey(req, func(found checkpoint.Surveyed) (err error) {
		s.PruneDue = s.PruneDue || found.PruneDue
		for _, c := range claims {
			err = errors.Join(err, s.recordClaim(p, c, found))
		}
		return err
	})
	if failure == nil {
		return nil
	}
	// The next survey must not take all that has happened meanwhile for its own command's work.
	err := os.RemoveAll(req.File)
	for _, c := range claims {
		err = errors.Join(err, s.noteGap(c.Command, "the project could not be scanned: "+failure.Error()))
	}
	return err
}

func (s *Scanner) recordClaim(p *project, c claim, found checkpoint.Surveyed) (err error) {
	if !found.IsCompared {
		return s.noteGap(c.Command, "the project could not be scanned before it")
	}
	batch := &journal.Scanned{Command: c.ID, HoldsContent: true}
	isNamed := namedBy(p.Running)
	for _, d := range found.Differences {
		// Git writes its index anew when it only looks at the files.
		isOnlyRefreshed := d.Before.Staged != "" && d.Before.LooksLike(d.After.State)
		if !isNamed(d.Before.Path) && !isOnlyRefreshed {
			batch.Before(d.Before, c.isInDoubt(d))
			batch.After(d.After)
		}
	}
	for _, folder := range found.Folders {
		batch.Folder(folder)
	}
	for _, dir := range found.Output {
		batch.Output(dir)
	}
	for _, dir := range found.Unsaved {
		if !isNamed(dir) {
			err = errors.Join(err, s.noteGap(c.Command, "what was in "+dir+" was not saved"))
		}
	}
	return errors.Join(err, s.record(c.Command, func(to *journal.Recorder) error { return to.NoteScanned(batch) }))
}

func (s *Scanner) recordTargets(c Command, taken *checkpoint.Taken) (err error) {
	// What a person's shell overwrites gives way as its checkpoint does.
	batch := &journal.Scanned{Command: c.ID, HoldsContent: c.Header.Agent != "" || c.IsSurveyed}
	for _, saved := range taken.Found {
		batch.Before(saved, false)
		if saved.Kind == disk.Folder && saved.Unsaved != "" {
			err = errors.Join(err, s.noteGap(c, "what was in "+saved.Path+" was not saved: "+saved.Unsaved))
		}
	}
	return errors.Join(err, s.record(c, func(to *journal.Recorder) error { return to.NoteScanned(batch) }))
}

func (s *Scanner) noteGap(c Command, why string) error {
	gap := fmt.Sprintf("not all that command %s changed is known: %s", c.ID, why)
	return s.record(c, func(to *journal.Recorder) error { return to.NoteGapOf(c.ID, gap) })
}

// record writes to a command's session.
func (s *Scanner) record(c Command, write func(to *journal.Recorder) error) error {
	recorder := journal.In(s.Store).Record(c.Session, c.Header)
	err := write(recorder)
	_, closeErr := recorder.Close(false)
	return errors.Join(err, closeErr)
}
