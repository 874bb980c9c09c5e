package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

type editReport struct {
	Action  files.Action `json:"action"`
	Path    string       `json:"path"`
	Added   int          `json:"added"`
	Removed int          `json:"removed"`
}

func (in *invocation) showDiff(t takingBack) error {
	onTerminal := term.IsTerminal(1)
	colours := display.Palette(onTerminal) && display.Colours()
	var out strings.Builder
	edits := []editReport{}
	fmt.Fprintln(&out, t.heading)
	err := t.Diff(func(e *plan.Edit, hunks string) error {
		r := editReport{e.Action, e.Path, strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")}
		edits = append(edits, r)
		if in.Stat || in.JSON {
			fmt.Fprintf(&out, "  %s  %s %s\n", in.describe(e), colours.Paint(display.Green, fmt.Sprint("+", r.Added)),
				colours.Paint(display.Red, fmt.Sprint("-", r.Removed)))
			return nil
		}
		fmt.Fprintln(&out, colours.Paint(display.Bold, in.describe(e)))
		for line := range strings.Lines(display.Text(hunks)) {
			style := map[byte]display.Style{'+': display.Green, '-': display.Red, '@': display.Cyan}[line[0]]
			if style != "" {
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
		in.sayLimits(os.Stderr, t)
		return printJSON(edits)
	}
	// With nothing saved to compare, no count would be true.
	if len(t.Edits) > 0 || len(t.Lost) == 0 {
		fmt.Fprintf(&out, "a rollback would make %s\n", display.Count(len(t.Edits), "change"))
	}
	in.sayLimits(&out, t)
	in.sayWhatIsLeft(&out, t)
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
