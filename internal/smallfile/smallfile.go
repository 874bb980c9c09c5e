// Package smallfile reads the files that every start of hermes-sh needs.
package smallfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// Read returns a regular file of at most limit MiB. Its errors leave out the path.
// Unlike os.ReadFile it does not start the runtime's poller, which would add a
// fiftieth to the time that a command takes to start.
func Read(path string, limit int64) ([]byte, error) {
	var st syscall.Stat_t
	switch err := syscall.Stat(path, &st); {
	case err != nil:
		return nil, err
	case st.Mode&syscall.S_IFMT != syscall.S_IFREG:
		return nil, errors.New("it is not a regular file")
	case st.Size > limit<<20:
		return nil, fmt.Errorf("it is larger than %d MiB", limit)
	}
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), path)
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit<<20))
}
