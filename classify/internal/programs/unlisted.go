package programs

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/intent"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// JudgeUnlisted raises a finding if a tool that no rule has caught is told to destroy something.
func JudgeUnlisted(proc *Process, tool string, words []string) {
	if len(words) == 0 || isFullyJudged(tool) || isHelper(proc.Argv[0]) ||
		!intent.MayDestroy(words) || rules.IsInert(tool, words) {
		return
	}
	if word := intent.Destroying(tool, opaque.ShowAll(words), proc.Disk.Exists); word != "" {
		proc.Raise(rules.UnlistedDestroy, report.Evidence{Note: word})
	}
}

// isFullyJudged reports whether a tool's handler or rules know all that its words can mean.
func isFullyJudged(tool string) bool {
	hasOtherCommands := wild.OneOf(
		tool, "doppler", "op", "heroku", "railway", "wrangler", "turso", "cockroach", "gh", "glab",
		"gcloud", "az", "nvme", "cryptsetup")
	// Libtool's words are the command that it runs for a Makefile, such as rm -f.
	return wild.OneOf(tool, "libtool", "glibtool") || Lookup(tool) != nil && !hasOtherCommands || rules.IsComplete(tool)
}

// isHelper reports a program that the system keeps off PATH, since only other programs start it.
// Its words are theirs, and say nothing of what a person wants.
func isHelper(path string) bool {
	return wild.OneOf(path, "/usr/lib*/*", "/lib/*") && !wild.OneOf(path, "*/bin/*", "*/node_modules/*", "*/../*")
}
