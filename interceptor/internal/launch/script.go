package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
)

// Script returns the text of the script that the shell will run. One that comes
// through a pipe can be read only once, so the shell gets a copy in its place.
func (sh *Shell) Script() (string, error) {
	path := sh.Call.Name
	if _, err := os.Stat(path); err != nil && !strings.Contains(path, "/") {
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			if info, err := os.Stat(filepath.Join(dir, path)); err == nil && info.Mode().IsRegular() {
				path = filepath.Join(dir, path)
				break
			}
		}
	}
	f, err := os.Open(path)
	if err != nil {
		return "", os.ErrNotExist // The shell cannot read it either, and says so itself.
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.IsDir() {
		return "", os.ErrNotExist
	}
	data, err := io.ReadAll(io.LimitReader(f, classify.MaxSize+1))
	if err != nil || info.Mode().IsRegular() {
		return string(data), err
	}
	if len(data) > classify.MaxSize {
		return "", fmt.Errorf("%s is a pipe with more than %d MiB of code; save it to a file",
			path, classify.MaxSize>>20)
	}
	fd, err := UnnamedCopy(data)
	number, ok := strings.CutPrefix(strings.Replace(path, "/dev/stdin", "/dev/fd/0", 1), "/dev/fd/")
	if ok && err == nil {
		if n, numberErr := strconv.Atoi(number); numberErr == nil {
			return string(data), errors.Join(unix.Dup2(fd, n), unix.Close(fd))
		}
	}
	sh.Words[len(sh.Words)-len(sh.Call.Args)-1] = fmt.Sprint("/dev/fd/", fd)
	return string(data), err
}

// UnnamedCopy returns a descriptor, which survives exec, of a file with this content.
func UnnamedCopy(data []byte) (int, error) {
	f, err := os.CreateTemp("", "hermes-sh-")
	if err != nil {
		return -1, err
	}
	defer f.Close()
	_, err = f.WriteAt(data, 0)
	if err = errors.Join(err, os.Remove(f.Name())); err != nil {
		return -1, err
	}
	return unix.FcntlInt(f.Fd(), unix.F_DUPFD, 100)
}

// maxArgument is the kernel's limit on one argument.
const maxArgument = 128<<10 - 1

// BringScript names the script as the sandbox does, or passes its text if the
// sandbox cannot see the file.
func (sh *Shell) BringScript(text string, b *Box) error {
	name, _ := filepath.Abs(sh.Call.Name)
	inside, visible := b.Reach.Inside(project.Real(name))
	_, statErr := os.Stat(name)
	switch {
	case visible && statErr == nil:
		if b.Reach.Image && filepath.Join(b.Dir, sh.Call.Name) != inside {
			sh.Words[len(sh.Words)-len(sh.Call.Args)-1] = inside
		}
	case len(text) > maxArgument || strings.Contains(text, "\x00"):
		return fmt.Errorf("the sandbox cannot see %s, and it is too large to pass as text (128 KiB); put it in a "+
			"folder that is mounted",
			sh.Call.Name)
	default:
		sh.Words = slices.Concat(shellargs.Parse(sh.Kind, sh.Words).Flags,
			[]string{"-c", text, sh.Call.Name}, sh.Call.Args)
	}
	return nil
}
