package approve

import (
	"context"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// Elsewhere leaves questions in a folder, for a person at another terminal.
type Elsewhere struct{ prompt.Waiting }

// Ask implements [Approver]. It waits only if someone is watching the folder.
func (e Elsewhere) Ask(ctx context.Context, q Question) (Answer, error) {
	id, answer, err := e.Post(ctx, q.Subject, withoutSecrets(q.Question))
	return Answer{Answer: answer, From: FromElsewhere, RequestID: id}, err
}

// Earlier uses up the answer that a person left for an earlier attempt.
func (e Elsewhere) Earlier(subject string) (Answer, bool) {
	answer, found := e.Claim(subject)
	return Answer{Answer: answer, From: FromElsewhere}, found
}

const maxStoredConcerns = 100

func withoutSecrets(q prompt.Question) prompt.Question {
	q.Command = audit.Text(q.Command)
	q.Concerns = slices.Clone(q.Concerns[:min(len(q.Concerns), maxStoredConcerns)])
	for i := range q.Concerns {
		c := &q.Concerns[i]
		c.Part = audit.Text(c.Part)
		c.Start, c.End = display.Span(q.Command, c.Part)
		c.Hits = slices.Clone(c.Hits)
		for j, hit := range c.Hits {
			c.Hits[j] = audit.Text(hit)
		}
	}
	return q
}
