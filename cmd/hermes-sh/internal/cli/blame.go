package cli

import (
	"errors"
	"os"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
)

func blame(in *invocation) error {
	path := in.path(in.Operand(0))
	// What is written to a link goes to its file.
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = project.Real(path)
	}
	voice.WarnOfAll(in.guard.Settle("", project.Place{}))
	history, readErr := review.BlameOf(path, in.guard.ReviewSources())
	if real := project.Real(path); len(history.Entries) == 0 && real != path {
		history, readErr = review.BlameOf(real, in.guard.ReviewSources())
	}
	if in.JSON {
		return errors.Join(printJSON(history.Entries), readErr)
	}
	return errors.Join(history.WriteText(os.Stdout, in.at.Dir), readErr)
}
