package interceptor

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// opensTerminal reports whether these are the arguments of a login or of a new
// terminal's shell.
func opensTerminal(argv []string) bool {
	isOtherArgument := func(w string) bool { return !wild.OneOf(w, "-l", "--login", "-i", "-il", "-li") }
	return !slices.ContainsFunc(argv[1:], isOtherArgument) && !caller.InSession() && term.IsTerminal(0)
}

// surviveCrashes keeps a crash that happens at each start from locking a person
// out. It has the runtime report a crash to a file, and if it finds one there,
// offers the bare shell. So it must come before anything that could crash.
func surviveCrashes(argv []string) {
	home := config.FindHome()
	file := home.Own("crash")
	kept := home.Own("last-crash.txt")
	if report, _ := os.ReadFile(file); len(report) > 0 {
		if errors.Join(os.WriteFile(kept, report, 0o600), os.Truncate(file, 0)) != nil {
			kept = file
		}
		cause, _, _ := strings.Cut(string(report), "\n")
		voice.Warn(fmt.Sprintf("a session crashed (%s); please report it with %s", display.Line(cause, 100), kept))
		if yes, _ := prompt.Confirm("Open a shell that is neither governed nor sandboxed, this once?"); yes {
			if sh, err := realshell.Find("", "", ""); err == nil {
				launch.Become(launch.Shell{
					Shell: sh,
					Words: argv[1:],
					Login: strings.HasPrefix(argv[0], "-"),
				}.Command())
			}
		}
	}
	// A home that cannot be written must not stop a login either.
	_ = os.MkdirAll(home.Own(""), 0o700)
	if f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_ = errors.Join(debug.SetCrashOutput(f, debug.CrashOptions{}), f.Close())
	}
}
