package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/voice"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

// store opens the checkpoints. A broken configuration does not stand in the way
// of getting files back.
func (in *invocation) store() *snapshot.Store {
	opts := guard.StoreOptions(in.guard.Config(in.at).Checkpoints)
	opts.Warn = func(message string) { fmt.Fprintln(os.Stderr, "hermes-sh:", display.Text(message)) }
	return in.guard.Store(opts)
}

func rollback(in *invocation) error {
	var only []string
	for _, name := range in.Paths {
		only = append(only, in.path(name))
	}
	store := in.store()
	id := cmp.Or(in.Operand(0), "1")
	history, err := store.All()
	if n, notNumber := strconv.Atoi(id); notNumber == nil {
		history, err = store.List(in.at.Dir, in.at.Project)
		if err == nil && (n < 1 || n > len(history)) {
			return fmt.Errorf("there is no checkpoint %d: this project has %s; `hermes-sh checkpoints list --all` "+
				"shows every project's",
				n, display.Count(len(history), "checkpoint"))
		} else if err == nil {
			id = history[n-1].ID
		}
	}
	if err != nil {
		return err
	}
	plan, err := store.PlanRollback(history, id, only)
	switch {
	case err != nil:
		return err
	case in.Verb == cmdline.Diff || in.Stat || in.JSON:
		return in.showDiff(store, plan)
	}
	return in.restore(store, plan)
}

func undo(in *invocation) error {
	n, err := strconv.Atoi(cmp.Or(in.Operand(0), "1"))
	if err != nil {
		return usagef("%q is not a number of turns", in.Operand(0))
	}
	store := in.store()
	history, err := store.List(in.at.Dir, in.at.Project)
	if err != nil {
		return err
	}
	plan, err := store.PlanUndo(history, n)
	if err != nil {
		return err
	}
	return in.restore(store, plan)
}

func heading(plan *snapshot.Plan) string {
	return fmt.Sprintf("checkpoint %s, %s, before: %s", plan.Step.ID, ago(plan.Step.Time), display.Line(plan.Step.Command, 200))
}

func (in *invocation) describe(e snapshot.Edit) string {
	if e.Folder {
		return fmt.Sprintf("%-8s %s/", e.Action, in.short(e.Path))
	}
	return fmt.Sprintf("%-8s %s", e.Action, in.short(e.Path))
}

// caveats says what a plan leaves for the person to do.
func (in *invocation) caveats(w io.Writer, plan *snapshot.Plan) {
	for _, lost := range plan.Lost {
		fmt.Fprintf(w, "cannot bring back %s: %s\n", in.short(lost.Path), display.Text(lost.Reason))
	}
	for _, dir := range plan.Rebuildable {
		fmt.Fprintf(w, "%s was left out as rebuildable: build or install it again\n", in.short(dir))
	}
	if len(plan.Git) > 0 {
		fmt.Fprintln(w, "git's branch, index or stash changed too; to take that back:")
	}
	for _, argv := range plan.Git {
		fmt.Fprintln(w, "  "+display.Words(argv))
	}
}

const previewLines = 20

func (in *invocation) restore(store *snapshot.Store, plan *snapshot.Plan) error {
	fmt.Println(heading(plan))
	// What would be removed or replaced matters most, so it is never cut from the preview.
	hidden := 0
	for i, e := range plan.Edits {
		if i < previewLines || e.Action != snapshot.Restore {
			fmt.Println("  " + in.describe(e))
		} else {
			hidden++
		}
	}
	if hidden > 0 {
		fmt.Printf("  and %d more to restore\n", hidden)
	}
	if len(plan.Edits) > 0 {
		if err := in.confirm("Make " + display.Count(len(plan.Edits), "change") + "?"); err != nil {
			return err
		}
	}
	applied, err := store.Apply(plan)
	if err != nil {
		return err
	}
	if applied.Saved == "" {
		fmt.Println("the files are already as they were then")
	} else {
		fmt.Printf("made %s; to take that back: hermes-sh rollback %s\n",
			display.Count(len(plan.Edits)-len(applied.Failed), "change"), applied.Saved)
		for _, warning := range in.guard.Record(audit.Record{
			Dir: in.at.Dir, Project: in.at.Project, Way: audit.Restore, Command: "hermes-sh rollback " + plan.Step.ID,
			Verdict: audit.Allowed, By: audit.ByRule, Checkpoint: applied.Saved,
		}) {
			voice.Warn(warning)
		}
	}
	plan.Lost = append(plan.Lost, applied.Failed...)
	in.caveats(os.Stdout, plan)
	if len(plan.Lost) > 0 {
		return exitStatus(1)
	}
	return nil
}

type editReport struct {
	Action  snapshot.Action `json:"action"`
	Path    string          `json:"path"`
	Added   int             `json:"added"`
	Removed int             `json:"removed"`
}

func (in *invocation) showDiff(store *snapshot.Store, plan *snapshot.Plan) error {
	onTerminal := term.IsTerminal(1)
	colours := display.Palette(onTerminal) && display.Colours()
	var out strings.Builder
	edits := []editReport{}
	fmt.Fprintln(&out, heading(plan))
	err := store.Diff(plan, func(e snapshot.Edit, hunks string) error {
		r := editReport{e.Action, e.Path, strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")}
		edits = append(edits, r)
		if in.Stat || in.JSON {
			fmt.Fprintf(&out, "  %s  %s %s\n", in.describe(e), colours.Paint(display.Green, fmt.Sprint("+", r.Added)),
				colours.Paint(display.Red, fmt.Sprint("-", r.Removed)))
			return nil
		}
		fmt.Fprintln(&out, colours.Paint(display.Bold, in.describe(e)))
		for line := range strings.Lines(display.Text(hunks)) {
			if style := map[byte]display.Style{'+': display.Green, '-': display.Red, '@': display.Cyan}[line[0]]; style != "" {
				line = colours.Paint(style, strings.TrimSuffix(line, "\n")) + "\n"
			}
			out.WriteString(line)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if in.JSON {
		return printJSON(edits)
	}
	fmt.Fprintf(&out, "a rollback would make %s\n", display.Count(len(plan.Edits), "change"))
	in.caveats(&out, plan)
	return page(out.String(), onTerminal)
}

// page shows text through the user's pager when it is taller than the terminal.
func page(text string, onTerminal bool) error {
	if _, height, _ := term.GetSize(1); onTerminal && strings.Count(text, "\n") >= height && height > 0 {
		pager := exec.Command("/bin/sh", "-c", cmp.Or(os.Getenv("PAGER"), "less"))
		pager.Stdin = strings.NewReader(text)
		pager.Stdout = os.Stdout
		pager.Env = append([]string{"LESS=FRX"}, os.Environ()...)
		if pager.Run() == nil {
			return nil
		}
	}
	_, err := fmt.Print(text)
	return err
}
