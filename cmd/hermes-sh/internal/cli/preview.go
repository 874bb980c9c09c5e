package cli

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

func (in *invocation) describe(e *plan.Edit) string {
	name := in.short(e.Path)
	if e.Folder {
		name += "/"
	}
	return fmt.Sprintf("%-8s %s", e.Verb(), name)
}

const (
	previewLines = 20
	// foldAbove is the number of edits from which a folder stands for all that is in it.
	foldAbove = 200
)

// preview lists the edits. What would be removed or replaced matters most, so none of that
// is left out, though a folder may stand for what is in it.
func (in *invocation) preview(edits []*plan.Edit) {
	out := bufio.NewWriter(os.Stdout)
	defer func() { warnOf(out.Flush()) }()
	shown, hidden := 0, 0
	for len(edits) > 0 {
		first := edits[0]
		line := in.describe(first)
		n := 1
		if repository, _, isGits := strings.Cut(first.Path, "/.git/"); isGits {
			n = runOf(edits, func(e *plan.Edit) bool { return paths.Within(e.Path, repository+"/.git") })
			line = fmt.Sprintf("%-8s %s/ (git's own state, %s)",
				files.Revert, in.short(repository+"/.git"), display.Count(n, "file"))
		} else if isWhole := first.Action == files.Remove || first.Action == files.Restore; first.Folder && isWhole {
			inside := runOf(edits, func(e *plan.Edit) bool {
				return e.Action == first.Action && paths.Within(e.Path, first.Path)
			})
			if inside > 1 && (len(edits)+shown > foldAbove || strings.HasSuffix(first.Path, "/.git")) {
				n = inside
				line += fmt.Sprintf(" (with %d in it)", n-1)
			}
		}
		edits = edits[n:]
		if shown >= previewLines && first.Action == files.Restore {
			hidden += n
			continue
		}
		shown++
		fmt.Fprintln(out, "  "+line)
	}
	if hidden > 0 {
		fmt.Fprintf(out, "  and %d more to restore\n", hidden)
	}
}

// runOf counts the edits at the start of a list that belong together.
func runOf(edits []*plan.Edit, belongs func(*plan.Edit) bool) int {
	if n := slices.IndexFunc(edits, func(e *plan.Edit) bool { return !belongs(e) }); n >= 0 {
		return n
	}
	return len(edits)
}

// sayLimits says beforehand what will not be as it was.
func (in *invocation) sayLimits(w io.Writer, t takingBack) {
	in.sayLost(w, t.Lost)
	for _, c := range t.Conflicts {
		fmt.Fprintf(w, "conflict: %s is left alone: %s\n", in.short(c.Path), display.Text(c.Reason))
	}
	for _, l := range t.Resources.Lost {
		fmt.Fprintf(w, "cannot bring back %s: %s\n", display.Text(l.String()), display.Text(l.Reason))
	}
	for _, c := range t.Resources.Conflicts {
		fmt.Fprintf(w, "conflict: %s is left alone: %s\n", display.Text(c.String()), display.Text(c.Reason))
	}
	for _, r := range t.Resources.Remote {
		fmt.Fprintf(w, "%s is left alone: %s; --remote takes it back too\n", display.Text(r.String()), r.Reason)
	}
	if t.CouldMerge && !t.IsRedo {
		fmt.Fprintln(w, "--merge keeps their edits, and takes back the other lines")
	}
	if len(t.Conflicts)+len(t.Resources.Conflicts) > 0 {
		fmt.Fprintln(w, "--force takes conflicts back too; `hermes-sh redo` can then return them")
	}
	if t.Past != nil && t.Past.TargetsOnly && len(in.Paths) == 0 {
		fmt.Fprintln(w, "this checkpoint holds only what commands were seen to hit, and not the project's other files")
	}
	if t.Past != nil && len(t.Past.Paths) > 0 && in.Merge {
		fmt.Fprintln(w,
			"--merge has no effect on what comes from a checkpoint; only the journal knows how a command left a file")
	}
	for _, note := range t.notes {
		fmt.Fprintln(w, display.Text(note))
	}
	for _, p := range t.Partly {
		fmt.Fprintf(w, "%s %s\n", in.short(p.Path), p.Reason)
	}
	for _, kept := range t.Kept {
		fmt.Fprintf(w, "%s stays: %s\n", in.short(kept.Path), kept.Reason)
	}
	for _, path := range slices.Sorted(maps.Keys(t.InUse)) {
		pid := t.InUse[path]
		process, _ := procstat.Read(pid)
		fmt.Fprintf(w, "warning: %s is open in process %d (%s); "+
			"stop that first, or it may go on with the newer content\n",
			in.short(path), pid, display.Text(process.Name))
	}
}

func describeRestore(r *resource.Restore) string {
	return display.Line(fmt.Sprintf("%-8s %s (%s)", files.Revert, r.Ref, resource.InWords(r.Changes, 3)), 400)
}
