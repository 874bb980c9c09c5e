package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/project"
)

// Identity is a digest of this rule, this command with these targets, here.
// Stored grants hold it, so it never changes.
func Identity(f classify.Finding, at project.Place) string {
	where := at.Scope()
	if len(f.Targets) == 0 {
		// Without targets, the folder decides what a command such as terraform acts on.
		where += "\x00" + f.Dir
	}
	command := []string{f.Command}
	if len(f.Argv) > 0 {
		command = append([]string{path.Base(f.Argv[0])}, f.Argv[1:]...)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %t", f.Rule, command, f.Detail, f.Targets, where, f.Dir == ""))
	return hex.EncodeToString(sum[:8])
}

func grantID(f classify.Finding, at project.Place) string {
	// On another machine the command alone does not say which one is meant.
	isElsewhere := f.Dir == "" && f.Argv != nil
	if f.Vague || isElsewhere || f.Level == classify.Block || !f.Traits.Waivable {
		return ""
	}
	return Identity(f, at)
}

// Approvals is what was allowed in a line, for the commands that it starts. It never
// changes, and nil holds nothing.
type Approvals struct {
	identities []string
	// programs holds those that were approved with arguments not yet known.
	programs []string
	earlier  *Approvals
}

// With returns the approvals with those of some findings added.
func (a *Approvals) With(findings Findings, at project.Place) *Approvals {
	if len(findings) == 0 {
		return a
	}
	more := &Approvals{earlier: a}
	for _, f := range findings {
		more.identities = append(more.identities, Identity(f.Finding, at))
		if slices.ContainsFunc(f.Argv, hasUnknown) {
			more.programs = append(more.programs, path.Base(f.Argv[0]))
		}
	}
	return more
}

// After returns the latest of a's approvals, on top of some earlier ones.
func (a *Approvals) After(earlier *Approvals) *Approvals {
	if a == nil {
		return earlier
	}
	return &Approvals{identities: a.identities, programs: a.programs, earlier: earlier}
}

func (a *Approvals) cover(f Finding, at project.Place) bool {
	if a == nil {
		return false
	}
	identity := Identity(f.Finding, at)
	for ; a != nil; a = a.earlier {
		sameProgram := len(f.Argv) > 0 && slices.Contains(a.programs, path.Base(f.Argv[0]))
		if slices.Contains(a.identities, identity) || sameProgram && !f.NeedsPerson() {
			return true
		}
	}
	return false
}

func hasUnknown(text string) bool { return strings.Contains(text, "<unknown>") }
