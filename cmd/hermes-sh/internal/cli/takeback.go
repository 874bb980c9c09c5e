package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/rebuildable"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// takingBack is a rollback, an undo or a redo.
type takingBack struct {
	heading string
	// text is the command, as the log records it.
	text string
	// notes are said before the question.
	notes []string
	// afterPartial, if not empty, is said last when something could not be taken back.
	afterPartial string
	*undo.Plan
}

// plan completes a request with the flags, and works it out.
func (in *invocation) plan(t *takingBack, request undo.Request) (err error) {
	request.Paths, request.Force, request.Merge = in.paths(), in.Force, in.Merge
	request.Remote, request.Open = in.Remote, in.guard.Opener(in.at)
	if in.Remote {
		t.text += " --remote"
	}
	if len(in.Paths) > 0 {
		t.text += " -- " + display.Words(request.Paths)
	}
	t.Plan, err = undo.Make(in.store(), request)
	return err
}

func (in *invocation) sayLost(w io.Writer, lost []files.Unsaved) {
	for _, l := range lost {
		fmt.Fprintf(w, "cannot bring back %s: %s\n", in.short(l.Path), display.Text(l.Reason))
	}
}

// sayWhatIsLeft says what the person may still want to do.
func (in *invocation) sayWhatIsLeft(w io.Writer, t takingBack) {
	for _, dir := range t.Rebuildable {
		way := in.wayToRebuild(dir, "brings back what is missing there")
		fmt.Fprintf(w, "%s was left out as rebuildable: %s\n", in.short(dir), way)
	}
	for _, dir := range t.Outdated {
		way := in.wayToRebuild(dir, "makes it match the lock file")
		fmt.Fprintf(w, "%s keeps the packages that were installed: %s\n", in.short(dir), way)
	}
	if t.Past == nil || len(t.Past.Git) == 0 {
		return
	}
	fmt.Fprintln(w, "git's branch, index or stash changed too; to take that back:")
	for _, argv := range t.Past.Git {
		fmt.Fprintln(w, "  "+display.Words(argv))
	}
}

// takeBack plans, previews, asks, and does it.
func (in *invocation) takeBack(t takingBack, request undo.Request) error {
	if err := in.keepToHalfDone(&t, &request); err != nil {
		return err
	}
	if err := in.plan(&t, request); err != nil {
		return err
	}
	if err := in.refuseOverHalfDone(t); err != nil {
		return err
	}
	fmt.Println(t.heading)
	in.preview(t.Edits)
	for _, r := range t.Resources.Restores {
		fmt.Println("  " + describeRestore(r))
	}
	in.sayLimits(os.Stdout, t)
	if t.Count() > 0 {
		if err := in.lettingOthersBy(func() error { return in.confirmTakingBack(t) }); err != nil {
			return err
		}
		in.guard.Journal().CountUndo()
	}
	done, err := t.Apply(in.at, "hermes-sh "+t.text)
	in.progress.clear()
	if err != nil {
		return err
	}
	in.sayWhatWasDone(t, done)
	if t.Count() > 0 {
		in.recordTakingBack(t, done)
		in.tellAgents(t)
	}
	in.warnOfHalfDone()
	if t.afterPartial != "" && !done.IsWhole {
		fmt.Println(t.afterPartial)
	}
	if !t.IsExact() || len(done.Failed) > 0 {
		return exitStatus(1)
	}
	return nil
}

func (in *invocation) sayWhatWasDone(t takingBack, done undo.Applied) {
	for _, warning := range done.Warnings {
		voice.Warn(warning)
	}
	for _, root := range slices.Sorted(maps.Keys(done.LeftBehind)) {
		in.sayLeftBehind(root, done.LeftBehind[root])
	}
	made := display.Count(done.Made, "change")
	switch {
	case t.Count() == 0 && !t.IsExact():
		fmt.Println("nothing was changed")
	case t.Count() == 0:
		fmt.Println("the files are already as they were then")
	case t.IsRedo || !done.IsRecorded || done.Made == 0:
		fmt.Println("made " + made)
	default:
		fmt.Printf("made %s; to take that back: hermes-sh redo\n", made)
	}
	in.sayLost(os.Stdout, done.Failed)
	in.sayWhatIsLeft(os.Stdout, t)
}

func warnOf(err error) {
	if err != nil {
		voice.Warn(err.Error())
	}
}

func (in *invocation) sayLeftBehind(repository string, commits []string) {
	if len(commits) == 0 {
		return
	}
	fmt.Printf("%s left behind in %s, on no branch; `git branch NAME ID` keeps one for good:\n",
		display.Count(len(commits), "commit"), in.short(repository))
	for _, line := range commits[:min(len(commits), previewLines)] {
		fmt.Println("  " + display.Line(line, 200))
	}
	if more := len(commits) - previewLines; more > 0 {
		fmt.Printf("  and %d more before those\n", more)
	}
}

func (in *invocation) recordTakingBack(t takingBack, done undo.Applied) {
	for _, warning := range in.guard.Record(audit.Record{
		Dir:        in.at.Dir,
		Project:    in.at.Project,
		Way:        audit.Restore,
		Command:    "hermes-sh " + t.text,
		Verdict:    audit.Allowed,
		By:         audit.ByRule,
		Checkpoint: done.Replaced,
	}) {
		voice.Warn(warning)
	}
}

// wayToRebuild names the command that fills a folder of rebuildable output again, and says what that does.
func (in *invocation) wayToRebuild(dir, effect string) string {
	command := rebuildable.CommandFor(dir)
	if command == "" {
		return "build or install it again"
	}
	if above := filepath.Dir(dir); above != in.at.Dir {
		command = display.Words([]string{"cd", above}) + " && " + command
	}
	return "`" + display.Text(command) + "` " + effect
}
