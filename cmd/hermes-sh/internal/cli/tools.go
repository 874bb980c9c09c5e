package cli

import (
	"fmt"
	"maps"
	"slices"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh/internal/picker"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

type toolsetReport struct {
	Name     toolset.Name `json:"name"`
	Holds    string       `json:"holds"`
	HookOnly bool         `json:"hook_only"`
	// Disabled says that disabled_toolsets names it.
	Disabled bool                      `json:"disabled"`
	On       map[toolset.Platform]bool `json:"on"`
}

func tools(in *invocation) error {
	c := in.guard.Config(in.at)
	if c.Err != nil {
		return c.Err
	}
	platforms := slices.Clone(toolset.Platforms)
	for _, p := range slices.Sorted(maps.Keys(c.Toolsets.Off)) {
		if !slices.Contains(platforms, p) {
			platforms = append(platforms, p)
		}
	}
	switch {
	case in.JSON:
		return printJSON(toolsetReports(c.Toolsets, platforms))
	case in.Summary:
		return summariseToolsets(toolsetGrid(c.Toolsets, platforms))
	case !term.IsTerminal(0) || !term.IsTerminal(1):
		return usagef("the picker needs a terminal; use %s for a table", "--summary")
	}
	return pickToolsets(in, platforms)
}

func toolsetReports(settings config.Toolsets, platforms []toolset.Platform) (reports []toolsetReport) {
	for _, t := range toolset.All {
		r := toolsetReport{t.Name, t.Holds, t.HookOnly, settings.Why(t.Name) != "", map[toolset.Platform]bool{}}
		for _, p := range platforms {
			if p.IsAgent() || !t.HookOnly {
				r.On[p] = settings.Why(t.Name, p) == ""
			}
		}
		reports = append(reports, r)
	}
	return reports
}

func toolsetGrid(settings config.Toolsets, platforms []toolset.Platform) picker.Grid {
	grid := picker.Grid{Title: "Toolsets: a command in one that is off is blocked, in every mode"}
	for _, p := range platforms {
		grid.Columns = append(grid.Columns, display.Line(string(p), 20))
	}
	for _, r := range toolsetReports(settings, platforms) {
		row := picker.Row{Name: string(r.Name), Help: r.Holds}
		if r.Disabled {
			row.Help += " (off everywhere, by disabled_toolsets)"
		}
		for _, p := range platforms {
			cell := picker.Off
			if on, applies := r.On[p]; !applies {
				cell = picker.Blank
			} else if on {
				cell = picker.On
			} else if r.Disabled {
				cell = picker.Locked
			}
			row.Cells = append(row.Cells, cell)
		}
		grid.Rows = append(grid.Rows, row)
	}
	return grid
}

func summariseToolsets(grid picker.Grid) error {
	var rows [][]string
	for _, r := range grid.Rows {
		row := []string{r.Name}
		for _, cell := range r.Cells {
			row = append(row,
				map[picker.Cell]string{
					picker.On:     "on",
					picker.Off:    "off",
					picker.Locked: "disabled",
					picker.Blank:  "-",
				}[cell])
		}
		rows = append(rows, row)
	}
	return table(append([]string{"TOOLSET"}, grid.Columns...), rows)
}

// pickToolsets edits config.yaml, so it shows that file's settings and no project's.
func pickToolsets(in *invocation, platforms []toolset.Platform) error {
	home := in.guard.Loader.Home
	settings := in.guard.Loader.Load(nil, nil).Toolsets
	before := toolsetGrid(settings, platforms)
	after := toolsetGrid(settings, platforms)
	save, err := after.Edit()
	if err != nil {
		return err
	}
	// Lists under sh replace the shared ones as a whole, so all that differ from the default are written.
	lists, changed := map[toolset.Platform][]toolset.Name{}, false
	for column, p := range platforms {
		off := slices.Clone(settings.Off[p])
		for i, t := range toolset.All {
			if cell := after.Rows[i].Cells[column]; cell != before.Rows[i].Cells[column] {
				changed = true
				off = slices.DeleteFunc(off, func(n toolset.Name) bool { return n == t.Name })
				if cell == picker.Off {
					off = append(off, t.Name)
				}
			}
		}
		if len(off)+len(settings.Off[p]) > 0 {
			lists[p] = toolset.Names(off...)
		}
	}
	if !save || !changed {
		fmt.Println("nothing was changed")
		return nil
	}
	if err := home.SaveToolsets(lists); err != nil {
		return err
	}
	fmt.Printf("saved in %s; a run that has started keeps its old settings\n", display.Text(home.File()))
	return nil
}
