package ask

import (
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

func TestWhatAQuestionSaysOfUndoing(t *testing.T) {
	harming := func(harm classify.Harm) policy.Finding {
		return policy.Finding{Finding: classify.Finding{Local: harm == classify.HarmFiles, Traits: classify.Traits{Harm: harm}}}
	}
	files, vague, push := harming(classify.HarmFiles), harming(classify.HarmFiles), harming(classify.HarmServices)
	vague.Vague = true
	push.HasWayBack = true
	for _, c := range []struct {
		findings           policy.Findings
		isWatched, isSaved bool
		want               string
	}{
		{policy.Findings{files}, true, true, "This can be undone: the files"},
		{policy.Findings{files}, true, false, "This cannot be undone: checkpoints are turned off"},
		{policy.Findings{files}, false, true, "This cannot be undone: nothing is saved first"},
		{policy.Findings{vague}, true, true, "What it does to files can be undone"},
		{policy.Findings{push}, true, true, "There is a way back"},
		{policy.Findings{push, harming(classify.HarmServices)}, true, true, "This cannot be undone"},
		{policy.Findings{files, harming(classify.HarmSecrets)}, true, true, "This cannot be undone: what has been sent"},
	} {
		var m judgement.Assessed
		m.Caller.Watched, m.Config.Checkpoints.Enabled = c.isWatched, c.isSaved
		if got := undoability(m, c.findings); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
