package prompt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// Choice is a way to answer.
type Choice string

// The choices.
const (
	Once    Choice = "once"
	Session Choice = "session"
	Always  Choice = "always"
	Deny    Choice = "deny"
	// Never denies, and has the same thing denied unasked for the rest of the session.
	Never Choice = "never"
	// TimedOut denies because no one answered.
	TimedOut Choice = "timeout"
)

// Answer is what a person said.
type Answer struct {
	Choice Choice `json:"choice"`
	// Reason is their optional reason for a denial.
	Reason string `json:"reason,omitempty"`
	// Cancelled says that they denied with Ctrl-C, Ctrl-D or Escape.
	Cancelled bool `json:"-"`
	// Withdrawn, if not empty, says why the question ended before anyone answered or its
	// time ran out.
	Withdrawn string `json:"-"`
}

// Approves reports whether the command may run.
func (a Answer) Approves() bool { return a.Choice == Once || a.Choice == Session || a.Choice == Always }

// Question is what a person is shown.
type Question struct {
	Command string `json:"command"`
	// Whole, if not empty, is the text that Command is the heart of. The key w shows it.
	Whole    string    `json:"whole,omitempty"`
	Dir      string    `json:"dir"`
	Concerns []Concern `json:"concerns"`
	// Notes are further lines, such as what a checkpoint could not save.
	Notes []string `json:"notes,omitempty"`
	// Undo says whether what the command does can be taken back.
	Undo string `json:"undo,omitempty"`
	// Session is the id of the one that it comes from, if any.
	Session string `json:"session,omitempty"`
	// Lasting lists which of Session, Always and Never are offered.
	Lasting []Choice      `json:"-"`
	Timeout time.Duration `json:"-"`
	// LeavesOnCancel says that Ctrl-C only closes the dialog, and the question stays open.
	LeavesOnCancel bool `json:"-"`
}

// Concern is one reason for asking.
type Concern struct {
	Rule string `json:"rule"`
	// Reason completes the sentence "This command ...".
	Reason string `json:"reason"`
	// Part is the command at fault. Start and End mark what leads to it in the
	// question's Command.
	Part  string `json:"part"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Hits describes what it would really affect.
	Hits  []string `json:"hits,omitempty"`
	Safer string   `json:"safer,omitempty"`
	// Context says where it acts, such as on which cluster.
	Context string `json:"context,omitempty"`
}

const (
	maxConcerns = 8
	maxLines    = 30
	maxWidth    = 400
)

// render returns the question for a terminal of so many columns. With zero, no line is broken.
func (q Question) render(colours display.Palette, columns int) string {
	title := colours.Paint(display.Bold, "hermes-sh: approval needed")
	command := q.markedCommand(colours)
	// Without colours, a line of carets must stay beneath the command's own.
	if colours {
		command = display.Wrap(command, columns)
	}
	heading := display.Wrap(title+" in "+display.Line(q.Dir, maxWidth), columns)
	return heading + "\n\n" + command + "\n" + display.Wrap(q.reasons(colours), columns)
}

// reasons returns all that is said beneath the command.
func (q Question) reasons(colours display.Palette) string {
	var b strings.Builder
	for _, c := range q.Concerns[:min(len(q.Concerns), maxConcerns)] {
		fmt.Fprintf(&b, "  %s: %s\n",
			colours.Paint(display.Red, display.Line(c.Rule, maxWidth)), display.Line(c.Reason, maxWidth))
		if c.Part != "" && c.Part != strings.TrimSpace(q.Command) {
			fmt.Fprintf(&b, "    part:  %s\n", display.Line(c.Part, maxWidth))
		}
		if c.Context != "" {
			fmt.Fprintf(&b, "    where: %s\n", colours.Paint(display.Bold, display.Line(c.Context, maxWidth)))
		}
		for _, hit := range c.Hits {
			fmt.Fprintf(&b, "    hits:  %s\n", display.Line(hit, maxWidth))
		}
		if c.Safer != "" {
			fmt.Fprintf(&b, "    safer: %s\n", display.Line(c.Safer, maxWidth))
		}
	}
	if rest := q.Concerns[min(len(q.Concerns), maxConcerns):]; len(rest) > 0 {
		var rules []string
		for _, c := range rest {
			rules = append(rules, c.Rule)
		}
		slices.Sort(rules)
		fmt.Fprintf(&b, "  and %d more: %s\n",
			len(rest), display.Line(strings.Join(slices.Compact(rules), ", "), maxWidth))
	}
	if q.Undo != "" {
		fmt.Fprintf(&b, "  %s\n", colours.Paint(display.Bold, display.Line(q.Undo, maxWidth)))
	}
	for _, note := range q.Notes {
		fmt.Fprintf(&b, "  %s\n", display.Line(note, maxWidth))
	}
	return b.String()
}

// markedCommand shows the command with its dangerous parts in colour, or with
// carets beneath them. Of a long script, only the lines with such parts.
func (q Question) markedCommand(colours display.Palette) string {
	var b strings.Builder
	long := strings.Count(q.Command, "\n") > maxLines
	at, shown, skipped := 0, 0, 0
	flush := func() {
		if skipped > 0 {
			fmt.Fprintf(&b, "    … %s …\n", display.Count(skipped, "line"))
		}
		skipped = 0
	}
	for line := range strings.Lines(q.Command) {
		text := strings.TrimSuffix(line, "\n")
		start, end := len(text), 0
		for _, c := range q.Concerns[:min(len(q.Concerns), 100)] {
			if c.Start < at+len(text) && c.End > at {
				start, end = min(start, max(c.Start-at, 0)), max(end, min(c.End-at, len(text)))
			}
		}
		if at += len(line); long && (end <= start || shown >= maxLines) {
			skipped++
			continue
		}
		flush()
		shown++
		end = max(end, start)
		before, part, after := display.Line(text[:start], 4*maxWidth),
			display.Line(text[start:end], 4*maxWidth), display.Line(text[end:], 4*maxWidth)
		fmt.Fprintf(&b, "    %s%s%s\n", before, colours.Paint(display.Danger, part), after)
		if !bool(colours) && part != "" {
			fmt.Fprintf(&b, "    %s%s\n",
				strings.Repeat(" ", len([]rune(before))), strings.Repeat("^", len([]rune(part))))
		}
	}
	flush()
	return b.String()
}
