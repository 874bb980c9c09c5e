package interceptor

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
	"syscall"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/smallfile"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// realShell is the shell that runs the commands, and how it was called.
type realShell struct {
	// arg0 is the shell as it was named, and name is its kind, such as bash.
	path, arg0, name string
	words            []string
	call             shellargs.Call
	// login says that hermes-sh's own name began with a dash.
	// With atLogin it is interactive as well.
	login, atLogin bool
	// inImage says that the shell is the sandbox's own, of which only the name is known.
	inImage bool
}

var (
	// posixShells have a syntax that the classifier reads as bash's.
	posixShells = wild.Set{"sh", "bash", "rbash", "dash", "ash", "ksh", "mksh"}
	shellNames  = append(wild.Set{"zsh", "fish"}, posixShells...)
)

var self = sync.OnceValue(func() string {
	path, _ := os.Executable()
	return path
})

// isSelf reports whether a program is hermes-sh, this copy or another.
func isSelf(path string) bool {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	a, errA := os.Stat(real)
	b, errB := os.Stat(self())
	return filepath.Base(real) == "hermes-sh" || errA == nil && errB == nil && os.SameFile(a, b)
}

// locate finds a program other than hermes-sh.
func locate(name string) string {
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
		if _, err := exec.LookPath(path); err == nil && !isSelf(path) {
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

func kindOf(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), "-")
	return strings.TrimRight(name, "0123456789.")
}

// findShell chooses the real shell. One that the caller names must exist. One
// from a setting is passed over with a warning, since a login shell that will
// not start locks its owner out.
func findShell(calledAs, flag, configured string) (realShell, error) {
	fromEnv := os.Getenv("HERMES_REAL_SHELL")
	if flag == "" && shellNames.Has(calledAs) {
		if flag = calledAs; kindOf(fromEnv) == calledAs && locate(fromEnv) != "" {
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
		display.Warn(err.Error() + "; using another")
	}
	for _, name := range []string{accountShell(), "bash", "sh"} {
		if sh, err := usable(name); err == nil {
			return sh, nil
		}
	}
	return realShell{}, errors.New("there is no bash or sh on PATH; name a shell with --shell")
}

func usable(name string) (realShell, error) {
	sh := realShell{path: locate(name), arg0: name, name: kindOf(name)}
	if sh.path == "" {
		return sh, fmt.Errorf("the shell %s was not found, or is hermes-sh itself; name bash, zsh, fish or sh", name)
	}
	if wild.OneOf(sh.name, "csh", "tcsh", "nu", "pwsh", "elvish", "xonsh", "nologin", "false") {
		return sh, fmt.Errorf("%s is not a shell whose commands hermes-sh can read; name bash, zsh, fish or sh", name)
	}
	return sh, nil
}

func (sh realShell) dialect() classify.Dialect { return classify.DialectOf(sh.name) }

func (sh realShell) command() *exec.Cmd {
	if sh.inImage {
		return sh.imageCommand()
	}
	arg0 := sh.arg0
	if sh.login {
		arg0 = "-" + filepath.Base(arg0)
	}
	return &exec.Cmd{Path: sh.path, Args: append([]string{arg0}, sh.words...), Env: os.Environ()}
}

// exec returns only if the shell could not be started.
func (sh realShell) exec() int { return become(sh.command()) }

func become(cmd *exec.Cmd) int {
	err := syscall.Exec(cmd.Path, cmd.Args, cmd.Env)
	if errors.Is(err, syscall.EPERM) && gated() {
		return guard.RefusedStatus // The gate has said why.
	}
	return complain(guard.RefusedStatus, fmt.Errorf("%s: %w", cmd.Path, err))
}

// endAs ends this process as a child ended. The Go runtime turns several signals
// into a crash or ignores them, so a shell is left to die of it instead.
func endAs(status syscall.WaitStatus) int {
	if !status.Signaled() {
		return status.ExitStatus()
	}
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", status.Signal(), 128+status.Signal())}, nil)
	return 128 + int(status.Signal())
}

// nestedLinks names the folder of links through which a session starts a nested shell.
const nestedLinks = "/hermes-sh-nested"

func dropNestedLinks() {
	if path := os.Getenv("PATH"); strings.Contains(path, nestedLinks) {
		dirs := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return strings.HasSuffix(dir, nestedLinks) })
		_ = os.Setenv("PATH", strings.Join(dirs, ":"))
	}
}

// linkShells makes a folder of links to hermes-sh, named as the shells that exist.
func linkShells(dir string, names ...string) error {
	err := os.MkdirAll(dir, 0o700)
	for _, name := range names {
		if locate(name) != "" {
			if linkErr := os.Symlink(self(), dir+"/"+name); !errors.Is(linkErr, os.ErrExist) {
				err = errors.Join(err, linkErr)
			}
		}
	}
	return err
}
