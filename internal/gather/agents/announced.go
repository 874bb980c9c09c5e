package agents

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// An agent's hook sees a command as the model sent it, and its shell then gets that inside a wrapper.
// So the hook announces each command, and the shell looks for the announced ones in its text.

// Announcement is a command that an agent is about to run.
type Announcement struct {
	// ID is the command's in the journal.
	ID       string `json:"id"`
	Prompt   string `json:"prompt,omitempty"`
	Subagent string `json:"subagent,omitempty"`
	// Size and Digest stand for its text, which may hold a secret and so is not stored.
	Size   int    `json:"size"`
	Digest string `json:"digest"`
}

// Announcements is the folder of those of one session that no shell has claimed yet.
type Announcements string

// AnnouncementsOf returns the folder of a session.
func AnnouncementsOf(home config.Home, session string) Announcements {
	return Announcements(NoteFile(home, "announced-"+session))
}

// mostAnnounced is how many commands an agent may have passed through its hook before the first reaches its shell.
const mostAnnounced = 30

func digestOf(command string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(command))) }

// Add announces a command.
func (folder Announcements) Add(a Announcement, command string) error {
	command = strings.TrimSpace(command)
	a.Size, a.Digest = len(command), digestOf(command)
	data, err := json.Marshal(a)
	if err = errors.Join(err, os.MkdirAll(string(folder), 0o700)); err != nil {
		return err
	}
	files := folder.files()
	for _, old := range files[min(len(files), mostAnnounced):] {
		err = errors.Join(err, os.RemoveAll(old))
	}
	name := fmt.Sprint(time.Now().UnixNano(), "-", a.ID)
	return errors.Join(err, os.WriteFile(filepath.Join(string(folder), name), data, 0o600))
}

// files lists the newest first.
func (folder Announcements) files() (files []string) {
	entries, _ := os.ReadDir(string(folder)) // Without the folder, nothing has been announced.
	for _, e := range slices.Backward(entries) {
		files = append(files, filepath.Join(string(folder), e.Name()))
	}
	return files
}

// match is an announced command that has been found in a shell's text.
type match struct {
	file string
	Announcement
	Inner
}

// matchesIn returns the announced commands that a shell's text runs, the most likely first.
// Parameters are the shell's, from $0 on.
func (folder Announcements) matchesIn(text string, parameters []string) (matches []match) {
	evaluated := sync.OnceValue(func() []Inner { return evaluations(text, parameters) })
	for _, file := range folder.files() {
		var a Announcement
		// Another shell may have claimed it just now.
		if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &a) != nil {
			continue
		}
		if inner, isThere := a.findIn(text, evaluated); isThere {
			matches = append(matches, match{file, a, inner})
		}
	}
	// A short command may be one line of a longer one.
	slices.SortStableFunc(matches, func(a, b match) int { return b.Size - a.Size })
	return matches
}

// Has reports whether a shell's text runs an announced command.
func (folder Announcements) Has(text string, parameters []string) bool {
	return len(folder.matchesIn(text, parameters)) > 0
}

// Claim finds the announced command that a shell's text runs, and uses its announcement up.
func (folder Announcements) Claim(text string, parameters []string) (_ Announcement, _ Inner, isFound bool) {
	for _, m := range folder.matchesIn(text, parameters) {
		if os.Remove(m.file) == nil {
			return m.Announcement, m.Inner, true
		}
	}
	return Announcement{}, Inner{}, false
}

func (a Announcement) is(command string) bool {
	command = strings.TrimSpace(command)
	return len(command) == a.Size && digestOf(command) == a.Digest
}

// findIn looks for the command in each of the places where a wrapper can have it.
func (a Announcement) findIn(text string, evaluated func() []Inner) (Inner, bool) {
	if a.is(text) {
		return Inner{Command: text, End: len(text)}, true
	}
	if len(text) > maxWrapped {
		return Inner{}, false
	}
	for _, inner := range evaluated() {
		if a.is(inner.Command) {
			return inner, true
		}
	}
	return a.findAsLines(text)
}

// findAsLines looks for the command as whole lines of the text.
func (a Announcement) findAsLines(text string) (Inner, bool) {
	at := 0
	for line := range strings.Lines(text) {
		start := at + len(line) - len(strings.TrimLeft(line, " \t"))
		end := start + a.Size
		at += len(line)
		if end > len(text) {
			break
		}
		endsLine := end == len(text) || text[end] == '\n'
		if endsLine && a.is(text[start:end]) {
			return Inner{Command: text[start:end], Start: start, End: end}, true
		}
	}
	return Inner{}, false
}
