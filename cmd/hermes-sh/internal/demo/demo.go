// Package demo lets a newcomer watch hermes-sh govern a small night, in a folder that is thrown away afterwards.
// Each step starts the real program, as the person would.
package demo

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

var (
	//go:embed shop.sh
	makeShop string
	//go:embed night.sh
	night string
)

// orders is the file that the night destroys.
const orders = "data/orders.csv"

const whatNext = `
The folder and its store have been removed. To govern a real agent:

  CGO_ENABLED=0 go install ./cmd/...    # in the clone, unless hermes-sh is installed
  hermes-sh run -- claude               # in your project; or codex, gemini, any program
  hermes-sh review                      # in the morning
`

// stage is the throwaway home folder, with the project in it.
type stage struct {
	ctx           context.Context
	self          string
	home, project string
	out           io.Writer
}

// Play runs the demo, with self as the path of hermes-sh. It fails unless the damage was done and taken back.
func Play(ctx context.Context, self string, out io.Writer) error {
	home, err := os.MkdirTemp("", "hermes-sh-demo-")
	if err != nil {
		return err
	}
	home = project.Real(home)
	s := stage{ctx: ctx, self: self, home: home, project: home + "/shop", out: out}
	if err := errors.Join(s.play(), os.RemoveAll(home)); err != nil {
		return err
	}
	s.say(whatNext)
	return nil
}

func (s stage) play() error {
	before, err := s.setUp()
	if err != nil {
		return err
	}
	s.say("A script plays an agent in a throwaway project. Your files and settings are not touched.\n")

	s.say("\n1. The night. No one is there to answer a question, so that is a no.\n")
	if err := s.show("run", "--", "sh", "../agent.sh", s.self); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(s.project, orders)); err == nil {
		return errors.New("the demo's night did not run as written; an administrator's policy may forbid its commands")
	}

	s.say("\n2. The morning. The clean-up deleted the orders, which git ignores and so cannot bring back.\n")
	if err := s.show("review"); err != nil {
		return err
	}

	s.say("\n3. Take back the last prompt. The new price, from the first one, stays.\n")
	if err := s.show("undo", "--yes"); err != nil {
		return err
	}
	after, err := os.ReadFile(filepath.Join(s.project, orders))
	if err != nil || !bytes.Equal(before, after) {
		return errors.Join(errors.New(orders+" did not come back as it was"), err)
	}
	return s.print("cat "+orders+" shop.py", s.command("cat", orders, "shop.py"))
}

// setUp makes the project, and returns its orders.
func (s stage) setUp() ([]byte, error) {
	script := s.home + "/agent.sh"
	if err := errors.Join(os.Mkdir(s.project, 0o700), os.WriteFile(script, []byte(night), 0o600)); err != nil {
		return nil, err
	}
	if output, err := s.command("sh", "-c", makeShop).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the demo's project could not be made: %w: %s", err, output)
	}
	return os.ReadFile(filepath.Join(s.project, orders))
}

// command has none of the person's variables but PATH, and no terminal on which it could ask.
func (s stage) command(argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	cmd.Dir = s.project
	cmd.Env = []string{
		"HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Agent", "GIT_COMMITTER_NAME=Agent", "EMAIL=agent@example.com",
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// show runs hermes-sh, and prints its output beneath the command as a person would type it.
func (s stage) show(args ...string) error {
	typed := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == s.self })
	return s.print("hermes-sh "+strings.Join(typed, " "), s.command(append([]string{s.self}, args...)...))
}

func (s stage) print(typed string, cmd *exec.Cmd) error {
	s.say("\n$ " + typed + "\n")
	output, err := cmd.CombinedOutput()
	s.say(strings.ReplaceAll(string(output), s.home, "~"))
	if err != nil {
		return fmt.Errorf("`%s` failed: %w", typed, cmp.Or(context.Cause(s.ctx), err))
	}
	return nil
}

func (s stage) say(text string) { fmt.Fprint(s.out, display.Wrap(text, display.ColumnsOf(s.out))) }
