package interceptor

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// This file knows which line a process belongs to, and which files are that line's own.

func (g *gate) remember(p process, line *guard.Line) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.lines)+len(g.builds)+len(g.refused) > 512 {
		maps.DeleteFunc(g.lines, func(p process, _ *guard.Line) bool { return readProcess(p.pid).process != p })
		maps.DeleteFunc(g.builds, func(p process, _ time.Time) bool { return readProcess(p.pid).process != p })
		clear(g.refused)
	}
	if line != nil {
		g.lines[p] = line
	}
}

var buildTools = wild.Set{"make", "gmake", "ninja", "cmake", "meson", "cargo", "go", "npm*", "pnpm*", "yarn*", "node-gyp", "gradle", "mvn", "pip*", "configure"}

func (g *gate) noteBuild(p process) {
	now := time.Now()
	g.mu.Lock()
	g.builds[p] = now
	g.mu.Unlock()
	awaitFileClock(now)
}

// lineOf finds the line that a process belongs to. A build tool that an agent
// started without a shell counts as one.
func (g *gate) lineOf(p processInfo) (line *guard.Line) {
	for direct := true; p.pid > 1 && p.pid != os.Getpid(); p = readProcess(p.parent) {
		g.mu.Lock()
		known, began := g.lines[p.process], g.builds[p.process]
		g.mu.Unlock()
		if known != nil {
			return known
		}
		if direct && !began.IsZero() {
			line = &guard.Line{Turn: fmt.Sprint(p.process), Began: began}
		} else {
			// A child that has not executed anything yet still has its parent's name.
			direct = direct && slices.Concat(shellNames, buildTools).Has(strings.Fields(p.name + " -")[0])
		}
	}
	if g.session != nil {
		return cmp.Or(g.session.line.Load(), line)
	}
	return line
}

// excuseOwnFiles drops the deletion of what the line itself made, and leaves out
// of the checkpoint both that and what the line has saved already.
func (g *gate) excuseOwnFiles(req *guard.Request) {
	own := func(path string) bool {
		scratch := wild.OneOf(path, "/tmp/*", "/var/tmp/*", "*/.cache/*", "*/.npm/*") || paths.Beneath(path, os.TempDir())
		since := g.began
		if req.Within != nil {
			since = req.Within.Began
		}
		if paths.Within(path, req.At.Project) {
			scratch = req.Within != nil
		}
		made, _ := fileTimes(path)
		return scratch && made.After(since) && !holdsOlder(path, since)
	}
	req.Result.Findings = slices.DeleteFunc(req.Result.Findings, func(f classify.Finding) bool {
		return f.Level == classify.Ask && wild.OneOf(string(f.Rule), "fs.recursive-delete", "fs.delete-*", "fs.world-writable", "git.discard", "git.clean") &&
			f.Local && !f.Vague && len(f.Targets) > 0 && !slices.ContainsFunc(f.Targets, func(path string) bool { return !own(path) })
	})
	req.Result.Changes = slices.DeleteFunc(req.Result.Changes, func(c classify.Change) bool {
		_, changed := fileTimes(c.Path)
		return own(c.Path) || req.Within.Saved(c.Path) && changed.Before(req.Within.Began)
	})
}

// holdsOlder reports whether something older was moved into a new folder.
func holdsOlder(dir string, since time.Time) (older bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if made, _ := fileTimes(path); !made.After(since) {
			older = true
			return filepath.SkipAll
		}
		return nil
	})
	return older
}
