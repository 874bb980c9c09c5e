package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sys/display"
)

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// table prints rows in columns, beneath a heading.
func table(heading []string, rows [][]string) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{heading}, rows...) {
		for i := range row {
			row[i] = display.Line(row[i], 160)
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return "never"
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return display.Count(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return display.Count(int(d.Hours()), "hour") + " ago"
	default:
		return display.Count(int(d.Hours()/24), "day") + " ago"
	}
}
