package interceptor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
)

// script returns the text of the script that the shell will run. One that comes
// through a pipe can be read only once, so the shell gets a copy in its place.
func (sh *realShell) script() (string, error) {
	path := sh.call.Name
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
		return "", fmt.Errorf("%s is a pipe with more than %d MiB of code; save it to a file", path, classify.MaxSize>>20)
	}
	fd, err := unnamedCopy(data)
	if number, ok := strings.CutPrefix(strings.Replace(path, "/dev/stdin", "/dev/fd/0", 1), "/dev/fd/"); ok && err == nil {
		if n, notNumber := strconv.Atoi(number); notNumber == nil {
			return string(data), errors.Join(unix.Dup2(fd, n), unix.Close(fd))
		}
	}
	sh.words[len(sh.words)-len(sh.call.Args)-1] = fmt.Sprint("/dev/fd/", fd)
	return string(data), err
}

// unnamedCopy returns a descriptor, which survives exec, of a file with this content.
func unnamedCopy(data []byte) (int, error) {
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
