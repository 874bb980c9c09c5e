package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// snapsOnPath returns the programs that PATH finds as snaps. Only for root can those start behind the gate.
func snapsOnPath() (names []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !strings.HasSuffix(filepath.Clean(dir), "/snap/bin") {
			continue
		}
		entries, _ := os.ReadDir(dir) // It is on PATH even where there is no snap.
		for _, e := range entries {
			found, _ := exec.LookPath(e.Name())
			if found == filepath.Join(dir, e.Name()) && !slices.Contains(names, e.Name()) {
				names = append(names, e.Name())
			}
		}
	}
	return names
}

func printSnaps(names []string) {
	if len(names) > 0 {
		fmt.Printf("\nsnaps, which cannot start behind the exec gate: %s\n"+
			"  put a classic snap's own folder first on PATH, "+
			"as in /snap/go/current/bin, or use `hermes-sh run --no-exec-gate`\n",
			display.Line(display.List(names), 300))
	}
}
