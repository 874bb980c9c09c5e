package instance

import (
	"cmp"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/ssh"
)

// Brief is what the near side tells of itself.
type Brief struct {
	// Machine is its name for this one.
	Machine  string
	Settings config.Carried
	// Grants are those for this machine, and SessionGrants the ids of its session's.
	Grants        []config.Grant
	SessionGrants []string
	Flags         cmdline.Flags
	// HasPerson says that someone is at its terminal, and InSession that it remembers answers.
	HasPerson, InSession bool

	// RunOf is the agent of its run. The rest is as in [caller.Caller].
	RunOf, Platform toolset.Platform
	IsAgent         bool
	Turn, Session   string
}

// Adopt makes the guard that of a far side.
func (inst *Instance) Adopt(b *Brief) {
	inst.Brief = b
	inst.Loader.Carried = &b.Settings
	inst.Platform = b.RunOf
	// This process's own flags can only tighten, as its caller's limits.
	b.Flags.Shell = cmp.Or(inst.Flags.Shell, b.Flags.Shell)
	inst.Flags = b.Flags
}

// findBrief returns nil anywhere but on a far side. What outlives its connection is this
// machine's own again.
func findBrief() *Brief {
	near := ssh.FindNear()
	if near == "" {
		return nil
	}
	data, err := near.Brief()
	if err != nil {
		return nil
	}
	brief, _ := wire.Unmarshal[*Brief](data) // Both sides have the same protocol.
	return brief
}

// Introduce adds to a caller what the near side knows of it.
func (inst *Instance) Introduce(from caller.Caller) caller.Caller {
	if b := inst.Brief; b != nil && b.Session != "" {
		from.Platform = cmp.Or(b.Platform, b.RunOf)
		from.IsAgent = b.IsAgent
		from.Turn = b.Turn
		from.Session = b.Session
	}
	return from
}

// Program returns how a person calls hermes-sh, to reach what this guard has saved.
func (inst *Instance) Program() string {
	if inst.Brief != nil {
		return "hermes-sh --backend ssh"
	}
	return "hermes-sh"
}
