package judgement

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/prompt"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
)

// Assessment is a command, the settings in force for it, and what policy makes of them.
type Assessment struct {
	policy.Command
	Config config.Config
	policy.Decision
}

// Assessed is the command that is being decided. No step changes it.
type Assessed struct {
	Assessment
	Sent  Sent
	Shown Shown
	Turn  string
	// ID is its own in the journal, and Within that of its line. Both may be empty.
	ID, Within string
	IsCall     bool
	Host       string
	// Question, if not nil, was made by another machine, where the files are.
	Question *prompt.Question
}

// Sent is what the agent's model sent, as far as that is known of a request.
type Sent struct {
	// The announcement has no ID unless the agent's hook has announced the command.
	agents.Announcement
	// Inner is nil unless the command has been found in the request's text.
	Inner *agents.Inner
}

// Shown is a command as people are shown it.
type Shown struct {
	// Text lacks an agent's wrapper, unless there is something to see in that. Whole is then the text with it.
	Text, Whole string
	// Stable is the same at each attempt, although a wrapper differs.
	Stable string
	// IsModels says that the agent's model is known to have sent it.
	IsModels bool
	// Hide, if not nil, has taken known secrets out of the text.
	Hide func(string) string
}

// Hidden returns a part of the command without the secrets that the command has.
func (s Shown) Hidden(part string) string {
	if s.Hide == nil {
		return part
	}
	return s.Hide(part)
}

// Ruling is how an assessed command stands. Each step takes one and returns the next.
type Ruling struct {
	Verdict audit.Verdict
	By      audit.Decider
	// Choice is the person's.
	Choice prompt.Choice
	// Who is the person, if a channel knows them.
	Who string
	// Reason is the decider's own, and Hint says how a person can approve.
	Reason, Hint string
	Findings     policy.Findings
	// ApprovedElsewhere says that the person who agreed is not here to ask again.
	ApprovedElsewhere bool
	// IsOwnAnswer says that whoever answered had typed the command.
	IsOwnAnswer bool
	// HandedOver is the question that the caller is to ask.
	HandedOver string
	// Request is the id under which the question still waits.
	Request string
	Taken   *checkpoint.Taken
	// RunsUnsaved says that it runs although its checkpoint lacks something.
	RunsUnsaved bool

	// Background holds what a person should know besides the findings.
	Background []string
	// Notes go with a command that runs, unless quiet is set. Warnings are always shown.
	Notes, Warnings []string
}

// Decider names the cover of a command that no one was asked about.
func (r Ruling) Decider() audit.Decider {
	switch {
	case r.By != audit.ByRule || r.Verdict != audit.Allowed || len(r.Findings) == 0:
		return r.By
	case len(r.Findings.With(policy.ByCheckpoint)) > 0:
		return audit.ByCheckpoint
	}
	// What was approved with its line has that record, and nothing new was decided of it.
	for _, f := range slices.Backward(r.Findings) {
		if f.Cover != policy.ByLine {
			return f.AllowedBy()
		}
	}
	return audit.ByRule
}

// Verdict is what the way in must do.
type Verdict struct {
	Allowed bool
	// Message goes to stderr: the refusal, or notes on a command that may run.
	Message string
	// Question, if not empty, must be put to the person by the caller's own prompt before the command runs.
	Question string `json:"-"`
	// ForModel, if not empty, is a line that the agent's hook adds to the prompt.
	ForModel string `json:"-"`
	// WantsEnd says that the command is scanned, so that its end should be told. Command is then its id.
	WantsEnd bool   `json:"-"`
	Command  string `json:"-"`
	// Line remembers what was approved, for the commands that this one starts.
	Line *Line `json:"-"`
}

// Failure is the refusal of a command that could not be judged.
func Failure(cause error) Verdict { return Verdict{Message: voice.Failure(cause)} }

// InternalError is a fault of hermes-sh's own.
type InternalError string

func (e InternalError) Error() string {
	return "internal error (" + string(e) + "); please report it with this command"
}

// IsScannable reports whether a command runs unwatched, where a scan can see its files.
func IsScannable(m Assessed) bool {
	from := m.Caller
	isOnThisMachine := from.Sandbox == nil || from.Sandbox.Machine == ""
	isCommand := from.Way != audit.Exec && !m.IsCall && m.Host == ""
	return !from.Watched && !from.ShellFollows && isCommand && isOnThisMachine && m.Config.Checkpoints.Enabled
}
