package gate

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/decide/protect"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file has the reasons for which a call is asked about.

// answers spares a command the same question for each of its files. The zero value is ready.
type answers struct {
	mu    sync.Mutex
	given map[question]func() bool
	// deletedOutside counts the older files that each command has deleted outside the project.
	deletedOutside map[string]int
	// gaps has the texts that have been noted.
	gaps sync.Map
}

type question struct {
	command string
	rule    classify.RuleID
	path    string
}

// once returns the answer to a question. Whoever comes while it is being asked waits.
func (a *answers) once(q question, ask func() bool) bool {
	a.mu.Lock()
	if a.given == nil {
		a.given = map[question]func() bool{}
	}
	if a.given[q] == nil {
		a.given[q] = sync.OnceValue(ask)
	}
	answer := a.given[q]
	a.mu.Unlock()
	return answer()
}

func (a *answers) forget(q question) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.given, q)
}

func (a *answers) resetOutside(command string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.deletedOutside, command)
}

func (a *answers) countOutside(command string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.deletedOutside == nil {
		a.deletedOutside = map[string]int{}
	}
	a.deletedOutside[command]++
	return a.deletedOutside[command]
}

// lineOfCall returns the line whose approvals hold for a call, or nil.
func (g *Gate) lineOfCall(e *changeEvent) *judgement.Line {
	line, _ := g.lineOf(processOf(e.thread))
	return cmp.Or(line, g.timeline.editing())
}

// ask has the guard decide a finding against the program that makes a call. The answer
// holds for the rest of its command, or with a path, for that path.
func (g *Gate) ask(e *stopped, f classify.Finding, path string, background ...string) bool {
	e.yield()
	q := question{g.timeline.commandOf(e.thread), f.Rule, path}
	allowed := g.answers.once(q, func() bool {
		from := processOf(e.thread)
		argv := procstat.Arguments(from.pid, from.name)
		f.Argv = slices.Concat([]string{filepath.Base(argv[0])}, argv[1:])
		f.Command = display.Words(f.Argv)
		if name := realshell.KindOf(argv[0]); realshell.IsReadable(name) {
			f.Command = cmp.Or(shellargs.Parse(name, argv[1:]).Text, f.Command)
		}
		if inner, isWrapped := agents.Unwrap(f.Command, nil); isWrapped {
			f.Command = inner.Command
			f.Argv = nil
		}
		f.End = len(f.Command)
		f.Local = f.Traits.Harm != classify.HarmServices
		req := judgement.Request{
			Situation:  g.situationIn(workingDir(e.thread)),
			Text:       f.Command,
			IsCall:     true,
			Background: background,
		}
		f.Dir = req.At.Dir
		req.Result.Findings = []classify.Finding{f}
		_, req.Caller.Limits = g.lineOf(from)
		// What was approved from the line's text has been looked at already.
		req.Within = &judgement.Line{ID: q.command}
		ctx, cancel := context.WithCancel(e.ctx)
		defer cancel()
		go e.cancelIfGone(ctx, cancel)
		v := g.Guard.Decide(ctx, req)
		tell(from.pid, v.Message)
		return v.Allowed
	})
	// An agent that tries again may have been given leave from elsewhere meanwhile.
	if line := g.timeline.editing(); !allowed && path != "" && line != nil && line.ID == q.command {
		g.answers.forget(q)
	}
	return allowed
}

const (
	ownFilesRule classify.RuleID = "guard.own-files"
	loosenRule   classify.RuleID = "guard.loosen"
)

// findingOf returns what a rule of the classifier's says, as yet against no command.
func findingOf(id classify.RuleID) classify.Finding {
	rule, _ := config.ClassifierRule(id) // The ids here are its own.
	return classify.Finding{Rule: rule.ID, Level: rule.Level, Reason: rule.Reason, Traits: rule.Traits}
}

// mayRedirect judges a shell's redirection as it comes, in a line that could not be read whole.
func (g *Gate) mayRedirect(e *changeEvent) bool {
	if e.from.Path == "" || !realshell.IsReadable(realshell.KindOf(programOf(e.thread))) {
		return true
	}
	line := g.lineOfCall(e)
	if line == nil || !line.IsPartlyUnread ||
		line.Permitted(e.from.Path, func(p judgement.Permit) bool { return p.Writes }) {
		return true
	}
	e.yield()
	operator := ": > "
	if e.Flags&unix.O_APPEND != 0 {
		operator = ": >> "
	}
	in := g.Guard.Surroundings(g.situationIn(workingDir(e.thread)))
	in.Script = true
	for _, f := range classify.Classify(operator+display.Words([]string{e.from.Path}), in).Findings {
		// The guard's own files have a question of their own, and the journal saves what is recoverable.
		if f.Rule != ownFilesRule && !f.Recoverable && !g.ask(e.stopped, f, e.from.Path) {
			return false
		}
	}
	return true
}

