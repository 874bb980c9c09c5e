package gate

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/mode"
	"github.com/hermes-sh/hermes-sh/internal/realshell"
	"github.com/hermes-sh/hermes-sh/internal/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
	"github.com/hermes-sh/hermes-sh/internal/voice"
)

// A keeper is a detached process that takes over the gate when the program has ended and
// something is still behind it. With no listener, that could never execute anything again.

// keeping is what a keeper needs to go on as the session did.
type keeping struct {
	Flags        cmdline.Flags
	Mode         mode.Mode
	Yolo         bool
	Grants       []string
	Platform     toolset.Platform
	CommandsOnly bool
}

func (g *Gate) startKeeper() error {
	var state bytes.Buffer
	err := wire.NewEncoder(&state).Encode(keeping{
		Flags:        g.Guard.Flags,
		Mode:         g.Guard.Session.Mode,
		Yolo:         g.Guard.Yolo(),
		Grants:       g.Guard.Session.Grants(),
		Platform:     g.Guard.Platform,
		CommandsOnly: g.CommandsOnly,
	})
	if err != nil {
		return err
	}
	input, err := launch.UnnamedCopy(state.Bytes())
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{
		Path:        realshell.Self(),
		Args:        []string{keeperName},
		Dir:         "/",
		Stdin:       os.NewFile(uintptr(input), "state"),
		ExtraFiles:  []*os.File{os.NewFile(uintptr(g.listener), "gate")},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	return cmd.Start()
}

func keepGate() int {
	var state keeping
	if err := wire.NewDecoder(os.Stdin).Decode(&state); err != nil {
		return voice.Complain(voice.Usage, err)
	}
	const listener = 3
	unix.CloseOnExec(listener)
	g := guard.New(state.Flags, nil)
	g.Prune = launch.PruneInBackground
	g.Loader.Frozen = true
	g.Platform = state.Platform
	g.Begin(state.Mode, state.Yolo, state.Grants...)
	newGate(Options{Guard: g, CommandsOnly: state.CommandsOnly}, listener).serve(-1)
	return 0
}
