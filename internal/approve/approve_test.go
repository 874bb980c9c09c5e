package approve_test

import (
	"errors"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/approve"
	"github.com/hermes-sh/hermes-sh/prompt"
)

func TestAQuestionWithNoOneAtHandWaitsElsewhere(t *testing.T) {
	elsewhere := approve.Elsewhere{Waiting: prompt.Waiting(t.TempDir())}
	q := approve.Question{Subject: "s", Question: prompt.Question{Command: "TOKEN=hunter2 deploy"}}
	answer, err := approve.InTurn{approve.Nobody{}, elsewhere}.Ask(t.Context(), q)
	if err != nil || answer.Choice != "" || elsewhere.List()[0].Command != "TOKEN=*** deploy" {
		t.Fatal(answer, err, elsewhere.List())
	}
	if _, err := elsewhere.Answer(answer.RequestID, prompt.Answer{Choice: prompt.Once}); err != nil {
		t.Fatal(err)
	}
	if later, found := elsewhere.Earlier("s"); !found || !later.Approves() || later.From != approve.FromElsewhere {
		t.Error(later, found)
	}
	if _, err := (approve.InTurn{approve.Nobody{}}).Ask(t.Context(), q); !errors.Is(err, prompt.ErrNoTerminal) {
		t.Error(err)
	}
}
