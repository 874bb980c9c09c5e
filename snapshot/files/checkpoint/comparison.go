package checkpoint

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// comparison finds the differences between two surveys. It says nothing of a folder that either has not
// listed, so that nothing is taken for new which was only out of sight.
type comparison struct {
	*repo
	before, after statCache
	Surveyed
}

// compareProject is given how the project's own folder is now.
func (c *comparison) compareProject(project string, now disk.Info) {
	if c.IsCompared = c.before != nil; !c.IsCompared {
		return
	}
	c.compare(project, c.before[project].self, cachedEntry{info: now})
	c.dropNeedlessFailures()
}

func (c *comparison) compare(path string, was, is cachedEntry) {
	// A socket or a pipe counts only where it has taken the place of something else, or lost its own to it.
	if was.isUnknown || is.isUnknown || !isKept(was.info) && !isKept(is.info) {
		return
	}
	if was.isOutput || is.isOutput && !was.info.Exists() {
		if dir := filepath.Dir(path); !is.info.Exists() && !slices.Contains(c.Output, dir) {
			c.Output = append(c.Output, dir)
		}
		return
	}
	if was.differsFrom(is) {
		c.add(path, was, is)
	}
	wasFolder, isFolder := was.info.Kind == disk.Folder, is.info.Kind == disk.Folder
	if wasFolder && isFolder && was.info.Modified != is.info.Modified {
		c.Folders = append(c.Folders, files.Saved{Path: path, State: files.State{Info: was.info}})
	}
	before, wasListed := c.before[path]
	after, isListed := c.after[path]
	switch {
	case wasFolder && !wasListed && !isFolder:
		c.Unsaved = append(c.Unsaved, path)
	case wasFolder == wasListed && isFolder == isListed && (wasFolder || isFolder):
		c.compareFolders(path, before, after)
	}
}

func (e cachedEntry) differsFrom(later cachedEntry) bool {
	was, is := e.info, later.info
	switch {
	case was.Kind != is.Kind || was.Mode != is.Mode || was.UID != is.UID || was.GID != is.GID:
		return true
	case was.Kind == disk.Folder || !was.Exists():
		return false
	}
	areBothSaved := e.id != gitobj.ID{} && later.id != gitobj.ID{}
	return was.Size != is.Size || was.Modified != is.Modified || areBothSaved && e.id != later.id
}

func (c *comparison) compareFolders(dir string, before, after cachedFolder) {
	if before.names == after.names && bytes.Equal(before.entries, after.entries) {
		c.compareWithin(dir, after)
		return
	}
	earlier, later := names(before.names), names(after.names)
	all := later
	if before.names != after.names {
		all = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier, later))))
	}
	for i, name := range all {
		is, _ := after.find(later, i, name)
		was, _ := before.find(earlier, i, name)
		c.compare(paths.Child(dir, name), was, is)
		// What was written to a SQLite database's log reaches its main file later, which must then go back too.
		if main, isLog := strings.CutSuffix(name, "-wal"); isLog && was.differsFrom(is) {
			mainWas, _ := before.find(earlier, i, main)
			mainIs, _ := after.find(later, i, main)
			if mainWas.info.Kind == disk.File && !mainWas.differsFrom(mainIs) {
				c.add(paths.Child(dir, main), mainWas, mainIs)
			}
		}
	}
}

func (c *comparison) add(path string, was, is cachedEntry) {
	d := files.Difference{Before: c.savedAs(path, was.info, was.id), After: c.savedAs(path, is.info, is.id)}
	if was.info.Kind == disk.File && was.info.Size > 0 && d.Before.Sum == "" {
		d.Before.Unsaved = "it could not be read, or there was no room or time for it in the scan before the command"
	}
	// A scan does not read extended attributes. Those that a file still has are taken to have been there.
	if was.info.Kind == is.info.Kind {
		d.Before.Attributes = disk.AttributesOf(path)
	}
	c.Differences = append(c.Differences, d)
}

// savedAs describes a path whose content has an id in the store, or a zero id if it was not saved.
func (r *repo) savedAs(path string, info disk.Info, id gitobj.ID) files.Saved {
	saved := files.Saved{Path: path, State: files.State{Info: info}}
	if id == (gitobj.ID{}) || info.Kind == disk.Folder {
		return saved
	}
	if info.Kind == disk.File {
		saved.Sum = id.String()
	}
	if info.Kind != disk.Link && !files.IsGitIndex(path) {
		return saved
	}
	content, _ := r.db.Read(id) // A link without a target cannot be made again, which is then said.
	if info.Kind == disk.Link {
		saved.Target = files.Path(content)
	} else {
		saved.Staged = gitwork.IndexDigest(content)
	}
	return saved
}

// dropNeedlessFailures is for files that were not saved, but were only moved or given another mode.
func (c *comparison) dropNeedlessFailures() {
	now := map[disk.Identity]files.State{}
	for _, d := range c.Differences {
		now[d.After.Identity] = d.After.State
	}
	for i, d := range c.Differences {
		isDatabase := d.Before.Info == d.After.Info
		if d.Before.Unsaved != "" && !isDatabase && d.Before.HoldsSameAs(now[d.Before.Identity]) {
			c.Differences[i].Before.Unsaved = ""
		}
	}
}

// compareWithin compares only the folders in one whose own entries are the same in both surveys.
func (c *comparison) compareWithin(dir string, same cachedFolder) {
	rest := same.entries
	for name := range strings.SplitSeq(same.names, "/") {
		if len(rest) < entrySize {
			return
		}
		if e := readEntry(rest); e.info.Kind == disk.Folder && !e.isOutput {
			c.compare(paths.Child(dir, name), e, e)
		}
		rest = rest[entrySize:]
	}
}
