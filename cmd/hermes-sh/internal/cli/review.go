package cli

import (
	"cmp"
	"os"

	"github.com/hermes-sh/hermes-sh/internal/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/review"
)

func (in *invocation) reportOn(id string) (*review.Report, error) {
	session, err := in.loadSession(id, review.LastNews)
	if err != nil {
		return nil, err
	}
	return review.Of(session, review.Sources{Journal: in.guard.Journal(), Checkpoints: in.store(), Waiting: in.guard.Waiting()})
}

func showReview(in *invocation) error {
	report, err := in.reportOn(cmp.Or(in.Operand(0), cmdline.Latest))
	if err != nil {
		return err
	}
	if in.JSON {
		return printJSON(report)
	}
	return report.WriteText(os.Stdout)
}
