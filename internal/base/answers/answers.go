// Package answers keeps what a person has said of a command that is yet to come, wherever they said it:
// in another terminal, on a phone, or at an agent's hook. Each answer can be used once.
package answers

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// Folder is where answers wait.
type Folder string

// Answer is one that waits.
type Answer struct {
	Choice string `json:"choice"`
	Reason string `json:"reason,omitempty"`
	// Who is the person, if a channel knows them, such as telegram:42.
	Who string `json:"who,omitempty"`
	// By is what gave it, if that may be other than a person.
	By string `json:"by,omitempty"`
	// Lasts, if not zero, is how long it can be used. That is never longer than [Longest].
	Lasts time.Duration `json:"lasts,omitempty"`
}

// Longest is how long an answer waits at most. It is for a retry that comes soon.
const Longest = time.Hour

// Digest stands for a subject, which is any text that says exactly what is asked.
type Digest string

// DigestOf returns that of a subject.
func DigestOf(subject string) Digest {
	return Digest(fmt.Sprintf("%x", sha256.Sum256([]byte(subject))))
}

// ID returns the short form by which a person names a request.
func (d Digest) ID() string { return string(d[:min(len(d), 6)]) }

type stored struct {
	Answer
	Digest Digest `json:"digest"`
}

const suffix = ".answer"

func (f Folder) path(d Digest) string {
	return filepath.Join(string(f), filepath.Base(string(d))+suffix)
}

// Leave leaves an answer, in the place of any earlier one. It removes those that have expired.
func (f Folder) Leave(d Digest, a Answer) error {
	entries, _ := os.ReadDir(string(f)) // There may be no folder yet.
	err := os.MkdirAll(string(f), 0o700)
	for _, e := range entries {
		info, _ := e.Info()
		if info != nil && strings.HasSuffix(e.Name(), suffix) && time.Since(info.ModTime()) > Longest {
			err = errors.Join(err, os.RemoveAll(filepath.Join(string(f), e.Name())))
		}
	}
	data, failure := json.Marshal(stored{a, d})
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	return durable.WriteFile(f.path(d), string(f), data, 0o600)
}

// Look returns an answer, and leaves it where it is.
func (f Folder) Look(d Digest) (_ Answer, isThere bool) {
	var s stored
	info, statErr := os.Stat(f.path(d))
	data, readErr := os.ReadFile(f.path(d))
	if statErr != nil || readErr != nil || json.Unmarshal(data, &s) != nil || s.Digest != d {
		return Answer{}, false
	}
	return s.Answer, time.Since(info.ModTime()) < min(cmp.Or(s.Lasts, Longest), Longest)
}

// Claim uses up an answer. Of several claimants, one gets it.
func (f Folder) Claim(d Digest) (_ Answer, isClaimed bool) {
	a, isThere := f.Look(d)
	return a, isThere && os.Remove(f.path(d)) == nil
}
