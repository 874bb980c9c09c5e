package masking

import (
	"cmp"
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
)

const (
	// pause is how long, in milliseconds, a writer must be still for a few held bytes to be passed on.
	pause = 20
	// bufferSize is what a pipe holds.
	bufferSize = 64 << 10
	// lastReads bounds the emptying of a pipe that a job goes on filling. It is enough for the largest pipe.
	lastReads = 16
)

// pump masks what comes from a descriptor, until that ends or another becomes readable.
// It reports whether more may still come.
func pump(in, stop int, out io.Writer, find Find) (isOpen bool) {
	stream := secrets.Stream{Out: out}
	var buffer []byte
	watched := []unix.PollFd{{Fd: int32(in), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}
	var err error
	for readsLeft := lastReads; err == nil && readsLeft > 0; {
		timeout := -1
		if stream.CanRelease() {
			timeout = pause
		}
		if _, pollErr := unix.Poll(watched, timeout); errors.Is(pollErr, unix.EINTR) {
			continue
		}
		hasInput, isStopping := watched[0].Revents != 0, watched[1].Revents != 0
		switch {
		case isStopping && !hasInput:
			readsLeft = 0
		case !hasInput:
			err = stream.Release()
		case watched[0].Revents&unix.POLLIN == 0:
			err = io.EOF
		default:
			if buffer == nil {
				buffer = make([]byte, bufferSize)
			}
			err = passOn(in, buffer, &stream, find)
			if isStopping {
				readsLeft--
			}
		}
	}
	if stream.Finder != nil {
		err = cmp.Or(stream.Close(), err)
	}
	// Where the reader has gone, the command learns of that as it would have without us: by a broken pipe.
	if err != nil {
		_ = unix.Close(in)
	}
	return err == nil
}

func passOn(in int, buffer []byte, stream *secrets.Stream, find Find) error {
	n, err := unix.Read(in, buffer)
	switch {
	case errors.Is(err, unix.EINTR):
		return nil
	case n <= 0:
		return cmp.Or(err, io.EOF)
	}
	stream.Finder = find()
	_, err = stream.Write(buffer[:n])
	return err
}
