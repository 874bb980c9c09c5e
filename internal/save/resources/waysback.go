package resources

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// This file saves what a push, kubectl and the like are about to change. Unlike a saved database, that
// spares no question, since other people may see the change before it is taken back.

// isBinary reports a program that is no script. Only such a one is run outside the gate to look. A
// script that wraps it is judged as usual, and ends by executing it.
func isBinary(path string) bool {
	head, err := classify.OSDisk{}.ReadFile(path, 4)
	// The last two are macOS's, for one processor and for several.
	return err == nil && slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, string(head))
}

// hasWayBack reports whether the gate will try to save what a command of some line changes.
func hasWayBack(m judgement.Assessed, argv []string, dir string) bool {
	return m.Caller.Watched && m.Caller.Sandbox == nil && dir != "" && kinds.HasWayBack(argv)
}

// FindWaysBack tries to save what the findings that are asked about would change, so that the question can say
// whether there is a way back. It stores nothing.
func (watch *Watch) FindWaysBack(ctx context.Context, m judgement.Assessed, r judgement.Ruling) judgement.Ruling {
	r.Findings = slices.Clone(r.Findings)
	for i, f := range r.Findings {
		if f.Cover != policy.Uncovered || f.Vague || !hasWayBack(m, f.Argv, f.Dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Base(f.Argv[0])); err != nil || !isBinary(path) {
			continue
		}
		notes, isSaved := watch.trySaving(ctx, m, f)
		r.Findings[i].HasWayBack = isSaved
		for _, note := range notes {
			if !slices.Contains(r.Background, note) {
				r.Background = append(slices.Clip(r.Background), note)
			}
		}
	}
	return r
}

func (watch *Watch) trySaving(
	ctx context.Context, m judgement.Assessed, f policy.Finding,
) (notes []string, isSaved bool) {
	ctx, cancel := context.WithTimeout(ctx,
		min(watch.StoreFor(m.Config.Checkpoints).Budget, judgement.TimeLeft(m.Caller)/3))
	defer cancel()
	all := kinds.Foresee(ctx, f.Argv, f.Dir, m.Caller.Env)
	for _, one := range all {
		if _, err := watch.watcher("", m.Config).Try(ctx, one.Before); err != nil {
			return []string{fmt.Sprintf("%s cannot be saved: %v", one.Before.Describe().Ref, err)}, false
		}
		if one.Caveat != "" {
			notes = append(notes, "an undo does not bring back "+one.Caveat)
		}
		if one.Loss != "" {
			return []string{lossInWords(one)}, false
		}
	}
	// The line may first make what it then changes.
	return notes, true
}

func lossInWords(one resource.Foreseen) string {
	return "it deletes " + one.Loss + ", which no undo brings back"
}

// Program is one that the gate is about to let start.
type Program struct {
	// Command is the one that it is part of.
	Command string
	Argv    []string
	Env     []string
	At      project.Place
}

// Saved is what has become of the saving before a program.
type Saved struct {
	// Unsaved says of each thing that could not be saved, why not.
	Unsaved []string
	// Folders hold only what has been saved, as a remote that is a path does.
	Folders []string
	// After, if not nil, must be called once the program has ended.
	After func() error
}

var errOutOfReach = errors.New("it is out of reach")

// BeforeProgram saves what a program is about to change.
func (watch *Watch) BeforeProgram(ctx context.Context, p Program) (s Saved, err error) {
	c := watch.Config(p.At)
	if !c.Checkpoints.Enabled || !isBinary(p.Argv[0]) {
		return s, nil
	}
	foreseeing, cancel := context.WithTimeout(ctx, watch.StoreFor(c.Checkpoints).Budget)
	defer cancel()
	var before, afterwards []resource.Resource
	actor := resource.Actor{Command: p.Command}
	for _, one := range kinds.Foresee(foreseeing, p.Argv, p.At.Dir, p.Env) {
		before, actor.GoesTo = append(before, one.Before), append(actor.GoesTo, one.Before.Describe().Ref)
		if one.Folder != "" {
			s.Folders = append(s.Folders, one.Folder)
		}
		if one.Loss != "" {
			s.Unsaved = append(s.Unsaved, lossInWords(one))
			unsaved := resource.Unknown{
				Ref:   resource.Ref{Kind: one.Before.Describe().Kind, Name: one.Loss},
				Cause: errOutOfReach,
			}
			before, actor.GoesTo = append(before, unsaved), append(actor.GoesTo, unsaved.Ref)
		}
		if one.After != nil {
			afterwards = append(afterwards, one.After)
		}
	}
	if err := watch.Recorder(p.At).Begin(); err != nil {
		return Saved{Unsaved: []string{err.Error()}}, err
	}
	watcher := watch.watcher(watch.Session.ID(), c)
	watcher.AlwaysLooks = true
	done, err := watcher.Before(ctx, before, actor)
	for ref, why := range done.Unsaved {
		s.Unsaved = append(s.Unsaved, fmt.Sprintf("%s cannot be saved: %s", ref, why))
	}
	if err != nil {
		s.Unsaved = append(s.Unsaved, err.Error())
	}
	if len(s.Unsaved) > 0 {
		s.Folders = nil
	}
	s.After = func() error {
		_, err := watcher.After(context.Background(), afterwards, p.Command)
		return err
	}
	return s, err
}
