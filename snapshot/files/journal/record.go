package journal

import (
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

const formatVersion = 3

// Header says whose session it is.
type Header struct {
	// Agent is empty for a person's shell.
	Agent   string     `json:"agent,omitempty"`
	Project files.Path `json:"project,omitempty"`
	// IsLone says that the session is one command, which was part of no other.
	IsLone bool `json:"lone,omitempty"`
	// Undo is set when the session is one undo, redo or the like.
	Undo *Undo `json:"undo,omitempty"`
}

// Undo says what an undo took back.
type Undo struct {
	// Session is empty for one that had only checkpoints to go by.
	Session string `json:"session"`
	// Sessions has all of them, if there are several.
	Sessions []string `json:"sessions,omitempty"`
	// Command is set for one command, and Commands for those of some turns. With neither, it is a whole session.
	Command  string   `json:"command,omitempty"`
	Commands []string `json:"commands,omitempty"`
	// Since says that all commands after that one went too.
	Since bool `json:"since,omitempty"`
	// Partial says that only some Paths were asked for.
	Partial bool         `json:"partial,omitempty"`
	Paths   []files.Path `json:"paths,omitempty"`
	IsRedo  bool         `json:"redo,omitempty"`
	// Steps are those of the checkpoints that it went back to, and IsRollback says that the whole project did.
	Steps      []string `json:"steps,omitempty"`
	IsRollback bool     `json:"rollback,omitempty"`
	// Checkpoints are those whose turns it takes back, and Reactivated those whose turns it makes count again.
	Checkpoints []string `json:"checkpoints,omitempty"`
	Reactivated []string `json:"reactivated,omitempty"`
	// Replaced is a checkpoint of what it replaced, if it went back to one.
	Replaced string `json:"replaced,omitempty"`
}

// event is a line of a session's log of commands. One of its pointers is set.
type event struct {
	Version    int         `json:"v,omitempty"`
	Time       int64       `json:"time"`
	Header     *Header     `json:"session,omitempty"`
	Command    *Command    `json:"command,omitempty"`
	Prompt     *Prompt     `json:"prompt,omitempty"`
	Hook       *HookNews   `json:"hook,omitempty"`
	Ending     *ending     `json:"ended,omitempty"`
	Connection *Connection `json:"connection,omitempty"`
	Outcome    *Outcome    `json:"outcome,omitempty"`
	// Remark says in words what a review lacks, where that does not limit an undo.
	Remark string `json:"remark,omitempty"`
	// Gap says in words what the session's journal cannot cover.
	Gap string `json:"gap,omitempty"`
	// GapOf is the command that the gap is about, unless that is the latest.
	GapOf string `json:"gap_of,omitempty"`
	// Written may come with any of them, or alone.
	Written *written `json:"written,omitempty"`
}

// written says how many records one recorder has added to the log of changes so far. A log
// that has fewer has been cut short.
type written struct {
	Recorder string `json:"recorder"`
	Records  int    `json:"records"`
}

// ending is that of a command, or without one, of the session.
type ending struct {
	Command string `json:"command,omitempty"`
	Status  int    `json:"status"`
}
