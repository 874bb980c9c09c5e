package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// withoutOwnFiles drops the findings against what the line itself made, or against the folder
// of the installed program that starts the command. It leaves out of the changes, and so of
// the checkpoint, both that and what the line has saved already.
func (g *Gate) withoutOwnFiles(req judgement.Request, from processInfo) classify.Result {
	isForeign := func(path string) bool { return !g.isOwn(path, req) && !g.isProgramsOwn(path, from) }
	r := req.Result
	r.Findings = slices.DeleteFunc(r.Findings, func(f classify.Finding) bool {
		isKnownInFull := f.Traits.EndsAtTargets && f.Local && !f.Vague && len(f.Targets) > 0
		return f.Level == classify.Ask && isKnownInFull && !slices.ContainsFunc(f.Targets, isForeign)
	})
	r.Changes = slices.DeleteFunc(r.Changes, func(c classify.Change) bool {
		_, changed := fileTimes(c.Path)
		isSaved := req.Within.Saved(c.Path) && changed.Before(req.Within.Began)
		return isSaved || !isForeign(c.Path)
	})
	return r
}

// isOwn reports whether a path was made by the line. Outside a line, that is a scratch
// file which was made since the gate began.
func (g *Gate) isOwn(path string, req judgement.Request) bool {
	since := g.began
	if req.Within != nil {
		since = req.Within.Began
	}
	mayBeOwn := wild.OneOf(path, "/tmp/*", "/var/tmp/*", "*/.cache/*", "*/.npm/*") || paths.Beneath(path, os.TempDir())
	if paths.Within(path, req.At.Project) {
		mayBeOwn = req.Within != nil
	}
	made, _ := fileTimes(path)
	return mayBeOwn && made.After(since) && !holdsOlder(path, since)
}

// isProgramsOwn reports a path inside the folder that an installed program keeps in the home
// folder, under its own name. The journal saves what it deletes there.
func (g *Gate) isProgramsOwn(path string, from processInfo) bool {
	rules := g.files()
	isInOwn := func(parent string) bool { return paths.Beneath(path, rules.home+parent+from.name) }
	if !rules.saves ||
		!slices.ContainsFunc([]string{"/.config/", "/.cache/", "/.local/share/", "/.local/state/"}, isInOwn) {
		return false
	}
	// A script is the argument of its interpreter.
	argv := procstat.Arguments(from.pid, from.name)
	return slices.ContainsFunc(argv[:min(len(argv), 2)], func(program string) bool {
		return filepath.Base(program) == from.name && wild.OneOf(program, "/usr/*", "/bin/*", "/opt/*", "/snap/*")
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

// fileTimes returns when a file was made, which is zero where the file system
// does not say, and when it last changed.
func fileTimes(path string) (made, changed time.Time) {
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_CTIME, &st) != nil {
		return time.Now(), time.Now()
	}
	if st.Mask&unix.STATX_BTIME != 0 {
		made = time.Unix(st.Btime.Sec, int64(st.Btime.Nsec))
	}
	return made, time.Unix(st.Ctime.Sec, int64(st.Ctime.Nsec))
}
