package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// Dialog is a terminal in raw mode.
type Dialog struct {
	// Keys delivers what is typed. Closing it denies.
	Keys <-chan []byte
	Out  io.Writer
	// PasteMode says that bracketed paste is on, and must be left so.
	PasteMode bool
}

const (
	// The choices appear once the keyboard has been still for this long, so
	// that keys meant for something else are not taken for an answer.
	stillness = 300 * time.Millisecond
	// A single key needs no Enter, unless more follows within this time.
	settling = 500 * time.Millisecond
	// reasonWait is how long a lone d waits for a reason to begin.
	reasonWait = 4 * time.Second
)

func (d Dialog) print(text string) {
	// If the terminal has gone, Keys closes or the time runs out.
	_, _ = io.WriteString(d.Out, strings.ReplaceAll(text, "\n", "\r\n"))
}

// Ask shows a question and waits for its answer, its timeout or the end of ctx.
func (d Dialog) Ask(ctx context.Context, q Question) Answer {
	hint := "Type ? to have the choices explained."
	if q.Whole != "" {
		hint = "Type ? to have the choices explained, or w for the agent's whole text."
	}
	columns := display.ColumnsOf(d.Out)
	d.print("\x1b[?2004h\a" + q.render(display.Colours(), columns) + display.Wrap("\n  "+hint+"\n", columns))
	deadline := time.Now().Add(q.Timeout + stillness)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	answer := d.listen(ctx, q, deadline)
	outcome := "denied"
	switch {
	case answer.Withdrawn != "":
		outcome = display.Line(answer.Withdrawn, maxWidth)
	case answer.Choice == TimedOut:
		outcome = "no answer: denied"
	case answer.Choice == Never:
		outcome = "denied for this session"
	case answer.Cancelled && q.LeavesOnCancel:
		outcome = "left waiting"
	case answer.Approves():
		outcome = "approved: " + string(answer.Choice)
	}
	d.print("\r\x1b[K  " + outcome + "\n")
	if !d.PasteMode {
		d.print("\x1b[?2004l")
	}
	return answer
}

// key is one of the ways to answer.
type key struct {
	choice Choice
	label  string
	// words are what may be typed for it.
	words   []string
	meaning string
}

var keys = []key{
	{Once, "[o]nce", []string{"o", "once", "y", "yes"}, "o or y   run it this once"},
	{
		Session, "[s]ession", []string{"s", "session"},
		"s        run it, and do not ask about this again in this session",
	},
	{Always, "[a]lways", []string{"a", "always"}, "a        run it, and never ask about this again in this project"},
	{
		Deny, "[d]eny", []string{"d", "deny", "n", "no"},
		"d or n   refuse it; after d, type a reason for whoever sent it",
	},
	{Never, "ne[v]er", []string{"v", "never"}, "v        refuse it, and refuse a retry unasked in this session"},
}

func (q Question) offered() []key {
	return slices.DeleteFunc(slices.Clone(keys), func(k key) bool {
		return k.choice != Once && k.choice != Deny && !slices.Contains(q.Lasting, k.choice)
	})
}

func explanation(offered []key) string {
	var b strings.Builder
	for _, k := range offered {
		b.WriteString("  " + k.meaning + "\n")
	}
	return b.String() + "  Enter, Ctrl-C and silence refuse it too. Nothing of it has run yet.\n"
}

func (d Dialog) listen(ctx context.Context, q Question, deadline time.Time) Answer {
	offered := q.offered()
	var editor lineEditor
	open := false
	idle := time.NewTimer(stillness)
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		if open {
			d.print("\r\x1b[K" + choiceLine(offered, time.Until(deadline), editor.text))
		}
		isFinished := false
		select {
		case <-ctx.Done():
			return unanswered(ctx, editor.text, offered)
		case <-tick.C:
		case <-idle.C:
			isFinished = open
			if !open {
				open = true
				editor.text = ""
			}
		case typed, isAlive := <-d.Keys:
			entered, cancelled := editor.feed(typed)
			idle.Stop()
			switch {
			case !isAlive:
				return Answer{Choice: Deny, Withdrawn: "the terminal was closed at the question"}
			case cancelled:
				return Answer{Choice: Deny, Cancelled: true}
			case !open:
				idle.Reset(stillness)
			case entered || editor.text == "?":
				isFinished = true
			case strings.EqualFold(editor.text, "d"):
				idle.Reset(reasonWait)
			case len(editor.text) == 1:
				idle.Reset(settling)
			}
		}
		if !isFinished {
			continue
		}
		if answer, understood := interpret(editor.text, offered); understood {
			return answer
		}
		switch {
		case editor.text == "?":
			d.print("\r\x1b[K" + explanation(offered))
		case strings.EqualFold(editor.text, "w") && q.Whole != "":
			d.print("\r\x1b[K" + display.Text(q.Whole) + "\n")
		default:
			d.print("\r\x1b[K  that is not one of the choices; ? explains them\n")
		}
		// The rest of what was meant for something else must not be taken for an answer.
		open = false
		idle.Reset(stillness)
	}
}

// unanswered is the answer once ctx has ended. A denial that was being typed counts.
func unanswered(ctx context.Context, typed string, offered []key) Answer {
	if answer, understood := interpret(typed, offered); understood && !answer.Approves() && typed != "" {
		return answer
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, context.DeadlineExceeded):
		return Answer{Choice: TimedOut}
	case cause == context.Canceled: //nolint:errorlint // A signal's cause also counts as this one.
		return Answer{Choice: TimedOut, Withdrawn: "its caller ended before anyone answered"}
	default:
		return Answer{Choice: TimedOut, Withdrawn: cause.Error()}
	}
}

func choiceLine(offered []key, left time.Duration, typed string) string {
	var labels []string
	for _, k := range offered {
		labels = append(labels, k.label)
	}
	if strings.HasPrefix(strings.ToLower(typed), "d") {
		labels = []string{"deny: add a reason, or Enter"}
	}
	line := fmt.Sprintf("  %s (%ds) > ", strings.Join(labels, " "), int(left.Round(time.Second).Seconds()))
	// The line is redrawn in place, so it must not wrap on 80 columns.
	runes := []rune(display.Text(typed))
	return line + string(runes[max(0, len(runes)-max(78-len(line), 1)):])
}

// interpret reads a line. An approval must stand alone, and an empty line denies.
func interpret(line string, offered []key) (a Answer, understood bool) {
	word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	for _, k := range offered {
		a = Answer{Choice: k.choice, Reason: strings.TrimSpace(rest)}
		if slices.Contains(k.words, strings.ToLower(word)) && (rest == "" || !a.Approves()) {
			return a, true
		}
	}
	// Such as "do not touch that".
	if len(word) > 1 && rest != "" && word[0] == 'd' {
		return Answer{Choice: Deny, Reason: strings.TrimSpace(line)}, true
	}
	return Answer{Choice: Deny}, word == ""
}
