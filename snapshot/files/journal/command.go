package journal

import (
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/base/verdict"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// Command is a command, and what became of it. Its JSON is an entry of a session's timeline.
type Command struct {
	ID string `json:"id"`
	// Within is the command that started this one, whose changes include this one's.
	Within  string     `json:"within,omitempty"`
	Time    time.Time  `json:"-"`
	Text    string     `json:"text"`
	Dir     files.Path `json:"dir,omitempty"`
	Project files.Path `json:"project,omitempty"`
	// Prompt is the id of the prompt that it answers, if the agent's hook has told of any.
	Prompt string `json:"prompt,omitempty"`
	// Turn is shared by the commands of one turn, if the agent names its turns.
	Turn string `json:"turn,omitempty"`
	// Subagent is the kind of subagent that sent it. It is empty for the agent itself.
	Subagent string `json:"subagent,omitempty"`
	// IsEdit marks what an agent did with its own file tools.
	IsEdit bool `json:"edit,omitempty"`
	// AtHook marks a shell's command as the agent's hook saw it.
	AtHook bool `json:"at_hook,omitempty"`
	// MCP is set for a call to a tool of such a server.
	MCP *toolset.MCPCall `json:"mcp,omitempty"`
	// Whole is the text with the agent's wrapper, where Text lacks that.
	Whole string `json:"whole,omitempty"`
	// IsHousekeeping marks what an agent ran for itself.
	IsHousekeeping bool `json:"housekeeping,omitempty"`

	Verdict    verdict.Verdict `json:"verdict"`
	By         verdict.Decider `json:"by,omitempty"`
	Rules      []string        `json:"rules,omitempty"`
	Reason     string          `json:"reason,omitempty"`
	Checkpoint string          `json:"checkpoint,omitempty"`
	// Concern is the reason of its first finding, and Request the id of its open question.
	Concern string `json:"concern,omitempty"`
	Request string `json:"request,omitempty"`
	// Elsewhere says that it changes a server, a service or another machine.
	Elsewhere bool `json:"elsewhere,omitempty"`
	// HasWayBack says that all such changes are of the kinds that the session tries to save.
	HasWayBack bool `json:"way_back,omitempty"`
	// MayHitDatabase says that one of them is to a database that was not known beforehand.
	MayHitDatabase bool `json:"may_hit_database,omitempty"`
	// Leaks are the secrets that it gives away, if it runs.
	Leaks []Leak `json:"leaks,omitempty"`
	// Host marks a connection from a sandbox, and is its target.
	Host string `json:"host,omitempty"`
	// Unwatched says that no gate saw its system calls.
	Unwatched bool `json:"unwatched,omitempty"`
	// IsSurveyed says that its project was scanned before and after it instead.
	IsSurveyed bool `json:"scanned,omitempty"`
	// Status is nil when it cannot be known.
	Status *int `json:"-"`
	// Ended is set together with Status.
	Ended time.Time `json:"-"`
}

// IsUnwatched is false for a command that is nil.
func (c *Command) IsUnwatched() bool { return c != nil && c.Unwatched }

// HasRun reports whether the command was let through.
func (c *Command) HasRun() bool { return c.Verdict == verdict.Allowed }

// Prompt is what the person asked the agent. The commands that follow it are its turn.
type Prompt struct {
	ID string `json:"id"`
	// Text is shortened, and has its secrets masked.
	Text string    `json:"text"`
	Time time.Time `json:"time,omitzero"`
}

// Leak is a secret that has left. It never has the value.
type Leak struct {
	// Secret says which, and where it was. To says where it went.
	Secret string `json:"secret"`
	To     string `json:"to"`
}
