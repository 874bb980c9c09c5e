package prompt

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hermes-sh/hermes-sh/internal/sys/display"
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
	// A single approving key needs no Enter, unless more follows within this time.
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
	d.print("\x1b[?2004h\a" + q.render(display.Colours()) + "\n")
	deadline := time.Now().Add(q.Timeout + stillness)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	answer := d.listen(ctx, q, deadline)
	outcome := "denied"
	if answer.Choice == TimedOut {
		outcome = "no answer: denied"
	} else if answer.Approves() {
		outcome = "approved: " + string(answer.Choice)
	}
	d.print("\r\x1b[K  " + outcome + "\n")
	if !d.PasteMode {
		d.print("\x1b[?2004l")
	}
	return answer
}

func (d Dialog) listen(ctx context.Context, q Question, deadline time.Time) Answer {
	offered := slices.Concat([]Choice{Once}, q.Lasting, []Choice{Deny})
	var editor lineEditor
	open := false
	idle, tick := time.NewTimer(stillness), time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		if open {
			d.print("\r\x1b[K" + choiceLine(offered, time.Until(deadline), editor.text))
		}
		select {
		case <-ctx.Done():
			if answer := interpret(editor.text, offered); answer.Choice == Deny && editor.text != "" {
				return answer
			}
			return Answer{Choice: TimedOut}
		case <-tick.C:
		case <-idle.C:
			if open {
				return interpret(editor.text, offered)
			}
			open, editor.text = true, ""
		case keys, ok := <-d.Keys:
			entered, cancelled := editor.feed(keys)
			answer := interpret(editor.text, offered)
			switch idle.Stop(); {
			case !ok || cancelled:
				return Answer{Choice: Deny}
			case !open:
				idle.Reset(stillness)
			case entered:
				return answer
			case len(editor.text) == 1 && answer.Approves():
				idle.Reset(settling)
			case strings.EqualFold(editor.text, "d"):
				idle.Reset(reasonWait)
			}
		}
	}
}

func choiceLine(offered []Choice, left time.Duration, typed string) string {
	var labels []string
	for _, c := range offered {
		labels = append(labels, fmt.Sprintf("[%s]%s", c[:1], c[1:]))
	}
	if strings.HasPrefix(strings.ToLower(typed), "d") {
		labels = []string{"deny: add a reason, or Enter"}
	}
	runes := []rune(display.Text(typed))
	return fmt.Sprintf("  %s (%ds) > %s", strings.Join(labels, " "), int(left.Round(time.Second).Seconds()), string(runes[max(0, len(runes)-36):]))
}

// interpret reads a line. Anything but an offered approval, alone, denies.
func interpret(line string, offered []Choice) Answer {
	word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	for _, c := range offered {
		if !strings.EqualFold(word, string(c)) && !strings.EqualFold(word, string(c[:1])) {
			continue
		}
		if c == Deny {
			return Answer{Deny, strings.TrimSpace(rest)}
		}
		if rest == "" {
			return Answer{Choice: c}
		}
	}
	if len(word) > 1 && rest != "" && word[0] == 'd' {
		return Answer{Deny, strings.TrimSpace(line)}
	}
	return Answer{Choice: Deny}
}

// lineEditor gathers typed text, and leaves out escape sequences and pastes.
type lineEditor struct {
	text    string
	escape  string
	pasting bool
}

func (e *lineEditor) feed(keys []byte) (entered, cancelled bool) {
	for i, c := range keys {
		switch {
		case c == 0x1b && i == len(keys)-1 && len(keys) == 1 && !e.pasting:
			return false, true
		case c == 0x1b:
			e.escape = "\x1b"
		case e.escape != "":
			e.escape += string(rune(c))
			if len(e.escape) == 2 && c != '[' && c != 'O' || len(e.escape) > 2 && c >= '@' {
				e.pasting, e.escape = e.escape == "\x1b[200~" || e.pasting && e.escape != "\x1b[201~", ""
			}
		case e.pasting:
		case c == 0x03 || c == 0x04:
			return false, true
		case c == '\r' || c == '\n':
			// More after Enter in the same burst is a paste that was not bracketed.
			if strings.Trim(string(keys[i:]), "\r\n") == "" {
				return true, false
			}
			e.text = "?"
		case c == 0x7f || c == '\b':
			_, size := utf8.DecodeLastRuneInString(e.text)
			e.text = e.text[:len(e.text)-size]
		case c == 0x15:
			e.text = ""
		case c >= ' ' && len(e.text) < 500:
			e.text += string(keys[i : i+1])
		}
	}
	return false, false
}
