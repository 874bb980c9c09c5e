// Package realshell finds the shell that hermes-sh stands in for, which is never
// hermes-sh itself.
package realshell

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/smallfile"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
)

// Shell is a shell on this machine.
type Shell struct {
	// Name is the shell as it was named, and Kind which one it is, such as bash.
	Path, Name, Kind string

	chosen bool
}

// KindInImage returns the shell to use in a sandbox's image. The account's own is
// seldom there, so without a choice it is bash.
func (sh Shell) KindInImage() string {
	if sh.chosen {
		return sh.Kind
	}
	return "bash"
}

// IsPOSIX reports whether the classifier reads a kind of shell as it does bash.
func IsPOSIX(kind string) bool {
	return slices.Contains([]string{"sh", "bash", "rbash", "dash", "ash", "ksh", "mksh"}, kind)
}

// IsReadable reports whether the classifier reads a kind of shell at all.
func IsReadable(kind string) bool { return IsPOSIX(kind) || kind == "zsh" || kind == "fish" }

// Self returns the path of this program.
var Self = sync.OnceValue(func() string {
	path, _ := procstat.Executable()
	return path
})

// IsSelf reports whether a program is hermes-sh, this copy or another.
func IsSelf(path string) bool {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	a, errA := os.Stat(real)
	b, errB := os.Stat(Self())
	return filepath.Base(real) == "hermes-sh" || errA == nil && errB == nil && os.SameFile(a, b)
}

// Locate finds a program other than hermes-sh.
func Locate(name string) string {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/bin", "/usr/bin", "/usr/local/bin") {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, dir+"/"+name)
			}
		}
	}
	for _, path := range candidates {
		if _, err := exec.LookPath(path); err == nil && !IsSelf(path) {
			return path
		}
	}
	return ""
}

func accountShell() string {
	data, _ := smallfile.Read("/etc/passwd", 64)
	uid := strconv.Itoa(os.Getuid())
	for line := range strings.Lines(string(data)) {
		if f := strings.Split(strings.TrimSpace(line), ":"); len(f) == 7 && f[2] == uid {
			return f[6]
		}
	}
	// Accounts that are not in that file, as on macOS, have theirs in the environment.
	return os.Getenv("SHELL")
}

// KindOf returns which shell a program would be by its name: bash for /bin/bash-5.2.
func KindOf(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), "-")
	return strings.TrimRight(name, "0123456789.")
}

// Find chooses the real shell. One that the caller names must exist. One
// from a setting is passed over with a warning, since a login shell that will
// not start locks its owner out.
func Find(calledAs, flag, configured string) (Shell, error) {
	sh, err := choose(calledAs, flag, configured)
	sh.chosen = flag != "" || configured != "" || calledAs == "sh"
	return sh, err
}

func choose(calledAs, flag, configured string) (Shell, error) {
	fromEnv := os.Getenv("HERMES_REAL_SHELL")
	if flag == "" && IsReadable(calledAs) {
		flag = calledAs
		if KindOf(fromEnv) == calledAs && Locate(fromEnv) != "" {
			flag = fromEnv
		}
	}
	if flag != "" {
		return usable(flag)
	}
	for _, name := range []string{fromEnv, configured} {
		if name == "" {
			continue
		}
		sh, err := usable(name)
		if err == nil {
			return sh, nil
		}
		voice.Warn(err.Error() + "; using another")
	}
	for _, name := range []string{accountShell(), "bash", "sh"} {
		if sh, err := usable(name); err == nil {
			return sh, nil
		}
	}
	return Shell{}, errors.New("there is no bash or sh on PATH; name a shell with --shell")
}

func usable(name string) (Shell, error) {
	sh := Shell{Path: Locate(name), Name: name, Kind: KindOf(name)}
	if sh.Path == "" {
		return sh, fmt.Errorf("the shell %s was not found, or is hermes-sh itself; name bash, zsh, fish or sh", name)
	}
	if wild.OneOf(sh.Kind, "csh", "tcsh", "nu", "pwsh", "elvish", "xonsh", "nologin", "false") {
		return sh, fmt.Errorf("%s is not a shell whose commands hermes-sh can read; name bash, zsh, fish or sh", name)
	}
	return sh, nil
}
