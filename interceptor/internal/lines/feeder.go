package lines

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/shellinit"
)

// Feeder passes commands from stdin to the real shell, one at a time.
type Feeder struct {
	// Input is for the shell to read. It is also kept to see how much is left in it.
	Input *os.File
	// OnAllowed, if not nil, is told of each line before the shell gets it.
	OnAllowed func(*judgement.Line)

	pipe    *os.File
	guard   *guard.Guard
	judge   session.Judge
	dialect classify.Dialect
	// pid is 0 in a sandbox, where the shell's folder is only followed.
	pid int
	// preview follows the same commands as the judge, to see which of them depend on the disk.
	preview *classify.Session
	disk    *watchedDisk
}

// NewFeeder returns a feeder for the shell of a situation.
func NewFeeder(g *guard.Guard, situation judgement.Situation) (*Feeder, error) {
	input, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	in := g.Surroundings(situation)
	disk := &watchedDisk{Disk: in.Disk}
	in.Disk = disk
	return &Feeder{
		Input:   input,
		pipe:    pipe,
		guard:   g,
		judge:   session.JudgeFor(g, situation),
		dialect: situation.Caller.Shell.Dialect,
		preview: classify.NewSession(in),
		disk:    disk,
	}, nil
}

// Feed gives the shell with this process id all of stdin, and then ends its input.
func (f *Feeder) Feed(pid int) {
	defer f.pipe.Close()
	f.pid = pid
	for text := range commands(os.Stdin, f.dialect) {
		if !f.feed(text) {
			return
		}
	}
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
func (f *Feeder) feed(text string) bool {
	if len(text) > classify.MaxSize {
		voice.Fail(fmt.Errorf("one command on stdin is larger than %d MiB; "+
			"save it as smaller ones", classify.MaxSize>>20))
		_, _ = fmt.Fprintf(f.pipe, "exit %d\n", voice.Refused)
		return false
	}
	f.disk.read = false
	s := guard.Submission{Text: text}
	result, next := f.preview.Classify(text)
	if f.disk.read || dependsOnDisk(result) {
		// Its verdict and its checkpoint must see what the earlier commands did.
		f.catchUp()
		link := fmt.Sprintf("/proc/%d/cwd", f.pid)
		if dir, err := os.Readlink(link); err == nil && dir != project.Real(f.preview.Dir()) {
			s.Dir = dir
			f.preview = f.preview.In(dir, f.guard.PlaceOf(dir).Project)
		}
		_, next = f.preview.Classify(text)
	}
	v := f.judge.Decide(s)
	quote := shellinit.Shell(f.dialect).Quote
	if v.Allowed {
		f.preview = next
		if f.OnAllowed != nil {
			f.OnAllowed(v.Line)
		}
		fmt.Fprint(os.Stderr, v.Message)
	} else {
		// The shell prints the refusal, to wherever its stderr now goes, and the
		// line numbers of later commands stay as they were.
		var words []string
		for line := range strings.Lines(v.Message) {
			words = append(words, quote(strings.TrimSuffix(line, "\n")))
		}
		text = fmt.Sprintf("printf '%%s\\n' %s >&2; /bin/sh -c 'exit %d'", strings.Join(words, " "), voice.Refused) +
			strings.Repeat("\n", max(1, strings.Count(text, "\n")))
	}
	_, err := f.pipe.WriteString(text)
	return err == nil
}

// dependsOnDisk reports whether what earlier commands do to files can change a verdict.
func dependsOnDisk(result classify.Result) bool {
	runsFile := slices.ContainsFunc(result.Commands, func(c classify.Command) bool {
		return c.Wrapper || strings.Contains(c.Argv[0], "/")
	})
	return len(result.Findings)+len(result.Changes) > 0 || result.UnknownChanges || runsFile || mayTouchFiles(result)
}

// mayTouchFiles catches commands whose targets the earlier ones have yet to make.
func mayTouchFiles(result classify.Result) bool {
	return slices.ContainsFunc(result.Commands, func(c classify.Command) bool {
		return wild.OneOf(filepath.Base(c.Argv[0]), "rm", "rmdir", "unlink", "mv", "cp", "ln", "find", "rsync", "shred")
	})
}

// catchUp waits until the shell has finished all that it was given. It reads
// its next byte only then, so a space is left for it to take.
func (f *Feeder) catchUp() {
	if f.dialect == classify.Fish {
		return
	}
	drain := func() {
		for delay := 50 * time.Microsecond; ; delay = min(2*delay, 20*time.Millisecond) {
			input := []unix.PollFd{{Fd: int32(f.Input.Fd()), Events: unix.POLLIN}}
			if n, err := unix.Poll(input, 0); n == 0 && err == nil {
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
