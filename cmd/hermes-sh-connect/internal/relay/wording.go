package relay

import (
	"fmt"
	"strings"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat"
	"github.com/hermes-sh/hermes-sh/internal/ask/mailbox"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/prompt"
)

var labels = map[prompt.Choice]string{
	prompt.Once:    "Once",
	prompt.Session: "Session",
	prompt.Always:  "Always",
	prompt.Deny:    "Deny",
}

// fields is a list of `name: text` lines.
type fields []string

func (f *fields) add(name, text string) {
	if text != "" {
		*f = append(*f, name+": "+display.Line(text, 200))
	}
}

func originOf(o mailbox.Origin) (f fields) {
	f.add("machine", o.Machine)
	f.add("project", o.Project)
	f.add("agent", o.Agent)
	f.add("session", o.Session)
	return f
}

// maxConcerns is how many are told in full. Of the rest, only the rules are.
const maxConcerns = 3

func detailsOf(l mailbox.Letter) string {
	var f fields
	q := l.Question
	var more []string
	for i, concern := range q.Concerns {
		if i >= maxConcerns {
			more = append(more, concern.Rule)
			continue
		}
		f.add("reason", concern.Reason+" ("+concern.Rule+")")
		f.add("context", concern.Context)
		f.add("hits", strings.Join(concern.Hits, ", "))
	}
	f.add("also", strings.Join(more, ", "))
	f.add("undo", q.Undo)
	f.add("note", strings.Join(q.Notes, "; "))
	if q.Dir != l.Project {
		f.add("folder", q.Dir)
	}
	return strings.Join(append(f, originOf(l.Origin)...), "\n")
}

// commandFile names the file that has a whole command, so that it can be told from another's.
func commandFile(l mailbox.Letter) string { return "command-" + l.Key.Subject().ID() + ".txt" }

// fit returns a message with as much of the command and the details as the service takes.
func (c *courier) fit(e *errand, title, last string) (m chat.Message, isWhole bool) {
	// Each line is marked, so that none can pass for one of the details.
	command := []rune("$ " + strings.ReplaceAll(display.Text(e.Question.Command), "\n", "\n> "))
	details := []rune(detailsOf(e.Letter))
	cut := "The command is too long to show, so it can be approved only at a terminal."
	if e.HasFile {
		cut = "The command was cut. Read it whole in " + commandFile(e.Letter) + "."
	}
	isWhole = !e.IsCut
	for {
		parts := []string{string(command), "", string(details), last}
		if !isWhole {
			parts[1] = "… " + cut + "\n"
		}
		m = chat.Message{Title: title, Text: strings.TrimSpace(strings.Join(parts, "\n"))}
		switch {
		case c.service.Fits(m) || len(command)+len(details) < 20:
			return m, isWhole
		case len(details) > len(command):
			details = append(details[:len(details)*3/4], '…')
		default:
			command = command[:len(command)*3/4]
			isWhole = false
		}
	}
}

func (c *courier) questionOf(e *errand) (m chat.Message, isWhole bool) {
	last := "Silence denies it at " + e.Expires.Local().Format("15:04 MST") + "."
	if c.service.Traits().HasPeople {
		last = "Reply to deny it with a reason. " + last
	}
	return c.fit(e, "Approval needed", last)
}

func (c *courier) closedOf(e *errand, o mailbox.Outcome) chat.Message {
	var f fields
	f.add("their reason", o.Reason)
	m, _ := c.fit(e, headlineOf(o), strings.Join(f, "\n"))
	return m
}

// headlineOf says who answered what.
func headlineOf(o mailbox.Outcome) string {
	by := "by " + o.Who
	if o.Who == "" {
		by = "at a terminal"
	}
	switch {
	case o.Choice == "":
		return "Withdrawn: its run has ended"
	case o.Choice == prompt.TimedOut:
		return "Denied: no one answered in time"
	case o.Approves():
		return fmt.Sprintf("Approved (%s) %s", o.Choice, by)
	}
	return "Denied " + by
}

func noteOf(l mailbox.Letter) chat.Message {
	return chat.Message{Title: l.Title, Text: display.Text(l.Note) + strings.Join(originOf(l.Origin), "\n")}
}
