package gather

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// Gatherer looks up what policy needs to know of a command, besides what its text says.
type Gatherer struct{ *instance.Instance }

// New returns that of an instance.
func New(inst *instance.Instance) *Gatherer { return &Gatherer{inst} }

// Findings returns those of a request's text, with those that its surroundings add.
func (g *Gatherer) Findings(req judgement.Request) []classify.Finding {
	return slices.Concat(
		g.secretFindings(req),
		g.otherWorkFindings(req),
		g.withoutStashAdvice(req.Result.Findings, req.Caller),
		g.outwardFindings(req),
	)
}
