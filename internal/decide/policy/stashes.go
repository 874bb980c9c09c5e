package policy

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
)

// Stash says whose stash a finding would drop.
type Stash int

// The stashes.
const (
	// OtherStash is someone else's, or not known. It also stands for a finding that drops none.
	OtherStash Stash = iota
	// OwnStash has been made by the caller's session.
	OwnStash
	// StashToCome may be made by the same line. A gate looks again when it has been.
	StashToCome
)

const deleteRefRule classify.RuleID = "git.delete-ref"

// withoutOwnStashes lets an agent drop a stash of its own, as lint-staged does at each commit.
func withoutOwnStashes(cmd Command, machine Machine) []classify.Finding {
	if !cmd.Caller.IsAgent || machine.StashOf == nil {
		return cmd.Result.Findings
	}
	return slices.DeleteFunc(slices.Clone(cmd.Result.Findings), func(f classify.Finding) bool {
		return f.Rule == deleteRefRule && machine.StashOf(f) != OtherStash
	})
}