// mayChangeGuarded needs a person's yes, for this change or for the line that makes it.
func (g *Gate) mayChangeGuarded(e *changeEvent, p journal.Place) bool {
	if g.isOwnBookkeeping(e, p) {
		return true
	}
	isApproved := g.lineOfCall(e).Permitted(p.Path, func(permit judgement.Permit) bool {
		return permit.ByPerson && (permit.Rule == ownFilesRule || e.Op == seccomp.Delete)
	})
	if isApproved {
		return true
	}
	f := findingOf(ownFilesRule)
	f.Targets = []string{p.Path}
	// One answer covers all of hermes-sh's own folder, or a delete there would ask for each file.
	subject := p.Path
	if own := g.files().ownFolder; paths.Within(p.Path, own) {
		subject = own
	}
	return g.ask(e.stopped, f, subject)
}

// mayChangeProtected applies approvals.paths to the places that a call changes.
func (g *Gate) mayChangeProtected(e *changeEvent) bool {
	places := []journal.Place{e.from, e.to}
	if e.Op == seccomp.Link {
		places = places[1:] // The file that gets another name stays as it is.
	}
	isApproved := func(permit judgement.Permit) bool { return permit.Rule == config.PathsRule && permit.Writes }
	for _, p := range places {
		if p.Path == "" {
			continue
		}
		hit, isHit := g.files().protected.Hit(protect.Write, p.Path, e.Op == seccomp.Rename)
		if !isHit || hit.Level == classify.Ask && g.lineOfCall(e).Permitted(hit.Path, isApproved) {
			continue
		}
		// One answer holds for all that a rule protects, or a formatter would ask for each file.
		if !g.ask(e.stopped, hit.Finding(), fmt.Sprint(hit.Origin)) {
			return false
		}
	}
	return true
}

// isOwnBookkeeping reports a call by hermes-sh itself, unless that is loosening something
// which no person has approved. Under another name, its exec would not have been asked about.
func (g *Gate) isOwnBookkeeping(e *changeEvent, p journal.Place) bool {
	if !realshell.IsSelf(fmt.Sprintf("/proc/%d/exe", e.thread)) {
		return false
	}
	in, _ := cmdline.Parse(procstat.List(e.thread, "cmdline")) // With an error it does nothing.
	switch in.Command {
	case cmdline.Review:
		// It writes a page wherever it is told to, and of its own only these.
		name := filepath.Base(p.Path)
		return name == "lock" && !e.destroys() || name == journal.ReviewedFile || name == journal.SummaryFile
	case cmdline.Undo, cmdline.Redo, cmdline.Rollback:
		// Older settings may be looser.
		return paths.Within(p.Path, g.files().ownFolder)
	}
	if !in.Loosens() || in.Command == cmdline.Shell || in.Command == cmdline.Run {
		return true
	}
	return g.lineOfCall(e).Has(loosenRule)
}

// mayDeleteOutsideProject stops a command that is deleting much that is not the project's.
func (g *Gate) mayDeleteOutsideProject(e *changeEvent) bool {
	limit := g.files().runawayFiles
	command := g.timeline.commandOf(e.thread)
	if g.answers.countOutside(command) <= limit {
		return true
	}
	line := g.lineOfCall(e)
	isInItsProject := line != nil && paths.Within(e.from.Path, line.Project)
	isApproved := line.Permitted(e.from.Path, func(judgement.Permit) bool { return true })
	if isInItsProject || isApproved || isPackagesOwnStep(processOf(e.thread)) {
		g.answers.resetOutside(command)
		return true
	}
	return g.ask(e.stopped, classify.Finding{
		Rule:    config.RunawayRule,
		Level:   classify.Ask,
		Reason:  fmt.Sprintf("has deleted %s outside the project, and is going on", display.Count(limit, "older file")),
		Targets: []string{filepath.Dir(e.from.Path)},
		Vague:   true,
		Traits:  classify.Traits{Waivable: true},
	}, "", "to bring back those that are gone: "+g.Guard.Program()+" undo "+command)
}

// mayGoUnsaved asks about a change that could not be taken back. The path may be unknown.
func (g *Gate) mayGoUnsaved(e *changeEvent, path string, cause error) bool {
	isUnsaved := func(permit judgement.Permit) bool { return permit.Rule == config.UnsavedRule }
	if g.lineOfCall(e).Permitted(path, isUnsaved) {
		return true
	}
	f := judgement.Unsaved("")
	if path != "" {
		f.Targets = []string{path}
	}
	return g.ask(e.stopped, f, "", cause.Error())
}
