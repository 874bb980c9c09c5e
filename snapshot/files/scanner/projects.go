package scanner

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// project is what the scanner remembers of one between two calls. The commands that have no project share one too.
type project struct {
	Root       files.Path `json:"root"`
	Running    []*running `json:"running,omitempty"`
	SurveyedAt time.Time  `json:"surveyed_at,omitzero"`
	// Sessions are the latest few that have had a survey here.
	Sessions []string `json:"sessions,omitempty"`
}

const (
	projectSuffix = ".json"
	mostSessions  = 20
)

// admit reports whether a session is new to the project, and remembers it.
func (p *project) admit(session string) (isNew bool) {
	if slices.Contains(p.Sessions, session) {
		return false
	}
	p.Sessions = append(p.Sessions[max(len(p.Sessions)-mostSessions, 0):], session)
	return true
}

func (s *Scanner) dir() string { return filepath.Join(s.JournalDir, ".scanner") }

func (s *Scanner) fileOf(root files.Path) string {
	return filepath.Join(s.dir(), journal.IDOf(string(root))+journal.IDOf("/"+string(root))+projectSuffix)
}

// surveyOf returns the file of the latest survey, given that of its project.
func surveyOf(file string) string { return strings.TrimSuffix(file, projectSuffix) + ".survey" }

// read returns a project in which nothing runs if its file is missing or torn.
func (s *Scanner) read(file string) *project {
	var p project
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &p) != nil {
		return &project{}
	}
	return &p
}

func (s *Scanner) files() (all []string) {
	entries, _ := os.ReadDir(s.dir()) // Behind a gate, there is no such folder.
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), projectSuffix) {
			all = append(all, filepath.Join(s.dir(), e.Name()))
		}
	}
	return all
}

// projects returns those in which something runs.
func (s *Scanner) projects() (all []*project) {
	for _, file := range s.files() {
		if p := s.read(file); len(p.Running) > 0 {
			all = append(all, p)
		}
	}
	return all
}

// ProjectAround returns the nearest project that has been scanned and holds a folder, or "". It is for one
// that has lost what marked it, such as its .git.
func (s *Scanner) ProjectAround(dir string) string {
	for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(surveyOf(s.fileOf(files.Path(dir)))); err == nil {
			return dir
		}
	}
	return ""
}

// update changes what is remembered of a project, while no other process does.
func (s *Scanner) update(root files.Path, change func(*project) error) error {
	file := s.fileOf(root)
	unlock, err := durable.Lock(file+".lock", durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	p := s.read(file)
	p.Root = root
	err = change(p)
	data, jsonErr := json.Marshal(p)
	// Others read it without the lock. It is not flushed, since nothing runs after a power cut.
	if failure := errors.Join(jsonErr, os.WriteFile(file+".new", data, 0o600)); failure != nil {
		return errors.Join(err, failure, os.RemoveAll(file), os.RemoveAll(surveyOf(file)))
	}
	return errors.Join(err, os.Rename(file+".new", file))
}

// Hold adds the content that the latest surveys have saved.
func (s *Scanner) Hold(held map[gitobj.ID]bool) {
	for _, file := range s.files() {
		checkpoint.HoldSurveyed(surveyOf(file), held)
	}
}

// DropIdle forgets the projects in which nothing has run for some time. Their next survey is then slower.
func (s *Scanner) DropIdle(idleFor time.Duration) (err error) {
	for _, file := range s.files() {
		unlock, lockErr := durable.Lock(file+".lock", durable.IfFree)
		if lockErr != nil {
			continue // It is in use.
		}
		info, statErr := os.Stat(file)
		if statErr == nil && s.isIdle(s.read(file), time.Since(info.ModTime()), idleFor) {
			err = errors.Join(err, os.RemoveAll(surveyOf(file)), os.Remove(file))
		}
		unlock()
	}
	return err
}

func (s *Scanner) isIdle(p *project, age, idleFor time.Duration) bool {
	return age > s.Retention || age >= idleFor && len(p.Running) == 0
}

// DropSurveys forgets what every project held. A command that is running then has a gap.
func (s *Scanner) DropSurveys() (err error) {
	for _, file := range s.files() {
		err = errors.Join(err, os.RemoveAll(surveyOf(file)))
	}
	return err
}
