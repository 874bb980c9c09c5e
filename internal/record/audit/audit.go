// Package audit keeps the record of what was decided, as JSON Lines.
package audit

import (
	"crypto/rand"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/verdict"
)

// Verdict is what became of a command.
type Verdict = verdict.Verdict

// The verdicts.
const (
	Allowed = verdict.Allowed
	Denied  = verdict.Denied
	Blocked = verdict.Blocked
)

// Decider is who or what gave a verdict.
type Decider = verdict.Decider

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
	// ByAgentsPrompt leaves the question to the agent, which does not say what the person answered.
	ByAgentsPrompt Decider = "agent-prompt"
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
	Version int `json:"v"`
	// Seq counts the records of a log. It, and all that says who, are missing from older ones.
	Seq int64 `json:"seq,omitempty"`
	// ID stays the same wherever the record is sent.
	ID      string    `json:"id,omitempty"`
	Time    time.Time `json:"time"`
	User    string    `json:"user,omitempty"`
	Host    string    `json:"host,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Session string    `json:"session,omitempty"`
	Dir     string    `json:"dir"`
	Project string    `json:"project,omitempty"`
	Way     Way       `json:"way"`
	Command string    `json:"command"`
	// Whole is the text with the agent's wrapper, where Command lacks that.
	Whole    string            `json:"whole,omitempty"`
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
	// Prev is the Hash of the record before. Hash is the SHA-256 of the line up to that key, so it comes last.
	Prev string `json:"prev,omitempty"`
	Hash string `json:"hash,omitempty"`
}

// What stands for an agent's name when a command came from none, or from one that gives no name.
const (
	NoAgent      = "none"
	UnknownAgent = "unknown"
)

// Signed returns the record with an id, and this process's user and host, unless it has them.
func (r Record) Signed() Record {
	if r.ID != "" {
		return r
	}
	r.ID = strings.ToLower(rand.Text())
	r.User = strconv.Itoa(os.Getuid())
	if account, err := user.LookupId(r.User); err == nil {
		r.User = account.Username
	}
	r.Host, _ = os.Hostname() // A record without it is better than none.
	return r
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
