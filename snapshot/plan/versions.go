package plan

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// Someone may write a file anew with content that the commands had found or left, as a rollback, `git checkout` or
// `git stash pop` does. Such a file has a new time, but none of their work. This file tells that by its hash.

// version is a file whose content has a hash.
type version struct {
	state   files.State
	content history.Content
}

// versionBefore returns the one that a span found.
func versionBefore(h *history.History, s *history.Span) (_ version, isKnown bool) {
	k, _ := h.ContentBefore(s)
	// If the span made no copy, that is a later one.
	isOfThen := k.Size == s.Before.Size && k.Modified == s.Before.Modified
	return version{s.Before, k}, s.Before.IsFile() && k.Sum != "" && isOfThen
}

// versionsIn returns those that some spans found and left.
func versionsIn(h *history.History, spans history.Trail) (all []version) {
	for _, s := range spans {
		if found, isKnown := versionBefore(h, s); isKnown {
			all = append(all, found)
		}
		if left := s.ContentLeft(); left != nil && s.After != nil {
			all = append(all, version{*s.After, *left})
		}
	}
	return all
}

// mayBe reports whether a state differs from the version in nothing but its time, if it has the same content.
func (v version) mayBe(s files.State) bool {
	s.Modified = v.state.Modified
	return s.LooksLike(v.state) && s.Names == 1 && v.state.Names == 1
}

// holdsOwnVersion reports whether the file at an edit's path is one that its commands found or left.
func (p *planner) holdsOwnVersion(e *Edit) bool {
	return slices.ContainsFunc(versionsIn(p.History, e.own), func(v version) bool {
		return v.mayBe(e.Now) && p.Store.IsAt(e.Path, v.content)
	})
}

// goesOnFromOwnVersion is for spans between which someone else has changed the path. It reports whether the last of
// them go on from a version that has none of that work.
func goesOnFromOwnVersion(h *history.History, t, own history.Trail) (isOwn bool) {
	runs := t.RunsOf(own)
	versions := versionsIn(h, runs[0])
	for _, run := range runs[1:] {
		found, isKnown := versionBefore(h, run[0])
		isOwn = isKnown && slices.ContainsFunc(versions, func(v version) bool {
			return v.mayBe(found.state) && v.content.Sum == found.content.Sum
		})
		if isOwn {
			versions = append(versions, versionsIn(h, run)...)
		}
	}
	return isOwn
}
