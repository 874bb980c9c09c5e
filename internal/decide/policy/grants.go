package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
)

// Identity is a digest of this rule, this command with these targets, here and in this context.
// Stored grants hold it, so it never changes.
func Identity(f classify.Finding, at project.Place) string {
	where := at.Scope()
	if len(f.Context) > 0 {
		where += "\x00" + f.Context.String() + "\x00"
	}
	if len(f.Targets) == 0 {
		// Without targets, the folder decides what a command such as terraform acts on.
		where += "\x00" + f.Dir
	}
	command := []string{f.Command}
	if len(f.Argv) > 0 {
		command = append([]string{path.Base(f.Argv[0])}, f.Argv[1:]...)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %t",
		f.Rule, command, f.Detail, f.Targets, where, f.Dir == ""))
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

// grantIDAnywhere is the id of a grant that was stored without a context.
func grantIDAnywhere(f classify.Finding, at project.Place) string {
	f.Context = nil
	return grantID(f, at)
}

func hasUnknown(text string) bool { return strings.Contains(text, "<unknown>") }
