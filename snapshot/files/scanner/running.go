package scanner

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Command is one that is about to run unwatched.
type Command struct {
	Session string         `json:"session"`
	Header  journal.Header `json:"header"`
	ID      string         `json:"id"`
	// Project is the one that it runs in, if any.
	Project files.Path `json:"project,omitempty"`
	// IsSurveyed has all of the project watched, and not only what the command's text names.
	IsSurveyed bool `json:"surveyed,omitempty"`
	// IsHousekeeping says that the agent runs it for itself, maybe beside a command of its model's.
	IsHousekeeping bool `json:"housekeeping,omitempty"`
	// MayReplacePackages says that it may install or remove some, so that a patch to one must be saved first.
	MayReplacePackages bool `json:"-"`
	// Call is what its end will be told by, where that does not know its id.
	Call string `json:"call,omitempty"`
	// Turn is that of the agent, if it is known.
	Turn string `json:"turn,omitempty"`
	// Waiter is the process that will tell of its end. Without one, the session's next command does.
	Waiter int `json:"waiter,omitempty"`
}

// running is a command whose end has not been recorded.
type running struct {
	Command
	Began time.Time `json:"began"`
	// Targets are the paths that its text names, which are on record already.
	Targets []files.Path `json:"targets,omitempty"`
	// IsOvertaken says that its session has gone on to another command, so that it runs in the background.
	IsOvertaken bool `json:"overtaken,omitempty"`

	// ending says how the scan at hand ends it.
	ending ending
}

// ending is how a command comes to its end.
type ending uint8

const (
	goesOn ending = iota
	// overtaken goes on in the background.
	overtaken
	// seen has just ended.
	seen
	// unseen has ended at some time since the scan before.
	unseen
	// dropped never ran, or is watched by other means.
	dropped
)

func (r *running) hasLostItsWaiter() bool {
	return r.Waiter != 0 && errors.Is(unix.Kill(r.Waiter, 0), unix.ESRCH)
}

// endingBefore returns how a command comes to its end when another begins.
func (r *running) endingBefore(next Command) ending {
	switch {
	case r.Session == next.Session && r.ID == next.ID && r.Waiter == 0:
		return dropped // An agent's hook has sent it, and now its shell does.
	case r.hasLostItsWaiter():
		return unseen
	case r.Session != next.Session && r.Waiter == 0 && time.Since(r.Began) > time.Minute:
		return unseen // Its own session may never send another.
	case r.Session != next.Session || r.ID == next.ID || next.IsHousekeeping && !r.IsHousekeeping:
		return goesOn
	case r.Waiter != 0:
		return overtaken
	case r.Turn != "" && r.Turn == next.Turn:
		return seen // The agent has been at work all the while.
	}
	return unseen
}

// namedBy returns the test for a path that is at or beneath a target of some commands.
func namedBy(all []*running) func(path string) bool {
	isTarget := map[string]bool{}
	for _, r := range all {
		for _, target := range r.Targets {
			isTarget[string(target)] = isTarget[string(target)] || r.ending != dropped
		}
	}
	return func(path string) bool {
		for path != "/" && !isTarget[path] {
			path = filepath.Dir(path)
		}
		return isTarget[path]
	}
}

var forever = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// claim is what a command has to do with the changes between two scans.
type claim struct {
	*running
	// sureUntil is the time up to which a change is surely its own. It is zero if none is.
	sureUntil time.Time
}

// claimsOn decides whose the changes are that were made between two times. Where several commands may
// have made them, each gets them in doubt.
func claimsOn(all []*running, from, to time.Time) (claims []claim) {
	isShort := to.Sub(from) < files.UnseenEndGrace
	var background []claim
	for _, r := range all {
		c := claim{running: r}
		isInBackground := r.IsOvertaken || r.ending == overtaken
		switch {
		case !r.IsSurveyed || r.ending == dropped || r.isHousekeepingBeside(all):
			continue
		case r.ending == unseen || r.ending == goesOn && r.Waiter == 0:
			c.sureUntil = r.Began.Add(files.UnseenEndGrace)
		case !isInBackground || isShort && r.ending != goesOn:
			c.sureUntil = forever
		}
		switch {
		case !r.IsOvertaken:
			claims = append(claims, c)
		case r.ending == seen || r.ending == unseen:
			background = append(background, c)
		}
	}
	// A command in the background gets only what no other was there for, and what is left as it ends.
	if len(claims) == 0 {
		claims = background
	}
	if len(claims) > 1 {
		for i := range claims {
			claims[i].sureUntil = time.Time{}
		}
	}
	return claims
}

// isHousekeepingBeside reports whether the agent runs it for itself while a command of its model's runs too.
// What changes meanwhile is taken to be that command's work.
func (r *running) isHousekeepingBeside(all []*running) bool {
	isModels := func(other *running) bool {
		return other.Session == r.Session && other.IsSurveyed && !other.IsHousekeeping && other.ending != dropped
	}
	return r.IsHousekeeping && slices.ContainsFunc(all, isModels)
}

// isInDoubt reports whether a difference may be someone else's work.
func (c claim) isInDoubt(d files.Difference) bool {
	return c.sureUntil.IsZero() || time.Unix(0, d.After.Changed).After(c.sureUntil)
}
