package judgement

import (
	"cmp"
	"math"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Situation is a caller, with the place and the settings that it is judged by.
type Situation struct {
	Caller caller.Caller
	At     project.Place
	Config config.Config
}

// In returns the situation of a caller on the host whose commands go to a sandbox.
func (s Situation) In(box *sandbox.Reach) Situation {
	dir := box.Workdir(s.At.Dir)
	_, visible := box.Inside(s.Caller.Dir)
	// Where it can, the folder keeps the name that it was reached by, links and all.
	if keepsName := dir == s.At.Dir && !box.Image && visible; !keepsName {
		s.Caller.Dir = dir
	}
	s.Caller.Sandbox = box
	return s
}

// Request is a command that is about to run.
type Request struct {
	Situation
	Text   string
	Result classify.Result
	// Tool is the agent's own tool that is called, unless that is its shell.
	Tool toolset.Tool
	// OutsideSandbox marks a shell on the host, under a run that has a sandbox for its shells.
	OutsideSandbox bool
	// Within is the approved line that started this command, if any.
	Within *Line
	// Continues, if not empty, is the id in the journal of a command that has become this one.
	Continues string
	// Incidental keeps it out of the journal, unless there is something to decide.
	Incidental bool
	// IsCall says that it is one system call of a program that is running.
	IsCall bool
	// Host is the target of a connection from a sandbox, if the request is about one.
	Host string
	// Background is what a person who is asked should know besides the findings.
	Background []string
}

// IsLeftToGate reports a line whose push a gate will judge as it starts. Only then are the line's own commits there.
func IsLeftToGate(req Request) bool {
	isProgram := req.Caller.Way == audit.Exec && len(req.Caller.Shell.Args) == 0 && len(req.Result.Commands) == 1
	return req.Caller.Gated && !isProgram
}

// TimeLeft returns how long a caller will still wait for a verdict.
func TimeLeft(from caller.Caller) time.Duration {
	if from.Deadline.IsZero() {
		return math.MaxInt64
	}
	return max(time.Until(from.Deadline), 0).Round(time.Millisecond)
}

// AgentOf returns the name that a caller's agent is recorded under. It is empty for a person.
func AgentOf(from caller.Caller, run toolset.Platform) string {
	if name := cmp.Or(run, from.Platform); name != "" || !from.IsAgent {
		return string(name)
	}
	return audit.UnknownAgent
}
