// Package audit keeps the record of what was decided, as JSON Lines.
package audit

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/sys/secrets"
)

// Verdict is what became of a command.
type Verdict string

// The verdicts.
const (
	Allowed Verdict = "allowed"
	Denied  Verdict = "denied"
	Blocked Verdict = "blocked"
)

// Decider is who or what gave a verdict.
type Decider string

// The deciders.
const (
	ByRule       Decider = "rule"
	ByGrant      Decider = "grant"
	ByCheckpoint Decider = "checkpoint"
	ByModel      Decider = "model"
	ByPerson     Decider = "person"
	ByTimeout    Decider = "timeout"
	// ByNoOne denies when there was no one to ask.
	ByNoOne Decider = "no-one"
	// ByMode allows under off or YOLO, and ByCron answers by cron_mode.
	ByMode Decider = "mode"
	ByCron Decider = "cron"
	// BySession allows a signal to processes that the session itself started.
	BySession Decider = "session"
)

// Way is a way in.
type Way string

// The ways in.
const (
	Command     Way = "command"
	Script      Way = "script"
	Stdin       Way = "stdin"
	Interactive Way = "interactive"
	Exec        Way = "exec"
	Hook        Way = "hook"
	// Restore is a rollback or undo, which takes a checkpoint too.
	Restore Way = "restore"
)

// Finding is what a record keeps of one.
type Finding struct {
	Rule    classify.RuleID  `json:"rule"`
	Command string           `json:"command"`
	Targets []string         `json:"targets,omitempty"`
	Context classify.Context `json:"context,omitempty"`
	// Grant is the id of the grant that covers it, or would.
	Grant string `json:"grant,omitempty"`
	// Granted says that such a grant was used.
	Granted bool `json:"granted,omitempty"`
}

// Record is one line of the log.
type Record struct {
	Version  int               `json:"v"`
	Time     time.Time         `json:"time"`
	Session  string            `json:"session,omitempty"`
	Dir      string            `json:"dir"`
	Project  string            `json:"project,omitempty"`
	Way      Way               `json:"way"`
	Command  string            `json:"command"`
	Rules    []classify.RuleID `json:"rules"`
	Findings []Finding         `json:"findings,omitempty"`
	Verdict  Verdict           `json:"verdict"`
	By       Decider           `json:"by"`
	// Who is the person, if a channel knows them, such as telegram:42.
	Who        string `json:"who,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Checkpoint string `json:"checkpoint,omitempty"`
	// Machine is where the command ran, if the ssh backend took it to another.
	Machine string `json:"machine,omitempty"`
	// CommandID is the command's in the session's journal, which undo takes.
	CommandID string `json:"command_id,omitempty"`
}

// Sink is somewhere that records go.
type Sink interface {
	Append(Record) error
}

const maxRecorded = 4000

// Text returns command text as it is stored: without secrets, and cut if it is long.
func Text(text string) string {
	if len(text) <= maxRecorded {
		return secrets.Mask(text)
	}
	// Masking a little more than is kept leaves no half of a secret at the cut.
	text = secrets.Mask(text[:min(len(text), 2*maxRecorded)])
	return text[:min(len(text), maxRecorded)] + "…"
}

// Log is a log file, with its older parts beside it as PATH.1 and so on.
type Log struct {
	Path string
	// MaxBytes is the size at which it rotates; zero means 10 MiB.
	MaxBytes int64
}

const olderParts = 5

func (l Log) part(n int) string {
	if n == 0 {
		return l.Path
	}
	return fmt.Sprintf("%s.%d", l.Path, n)
}

// Append adds a record, stamped with the time.
func (l Log) Append(r Record) error {
	unlock, err := durable.Lock(l.Path+".lock", durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	r.Version = 1
	r.Time = time.Now()
	if r.Rules == nil {
		r.Rules = []classify.RuleID{}
	}
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if info, err := os.Stat(l.Path); err == nil && info.Size() >= cmp.Or(l.MaxBytes, 10<<20) {
		for n := olderParts; n > 0; n-- {
			if err := os.Rename(l.part(n-1), l.part(n)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	f, err := os.OpenFile(l.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// A line that a crash tore is closed, so that it spoils only itself.
	last := []byte{'\n'}
	if end, err := f.Seek(0, io.SeekEnd); err == nil && end > 0 {
		_, _ = f.ReadAt(last, end-1)
		if last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	_, err = f.Write(append(line, '\n'))
	return errors.Join(err, f.Close())
}

// Reader reads a log from its oldest record on.
type Reader struct {
	log  Log
	file *os.File
	in   *bufio.Reader
	// partial is the start of a line whose end has not been written.
	partial []byte
	// Torn counts the lines that were not records.
	Torn int
}

// Read calls visit for each record so far, and returns where to follow on from.
func (l Log) Read(visit func(Record)) (*Reader, error) {
	r := &Reader{log: l}
	for n := olderParts; n >= 0; n-- {
		if err := r.open(l.part(n)); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err = errors.Join(err, r.drain(visit)); err != nil {
			r.Close()
			return r, err
		}
	}
	return r, nil
}

func (r *Reader) open(path string) error {
	f, err := os.Open(path)
	if err == nil {
		r.Close()
		r.file = f
		r.in = bufio.NewReader(f)
		r.partial = nil
	}
	return err
}

// Close releases the file.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}

func (r *Reader) drain(visit func(Record)) error {
	for r.in != nil {
		line, err := r.in.ReadBytes('\n')
		r.partial = append(r.partial, line...)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		var record Record
		if json.Unmarshal(r.partial, &record) == nil && record.Version > 0 {
			visit(record)
		} else {
			r.Torn++
		}
		r.partial = nil
	}
	return nil
}

// Follow calls visit for each new record, across rotations, until ctx ends.
func (r *Reader) Follow(ctx context.Context, visit func(Record)) error {
	for tick := time.Tick(200 * time.Millisecond); ; {
		now, statErr := os.Stat(r.log.Path)
		if err := r.drain(visit); err != nil {
			return err
		}
		if was, err := r.file.Stat(); statErr == nil && (err != nil || !os.SameFile(was, now)) && r.open(r.log.Path) == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}
