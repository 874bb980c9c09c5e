package classify

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/interp"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
)

// This file translates between the public types and those of the analysis.

func (in Surroundings) setting() interp.Setting {
	s := interp.Setting{
		Dialect:     interp.Dialect(in.Dialect),
		Dir:         in.Dir,
		Layout:      vfs.Layout{Home: in.Home, Project: in.Project, Temp: in.Temp, Guarded: in.Guarded},
		Disk:        in.Disk,
		Args:        in.Args,
		UnknownArgs: in.UnknownArgs,
		Options:     in.Options,
		Script:      in.Script,
		Interactive: in.Interactive,
		Alias:       in.Alias,
		Function:    in.Function,
	}
	for _, m := range in.Mounts {
		s.Mounts = append(s.Mounts, vfs.Mount(m))
	}
	if in.Var != nil {
		s.Var = func(name string) (values []string, exported, ok bool) {
			v, ok := in.Var(name)
			return v.Values, !v.Local, ok
		}
	}
	return s
}

// resultOf returns what was found in a text, with each thing listed once.
func resultOf(found report.Report, text string) Result {
	r := Result{UnknownChanges: found.UnknownChanges}
	r.Findings = slices.Grow(r.Findings, len(found.Findings))
	for _, f := range found.Findings {
		r.Findings = append(r.Findings, findingOf(f, text))
	}
	r.Changes = slices.Grow(r.Changes, len(found.Changes))
	for _, c := range found.Changes {
		r.Changes = append(r.Changes, Change{Kind: ChangeKind(c.Kind), Path: c.Path, Git: GitScope(c.Git)})
	}
	r.Commands = slices.Grow(r.Commands, len(found.Commands))
	for _, c := range found.Commands {
		r.Commands = append(r.Commands, Command{
			Argv:            c.Argv,
			Dir:             c.Dir,
			Depth:           c.Depth,
			Wrapper:         c.Wrapper,
			Shell:           c.Shell,
			Tool:            c.Tool,
			Context:         contextOf(c.Context),
			OnDefaultBranch: c.Context.DefaultBranch,
		})
	}
	for _, f := range found.Routine {
		r.Routine = append(r.Routine, findingOf(f, text))
	}
	for _, f := range found.OwnWork {
		r.OwnWork = append(r.OwnWork, findingOf(f, text))
	}
	r.Uses = slices.Grow(r.Uses, len(found.Uses))
	for _, u := range found.Uses {
		r.Uses = append(r.Uses, Use{
			Path:    opaque.Show(u.Path),
			Written: opaque.Show(u.Written),
			Read:    u.Read,
			Tree:    u.Tree,
			Command: opaque.Show(u.Site.Text),
			Start:   u.Site.Start,
			End:     u.Site.End,
			Argv:    opaque.ShowAll(u.Argv),
		})
	}
	r.Findings = distinct(r.Findings, keyOf)
	r.Routine = distinct(r.Routine, keyOf)
	r.Changes = distinct(r.Changes, func(c Change) string {
		parts := []string{string(c.Kind), c.Path, c.Git.Rev, strconv.FormatBool(c.Git.Ignored)}
		return strings.Join(append(parts, c.Git.Pathspecs...), "\x00")
	})
	return r
}

// keyOf is the same for findings that say the same.
func keyOf(f Finding) string {
	parts := []string{
		string(f.Rule), string(f.Level), f.Command, f.Dir, f.Detail, f.Context.String(), strconv.Itoa(len(f.Argv)),
	}
	if f.Server != nil {
		parts = append(append(parts, f.Server.Container), f.Server.Env...)
	}
	return strings.Join(slices.Concat(parts, f.Argv, f.Targets), "\x00")
}

func findingOf(found report.Finding, text string) Finding {
	rule := found.Rule
	f := Finding{
		Rule:      RuleID(rule.ID),
		Level:     Ask,
		Command:   opaque.Show(found.Site.Text),
		Start:     found.Site.Start,
		End:       found.Site.End,
		Argv:      opaque.ShowAll(found.Argv),
		Dir:       found.Dir,
		Detail:    opaque.Show(found.Detail),
		Targets:   opaque.ShowAll(found.Targets),
		Vague:     found.Vague,
		Contained: found.Contained && found.Here && rule.Traits.Undoable,
		Local:     found.Here && rule.Traits.Local,
		Traits:    traitsOf(rule),

		Recoverable:     found.Recoverable && found.Here,
		Context:         contextOf(found.Context),
		OnDefaultBranch: found.Context.DefaultBranch,
	}
	f.Reason, f.Safer = rule.Words(f.Argv)
	if found.Reason != "" {
		f.Reason, f.Safer = found.Reason, found.Safer
	}
	switch {
	case found.MaySwitch:
	case found.InFile && found.Here:
		f.Server = &Server{}
	case found.Context.Server != nil:
		f.Server = new(Server(*found.Context.Server))
	}
	if found.InFile {
		f.Traits.Harm = HarmFiles
		f.Local = found.Here
	}
	if found.Here && !slices.ContainsFunc(found.Chooser, opaque.In) {
		f.Chooser = found.Chooser
	}
	if found.Blocks() {
		f.Level = Block
	}
	if found.Note != "" {
		f.Reason += ": " + opaque.Show(found.Note)
	}
	if found.Softened != "" {
		f.Reason += " (" + found.Softened + ")"
	}
	if text != "" {
		f.Start, f.End = narrow(text, f)
	}
	return f
}

// narrow returns the span of a finding's own command, if that stands in the
// statement that leads to it.
func narrow(text string, f Finding) (start, end int) {
	end = min(f.End, len(text))
	start = min(f.Start, end)
	at := strings.Index(text[start:end], f.Command)
	if at < 0 || f.Command == "" {
		return start, end
	}
	return start + at, start + at + len(f.Command)
}

func distinct[T any](list []T, id func(T) string) []T {
	if len(list) < 2 {
		return list
	}
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(item T) bool {
		k := id(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}
