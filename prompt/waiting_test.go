package prompt_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hermes-sh/hermes-sh/prompt"
)

func TestAnAnswerServesOneAttemptAtOneSubject(t *testing.T) {
	w := prompt.Waiting(t.TempDir())
	id, answer, err := w.Post(t.Context(), "subject", prompt.Question{Command: "deploy"})
	if err != nil || answer.Approves() || len(w.List()) != 1 {
		t.Fatal(answer, err, w.List())
	}
	if _, err := w.Answer("../"+id+"x", prompt.Answer{}); !errors.Is(err, prompt.ErrNoRequest) {
		t.Error(err)
	}
	if r, err := w.Answer(id, prompt.Answer{Choice: prompt.Once}); err != nil || r.Command != "deploy" {
		t.Fatal(r, err)
	}
	var claimed atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if _, ok := w.Claim("another"); ok {
				t.Error("another subject got the answer")
			}
			if _, ok := w.Claim("subject"); ok {
				claimed.Add(1)
			}
		})
	}
	wg.Wait()
	if claimed.Load() != 1 || len(w.List()) != 0 {
		t.Errorf("it was claimed %d times, and %v still wait", claimed.Load(), w.List())
	}
}
