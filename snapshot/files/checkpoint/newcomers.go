package checkpoint

import (
	"context"
	"os"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// This file compares a project with the checkpoint that all of it goes back to.

// findNewcomers has the project's files go that were made since the step.
func (p *recalling) findNewcomers() {
	if p.whole == nil {
		return
	}
	scanner := p.projectScanner(context.Background(), p.Project, new(gitwork.Tracking))
	if now, err := scanner.scan(p.Project); err == nil {
		p.removeIfNew(p.Project, now)
	} else if !isAbsent(err) {
		p.lose(p.Project, "its newer files cannot be listed: "+err.Error())
	}
	for _, path := range slices.Sorted(slices.Values(scanner.large)) {
		if p.isMadeSince(string(path)) && p.isUndecided(string(path)) {
			p.Kept = append(p.Kept, files.Unsaved{Path: string(path), Reason: "it is newer, but " + overTheLimit})
		}
	}
	for _, path := range slices.Sorted(slices.Values(p.Step.large)) {
		now, _ := disk.Stat(string(path)) // What cannot be looked at counts as gone.
		hasChanged := !now.Exists() || now.Modified > p.Step.Time.UnixNano()
		if hasChanged && p.isUndecided(string(path)) {
			p.lose(string(path), "it was not saved, since it was "+overTheLimit)
		}
	}
}

const overTheLimit = "over checkpoints.max_file_size_mb"

// removeIfNew reports whether nothing of a node will be left.
func (p *recalling) removeIfNew(path string, n *node) bool {
	if want, isKnown := p.wanted[path]; isKnown && want != madeLater && (want == nil || want.kind != folder) {
		return want == nil
	}
	isEmpty := len(n.omitted) == 0 && !n.partial && n.failure == nil
	for _, c := range n.children {
		isEmpty = p.removeIfNew(paths.Child(path, c.name), c) && isEmpty
	}
	if !isEmpty || !p.isMadeSince(path) || !p.selected(path) {
		return false
	}
	if p.isOnlyCopyOfOlderFile(path, n.info) {
		reason := "it is older than the checkpoint, which has no copy of it"
		p.Kept = append(p.Kept, files.Unsaved{Path: path, Reason: reason})
		return false
	}
	p.wanted[path] = nil
	return true
}

// isOnlyCopyOfOlderFile reports a file that was moved here since the step, from a place that the step does not hold.
func (p *recalling) isOnlyCopyOfOlderFile(path string, now disk.Info) bool {
	isOlder := now.Born != 0 && max(now.Born, now.Modified) < p.Step.Time.UnixNano()-history.FileTick
	if !isOlder || now.Kind != disk.File || now.Size == 0 || now.Names > 1 {
		return false
	}
	if p.wantedContent == nil {
		p.wantedContent = map[gitobj.ID]bool{}
		for _, n := range p.wanted {
			if n != nil && n.kind == file {
				p.wantedContent[n.id] = true
			}
		}
	}
	content, err := os.ReadFile(path) // The scan has left out the large files.
	return err != nil || !p.wantedContent[gitobj.Sum(gitobj.Blob, content)]
}

func (p *recalling) isMadeSince(path string) bool {
	_, wasAbsent, _ := p.lookup(p.whole, path) // What is damaged has been listed as lost.
	return wasAbsent
}

// isUndecided reports a path that was asked for, and of which nothing has been said yet.
func (p *recalling) isUndecided(path string) bool {
	want, isKnown := p.wanted[path]
	return p.selected(path) && !p.isLost(path) && (!isKnown || want == madeLater)
}
