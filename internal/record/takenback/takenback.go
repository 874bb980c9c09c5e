// Package takenback keeps a short list of each project's undos. An agent that works there is told of them with
// its next prompt, since it would otherwise go on as if its changes were still there.
package takenback

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// Notice is one undo, redo or rollback.
type Notice struct {
	Time time.Time `json:"time"`
	// Command is what the person ran, and Subject is what they chose, in words.
	Command string `json:"command"`
	Subject string `json:"subject"`
	// Things are the first few files and databases that it changed, and More counts the rest.
	Things []string `json:"things"`
	More   int      `json:"more,omitempty"`
}

// List is the file of one project.
type List string

// Of returns a project's list, in a folder that has those of all projects.
func Of(folder, project string) List {
	return List(filepath.Join(folder, fmt.Sprintf("%.16x", sha256.Sum256([]byte(project)))))
}

const (
	mostNotices = 5
	mostThings  = 8
)

// Add notes an undo. Undos run one at a time, so it takes no lock.
func (l List) Add(n Notice) error {
	if len(n.Things) > mostThings {
		n.Things, n.More = n.Things[:mostThings], len(n.Things)-mostThings
	}
	notices := append(l.read(), n)
	data, err := json.Marshal(notices[max(0, len(notices)-mostNotices):])
	return errors.Join(err, durable.Replace(string(l), data))
}

func (l List) read() (notices []Notice) {
	// Most projects have no list, and one that is damaged is begun afresh.
	if data, err := os.ReadFile(string(l)); err != nil || json.Unmarshal(data, &notices) != nil {
		return nil
	}
	return notices
}

// Since returns one line for the model about the undos after some time, or "" if there was none.
func (l List) Since(last time.Time) string {
	var sentences []string
	for _, n := range l.read() {
		if n.Time.After(last) {
			sentences = append(sentences, n.sentence())
		}
	}
	if len(sentences) == 0 {
		return ""
	}
	return "hermes-sh: since the last prompt, some work in this project was taken back. " +
		strings.Join(sentences, " ") +
		" Look at the present state before you go on, and do not make those changes again unless you are asked to."
}

// sentence quotes each name, so that none can be read as an instruction.
func (n Notice) sentence() string {
	var things []string
	for _, thing := range n.Things {
		things = append(things, strconv.Quote(display.Line(thing, 200)))
	}
	if n.More > 0 {
		things = append(things, fmt.Sprintf("and %d more", n.More))
	}
	return fmt.Sprintf("%q was run for %q, and changed %s.",
		display.Line(n.Command, 200), display.Line(n.Subject, 200), strings.Join(things, ", "))
}
