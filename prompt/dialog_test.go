package prompt_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hermes-sh/hermes-sh/prompt"
)

// ask types each burst of keys a second apart, once the choices are shown, on a fake clock.
func ask(t *testing.T, q prompt.Question, typedAhead string, bursts ...string) (answer prompt.Answer, shown string) {
	synctest.Test(t, func(t *testing.T) {
		keys := make(chan []byte, 8)
		if typedAhead != "" {
			keys <- []byte(typedAhead)
		}
		for i, burst := range bursts {
			defer time.AfterFunc(time.Duration(i+1)*time.Second, func() { keys <- []byte(burst) }).Stop()
		}
		var out strings.Builder
		q.Timeout = time.Minute
		answer = prompt.Dialog{Keys: keys, Out: &out}.Ask(t.Context(), q)
		shown = out.String()
	})
	return answer, shown
}

func TestAnswers(t *testing.T) {
	q := prompt.Question{Lasting: []prompt.Choice{prompt.Always, prompt.Never}}
	for _, c := range []struct {
		ahead string
		keys  []string
		want  prompt.Answer
	}{
		{keys: []string{"o"}, want: prompt.Answer{Choice: prompt.Once}},
		{keys: []string{"Always\r"}, want: prompt.Answer{Choice: prompt.Always}},
		{keys: []string{"x", "\x7f", "a"}, want: prompt.Answer{Choice: prompt.Always}},
		{keys: []string{"d", " not now\r"}, want: prompt.Answer{Choice: prompt.Deny, Reason: "not now"}},
		{keys: []string{"s\r"}, want: prompt.Answer{Choice: prompt.TimedOut}},
		{keys: []string{"y"}, want: prompt.Answer{Choice: prompt.Once}},
		{keys: []string{"n"}, want: prompt.Answer{Choice: prompt.Deny}},
		{keys: []string{"\r"}, want: prompt.Answer{Choice: prompt.Deny}},
		{keys: []string{"never wrong branch\r"}, want: prompt.Answer{Choice: prompt.Never, Reason: "wrong branch"}},
		{keys: []string{"\x03"}, want: prompt.Answer{Choice: prompt.Deny, Cancelled: true}},
		{keys: []string{"o\rls\r"}, want: prompt.Answer{Choice: prompt.TimedOut}},
		{keys: []string{"\x1b[200~o\r\x1b[201~"}, want: prompt.Answer{Choice: prompt.TimedOut}},
		{ahead: "o\r", want: prompt.Answer{Choice: prompt.TimedOut}},
		{want: prompt.Answer{Choice: prompt.TimedOut}},
	} {
		if got, _ := ask(t, q, c.ahead, c.keys...); got != c.want {
			t.Errorf("%q after %q: got %+v, want %+v", c.keys, c.ahead, got, c.want)
		}
	}
}

func TestTheQuestionStaysText(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	const title = "\x1b]0;x\a"
	concern := prompt.Concern{Rule: title, Reason: title, Part: title, Hits: []string{title}, Safer: title, Start: 4, End: 6}
	_, shown := ask(t, prompt.Question{Command: "ls; rm " + title, Dir: title, Notes: []string{title}, Concerns: []prompt.Concern{concern}}, "", "\r")
	if strings.Contains(shown, "\x1b]") || !strings.Contains(shown, "\n        ^^\r\n") {
		t.Errorf("%q", shown)
	}
}
