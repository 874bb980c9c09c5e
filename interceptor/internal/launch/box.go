package launch

import (
	"os"
	"os/exec"
	"slices"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/terminal"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// Box is the sandbox that commands go to. A nil one is the host.
type Box struct {
	// Backend is nil until Open has been called.
	sandbox.Backend
	// Spec is nil for a sandbox that a run lends.
	Spec  *sandbox.Spec
	Reach *sandbox.Reach
	// Dir is the working folder inside, and Bin a folder to put first on PATH there.
	Dir, Bin string
	// Timed is as in [sandbox.Job].
	Timed bool
	// OnTerminal, if not nil, is told when Run gives a job a terminal of its own.
	OnTerminal func(*terminal.Relay)
}

// Open readies the sandbox, unless it is ready.
func (b *Box) Open() (err error) {
	if b != nil && b.Backend == nil {
		b.Backend, err = b.Spec.Open(voice.Warn)
	}
	return err
}

// Close frees the sandbox, unless it is free.
func (b *Box) Close() {
	if b != nil && b.Backend != nil {
		b.Backend.Close()
		b.Backend = nil
	}
}

// HasImage reports whether its programs are an image's, not the host's.
func (b *Box) HasImage() bool { return b != nil && b.Reach.Image }

// IsMachine reports whether it is no sandbox, but someone's real machine.
func (b *Box) IsMachine() bool { return b != nil && b.Reach.Machine != "" }

// Find returns the path of a program in the image, or "".
func (b *Box) Find(program string) (string, error) {
	return sandbox.Output(
		b, `cd "$2"; PATH=$PATH:/bin; for d in $(IFS=:; echo $PATH); do case $1 in */*) p=$1 ;; *) p=$d/$1 ;; esac; `+
			`if [ -f "$p" ] && [ -x "$p" ]; then echo "$p"; break; fi; done`, program, b.Dir)
}

// job hands on the variables that hermes-sh has added, whatever the backend passes.
func (b *Box) job(cmd *exec.Cmd, terminal bool) sandbox.Job {
	own := os.Environ()
	set := slices.DeleteFunc(slices.Clone(cmd.Env), func(entry string) bool { return slices.Contains(own, entry) })
	env := cmd.Env
	if b.Spec == nil {
		// The run that lends the sandbox, and its links, are out of sight there.
		env = environ.With(environ.Without(env, "HERMES_SH_*"), "SHELL="+os.Getenv("HERMES_REAL_SHELL"))
	}
	return sandbox.Job{
		Path:     cmd.Path,
		Args:     cmd.Args,
		Dir:      b.Dir,
		Env:      env,
		Set:      set,
		Bin:      b.Bin,
		Terminal: terminal,
		Timed:    b.Timed,
	}
}

// Run starts a command in the sandbox and ends as it does. On a terminal it gets one of
// its own, since whatever has the real one could type into it.
func (b *Box) Run(cmd *exec.Cmd) (status int, err error) {
	if err := b.Open(); err != nil {
		return 0, err
	}
	c := NewChild(b)
	if term.IsTerminal(0) && term.IsTerminal(1) && prompt.HasTerminal() {
		c.Relay, err = terminal.Open()
	}
	if c.Relay != nil && b.OnTerminal != nil {
		b.OnTerminal(c.Relay)
	}
	if err == nil {
		err = c.Start(cmd)
	}
	if err != nil {
		c.Close()
		return 0, err
	}
	ended := c.Wait(Unchanged)
	c.Close()
	b.Close()
	return EndAs(ended), nil
}
