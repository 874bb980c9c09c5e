package interceptor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
	"github.com/hermes-sh/hermes-sh/shellinit"
)

// feeder passes commands from stdin to the real shell, one at a time.
type feeder struct {
	shell realShell
	// pid is 0 in a sandbox, where the shell's folder is only followed.
	pid int
	// unread is the pipe's reading end, kept to see how much is left in it.
	pipe, unread *os.File
	judge        judge
	// preview follows the same commands as the judge, to see which of them depend on the disk.
	preview *classify.Session
	disk    *watchedDisk
	guard   *guard.Guard
}

// piped stays the parent of a shell that reads its commands from stdin.
func (s *start) piped(sh realShell) int {
	unread, pipe, err := os.Pipe()
	if err != nil {
		return refuse(guard.Failure(err))
	}
	o := s.origin(audit.Stdin, sh)
	f := &feeder{shell: sh, pipe: pipe, unread: unread, judge: s.judge(o), disk: &watchedDisk{}, guard: s.guard}
	in := s.guard.Surroundings(s.dir, s.at, os.LookupEnv)
	f.disk.Disk = in.Disk
	in.Dialect, in.Args, in.Options, in.Disk = o.Dialect, o.Args, o.Options, f.disk
	f.preview = classify.NewSession(in)

	cmd, c := sh.command(), &child{box: s.box}
	cmd.Stdin = unread
	if err = s.box.open(); err == nil {
		err = c.start(cmd)
	}
	if err != nil {
		return s.noSandbox(sh, err)
	}
	f.pid = c.pid
	go func() {
		defer pipe.Close()
		for text := range commands(os.Stdin, o.Dialect) {
			if !f.feed(text) {
				return
			}
		}
	}()
	status := c.wait(unchanged)
	s.box.close()
	return endAs(status)
}

// watchedDisk notes whether a file's content was needed.
type watchedDisk struct {
	classify.Disk
	read bool
}

func (d *watchedDisk) ReadFile(path string, limit int64) ([]byte, error) {
	d.read = true
	return d.Disk.ReadFile(path, limit)
}

// feed reports whether more may follow.
func (f *feeder) feed(text string) bool {
	if len(text) > classify.MaxSize {
		refuse(guard.Failure(fmt.Errorf("one command on stdin is larger than %d MiB; save it as smaller ones", classify.MaxSize>>20)))
		_, _ = fmt.Fprintf(f.pipe, "exit %d\n", guard.RefusedStatus)
		return false
	}
	f.disk.read = false
	s := submission{Text: text}
	result, next := f.preview.Classify(text)
	runsFile := slices.ContainsFunc(result.Commands, func(c classify.Command) bool { return c.Wrapper || strings.Contains(c.Argv[0], "/") })
	if len(result.Findings)+len(result.Changes) > 0 || result.UnknownChanges || f.disk.read || runsFile || mayTouchFiles(result) {
		// Its verdict and its checkpoint must see what the earlier commands did.
		f.catchUp()
		if dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", f.pid)); err == nil && dir != project.Real(f.preview.Dir()) {
			s.Dir = dir
			f.preview = f.preview.In(dir, f.guard.PlaceOf(dir).Project)
		}
		_, next = f.preview.Classify(text)
	}
	v, quote := f.judge.decide(s), shellinit.Shell(f.shell.name).Quote
	if v.Allowed {
		f.preview = next
		fmt.Fprint(os.Stderr, v.Message)
	} else {
		// The shell prints the refusal, to wherever its stderr now goes, and the
		// line numbers of later commands stay as they were.
		var words []string
		for line := range strings.Lines(v.Message) {
			words = append(words, quote(strings.TrimSuffix(line, "\n")))
		}
		text = fmt.Sprintf("printf '%%s\\n' %s >&2; /bin/sh -c 'exit %d'", strings.Join(words, " "), guard.RefusedStatus) +
			strings.Repeat("\n", max(1, strings.Count(text, "\n")))
	}
	_, err := f.pipe.WriteString(text)
	return err == nil
}

// mayTouchFiles catches commands whose targets the earlier ones have yet to make.
func mayTouchFiles(result classify.Result) bool {
	return slices.ContainsFunc(result.Commands, func(c classify.Command) bool {
		return wild.OneOf(filepath.Base(c.Argv[0]), "rm", "rmdir", "unlink", "mv", "cp", "ln", "find", "rsync", "shred")
	})
}

// catchUp waits until the shell has finished all that it was given. It reads
// its next byte only then, so a space is left for it to take.
func (f *feeder) catchUp() {
	if f.shell.dialect() == classify.Fish {
		return
	}
	drain := func() {
		for delay := 50 * time.Microsecond; ; delay = min(2*delay, 20*time.Millisecond) {
			if n, err := unix.Poll([]unix.PollFd{{Fd: int32(f.unread.Fd()), Events: unix.POLLIN}}, 0); n == 0 && err == nil {
				return
			}
			time.Sleep(delay)
		}
	}
	drain()
	if _, err := f.pipe.WriteString(" "); err == nil {
		drain()
	}
}
