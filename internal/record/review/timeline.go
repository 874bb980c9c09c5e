package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

const maxCommand = 2000

// timeline has each prompt with its commands after it, and at the end one row for all of the agent's housekeeping.
func (r *Report) timeline() []Row {
	var own []Row
	byPrompt := map[string][]*Command{}
	for _, c := range r.Commands {
		if c.IsHousekeeping && !r.IsFull {
			own = append(own, r.commandRow(c))
		} else {
			byPrompt[c.Prompt] = append(byPrompt[c.Prompt], c)
		}
	}
	rows := r.commandRows(byPrompt[""])
	for i, prompt := range r.Prompts {
		rows = append(rows, promptRow(&r.Prompts[i], byPrompt[prompt.ID]))
		rows = append(rows, r.commandRows(byPrompt[prompt.ID])...)
	}
	if len(own) == 0 {
		return rows
	}
	text := display.Count(len(own), "step") + " of the agent's own, which changed nothing of yours"
	return append(rows, Row{Label: "housekeeping", Text: text, Folded: own})
}

func promptRow(prompt *journal.Prompt, commands []*Command) Row {
	row := Row{Label: "prompt " + prompt.ID, Text: display.Line(prompt.Text, maxCommand), Tone: Heading, Prompt: prompt}
	isUndone := func(c *Command) bool { return c.Undone }
	stands := func(c *Command) bool { return !c.Undone && !c.IsHousekeeping && c.Undoable != "" }
	switch {
	case len(commands) == 0:
		row.Note = "no commands"
	case slices.ContainsFunc(commands, isUndone) && !slices.ContainsFunc(commands, stands):
		row.Note = "undone"
	}
	return row
}

// sentBy names the subagent that sent a command, if one did.
func sentBy(c *Command) (notes []string) {
	switch c.Subagent {
	case "":
		return nil
	case "subagent":
		return []string{"by a subagent"}
	}
	return []string{"by subagent " + display.Line(c.Subagent, 40)}
}

// textOf returns a command on one line.
func (r *Report) textOf(c *Command) string {
	if r.IsFull && c.Whole != "" {
		return display.Line(c.Whole, len(c.Whole))
	}
	if !c.IsEdit {
		return display.Line(c.Text, maxCommand)
	}
	// Without a hook, all that is known of an agent's edits is which files changed.
	edited := slices.DeleteFunc(slices.Clone(c.Changes), func(change journal.Change) bool {
		return change.Folder || !r.isUsers(change)
	})
	if isNamed := !strings.HasPrefix(c.Text, "("); isNamed || len(edited) == 0 {
		return display.Line(strings.ReplaceAll(c.Text, " "+cmp.Or(r.Project, "/")+"/", " "), maxCommand)
	}
	const named = 3
	var names []string
	for _, change := range edited[:min(len(edited), named)] {
		names = append(names, r.Short(change.Path))
	}
	if len(edited) > named {
		names = append(names, "…")
	}
	return display.Line(c.Text, maxCommand) + " " + strings.Join(names, ", ")
}

func (r *Report) commandRow(c *Command) Row {
	row := Row{Label: c.Time.Format("15:04") + " " + c.ID, Text: r.textOf(c), Command: c, Changes: c.Changes}
	if c.Within != "" {
		row.Text = "└ " + row.Text
	}
	notes := sentBy(c)
	switch {
	case c.Verdict != audit.Allowed:
		row.Tone = Bad
		notes = append(notes, string(c.Verdict))
	case c.By == audit.ByAgentsPrompt:
		row.Tone = Notable
		notes = append(notes, "left to the agent's own prompt, so it may not have run")
	case c.AtHook && !c.Unwatched:
		notes = append(notes, "allowed, but the agent has not run it")
	case hasFailed(c):
		row.Tone = Notable
		notes = append(notes, fmt.Sprint("exit ", *c.Status))
	}
	if c.Undone {
		notes = append(notes, undoneWords(c))
	} else if c.IsPartlyUndone {
		notes = append(notes, "partly undone")
	}
	for _, written := range c.Resources {
		notes = append(notes, inWords(written, 2))
	}
	row.Note = strings.Join(append(notes, r.tally(c.Changes)...), ", ")
	return row
}

// Details says all that is known of a command, one fact to a line.
func (r *Report) Details(c *Command) (lines []string) {
	add := func(name, text string) {
		if text != "" {
			lines = append(lines, fmt.Sprintf("%-9s%s", name+":", display.Line(text, len(text))))
		}
	}
	add("id", c.ID+", at "+c.Time.Format("Mon 15:04:05"))
	add("in", r.Short(c.Dir))
	if prompt := r.session.Prompt(c.Prompt); prompt != nil {
		add("prompt", r.finder.Hide(prompt.Text))
	}
	add("verdict", strings.TrimSuffix(string(c.Verdict)+" by "+string(c.By), " by "))
	add("rule", strings.Trim(ruleOf(c)+": "+c.Concern, ": "))
	add("reason", c.Reason)
	if c.Status != nil {
		add("exit", fmt.Sprint(*c.Status))
	}
	for _, written := range c.Resources {
		add("in", r.nameOf(written.Ref)+": "+inWords(written, 20))
	}
	if c.Elsewhere {
		add("note", "it changes a server, a service or another machine, which undo does not reach")
	}
	if c.Unwatched {
		add("note", "it ran unwatched, so only what its text names was saved")
	}
	add("whole", c.Whole)
	return lines
}
