// Package tool runs an engine's own programs, on this machine or inside the server's container.
package tool

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/containers"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/children"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Call is one run of a program.
type Call struct {
	// Names are those that the program may have. The first that exists is used.
	Names, Args []string
	// Env has its secrets, which must not be among its arguments.
	Env []string
	// Config, if not empty, is what it finds in the file [ConfigFile].
	Config string
	// Dir is where it runs, if that matters.
	Dir    string
	Stdin  io.Reader
	Stdout io.Writer
}

// ConfigFile is a pipe that only the program can read.
const ConfigFile = "/dev/fd/3"

// ErrMissing says that there is no such program.
var ErrMissing = errors.New("is not installed")

// launcher picks the program, and gives it its file. Its first argument has the names.
const launcher = `names=$1; shift
for name in $names; do
	command -v "$name" >/dev/null || continue
	exec "$name" "$@" 3<<END
$HERMES_TOOL_CONFIG
END
done
exit 127`

// ForeignSettings would send a client somewhere else than it is told.
var ForeignSettings = []string{
	"PGHOST*", "PGPORT", "PGUSER", "PGDATABASE", "PGSERVICE", "PGOPTIONS", "PGCLIENTENCODING",
	"MYSQL_HOST", "MYSQL_*_PORT",
}

// Run runs a program in a container, or with nil, on this machine. Its error has the program's own words.
func Run(ctx context.Context, inside *containers.Container, call Call) error {
	env := append(slices.Clone(call.Env), "HERMES_TOOL_CONFIG="+call.Config)
	argv := slices.Concat([]string{"sh", "-c", launcher, "sh", strings.Join(call.Names, " ")}, call.Args)
	if inside == nil {
		argv[0] = "/bin/sh"
	} else {
		engine := []string{inside.Engine, "exec", "--interactive=" + strconv.FormatBool(call.Stdin != nil)}
		for _, entry := range env {
			name, _, _ := strings.Cut(entry, "=")
			engine = append(engine, "--env", name)
		}
		argv = slices.Concat(engine, []string{inside.ID}, argv)
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = environ.With(environ.Without(os.Environ(), ForeignSettings...), env...)
	// It must neither ask on the terminal, nor get the keys that are pressed there.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Dir, cmd.WaitDelay = cmp.Or(call.Dir, "/"), time.Second
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = call.Stdin, call.Stdout, &stderr
	err := children.Run(cmd)
	switch exit, hasFailed := errors.AsType[*exec.ExitError](err); {
	case !hasFailed:
		return err
	case exit.ExitCode() == 127:
		return fmt.Errorf("%s %w", filepath.Base(call.Names[len(call.Names)-1]), ErrMissing)
	}
	program := call.Names[0]
	if inside != nil {
		program += " in the container " + inside.Name
	}
	return errors.New(cmp.Or(gistOf(stderr.String()), program+": "+err.Error()))
}

// gistOf returns the first line that speaks of an error, or else the last.
func gistOf(stderr string) string {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	gist := lines[len(lines)-1]
	if i := slices.IndexFunc(lines, func(line string) bool {
		return wild.OneOf(strings.ToLower(line), "*error*", "*failed:*", "fatal:*", " ! *")
	}); i >= 0 {
		gist = lines[i]
	}
	return display.Line(secrets.Mask(gist), 300)
}

// Filter runs a program whose output is both written to w and read by a function.
func Filter(run func(stdout io.Writer) error, w io.Writer, read func(io.Reader) error) error {
	out, feed := io.Pipe()
	ran := make(chan error, 1)
	go func() {
		err := run(feed)
		feed.CloseWithError(err)
		ran <- err
	}()
	err := read(io.TeeReader(out, w))
	out.CloseWithError(io.ErrClosedPipe)
	return cmp.Or(err, <-ran)
}

// Lines returns a scanner that takes lines of any usual length, with their bytes as they are.
func Lines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 256<<10), 1<<30)
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i], nil
		}
		if atEnd && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return lines
}
