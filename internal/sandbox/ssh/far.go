package ssh

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/terminal"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Helper is the far side, if the arguments ask for that.
func Helper(argv []string) (handled bool, err error) {
	if len(argv) != 2 || argv[1] != ServeFlag {
		return false, nil
	}
	// A lost connection must end the job before it ends this process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
	if _, err := io.WriteString(os.Stdout, greeting); err != nil {
		return true, err
	}
	in := wire.NewDecoder(os.Stdin)
	var first opening
	if err := in.Decode(&first); errors.Is(err, io.EOF) {
		return true, nil // It was only asked whether it can serve.
	} else if err != nil {
		return true, err
	}
	j := &farJob{sender: newSender(os.Stdout), input: make(chan []byte, window)}
	status, err := j.run(first, in)
	if err != nil {
		j.send(frame{Kind: failed, Data: []byte(err.Error())})
	} else {
		j.send(frame{Kind: exited, Number: status})
	}
	return true, nil
}

// farJob is the job, on its own machine.
type farJob struct {
	*sender
	cmd   *exec.Cmd
	desk  *desk
	input chan []byte
	// ends are this side's of its stdin, stdout and stderr. On a terminal the first two are one.
	ends sandbox.Stdio
}

func (j *farJob) run(first opening, in *wire.Decoder) (status int, err error) {
	if err := os.Chdir(first.Dir); err != nil {
		return 0, fmt.Errorf("%w; make that folder, or change terminal.cwd", err)
	}
	if j.desk, err = openDesk(first.Brief, j.sender); err != nil {
		return 0, err
	}
	defer j.desk.close()
	if err := j.start(first); err != nil {
		return 0, err
	}
	go j.obey(in)
	go j.feed(first.Terminal)
	ended := make(chan struct{})
	var draining sync.WaitGroup
	for stream := 1; stream <= 2 && j.ends[stream] != nil; stream++ {
		draining.Go(func() { j.drain(stream, ended) })
	}
	status, err = sandbox.ExitStatus(j.cmd)
	close(ended)
	for _, f := range j.ends {
		_ = f.SetReadDeadline(time.Now().Add(linger)) // It may be closed, or absent.
	}
	draining.Wait()
	return status, err
}

func (j *farJob) start(first opening) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var theirs sandbox.Stdio
	if first.Terminal {
		j.ends[0], theirs[0], err = terminal.NewPair()
		j.ends[1] = j.ends[0]
		theirs[1], theirs[2] = theirs[0], theirs[0]
		j.resize(first.Size)
	} else {
		var errs [3]error
		theirs[0], j.ends[0], errs[0] = os.Pipe()
		j.ends[1], theirs[1], errs[1] = os.Pipe()
		j.ends[2], theirs[2], errs[2] = os.Pipe()
		err = errors.Join(errs[:]...)
	}
	if err != nil {
		return err
	}
	env := environ.With(environ.Without(os.Environ(), "PWD"), append(first.Env, NearVar+"="+j.desk.socket)...)
	j.cmd = sandbox.Job{Terminal: first.Terminal}.With(theirs).Command(env, self)
	j.cmd.Args = first.Args
	err = j.cmd.Start()
	for _, f := range theirs {
		_ = f.Close() // A terminal is there three times.
	}
	return err
}

// resize does nothing without a terminal.
func (j *farJob) resize(size sandbox.Size) {
	if raw, err := j.ends[0].SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ,
				&unix.Winsize{Row: uint16(size.Rows), Col: uint16(size.Columns)})
		})
	}
}

// signal fails only when the job has ended.
func (j *farJob) signal(sig syscall.Signal) { _ = syscall.Kill(-j.cmd.Process.Pid, sig) }

// obey handles what the near side sends. When that has gone, so must the job.
func (j *farJob) obey(in *wire.Decoder) {
	for {
		var f frame
		if in.Decode(&f) != nil {
			// What a job that has ended left in the background stays, as it would on this machine.
			if j.cmd.Process.Signal(syscall.Signal(0)) == nil {
				j.signal(syscall.SIGKILL)
			}
			return
		}
		switch f.Kind {
		case input:
			j.input <- f.Data
		case signalled:
			j.signal(unix.SignalNum("SIG" + string(f.Data)))
		case resized:
			j.resize(f.Size)
		case answer:
			j.desk.deliver(f.Number, f.Data)
		}
	}
}

func (j *farJob) feed(isTerminal bool) {
	for chunk := range j.input {
		if len(chunk) == 0 && !isTerminal {
			_ = j.ends[0].Close()
		}
		if _, err := j.ends[0].Write(chunk); err != nil {
			return // The job reads no more, so no more is asked for.
		}
		j.send(frame{Kind: inputTaken})
	}
}

// linger is how long output is waited for once the job has ended. One that it left in the
// background may keep a stream open.
const linger = 50 * time.Millisecond

func (j *farJob) drain(stream int, ended <-chan struct{}) {
	for buf := make([]byte, 64<<10); ; {
		select {
		case <-ended:
			_ = j.ends[stream].SetReadDeadline(time.Now().Add(linger))
		default:
		}
		n, err := j.ends[stream].Read(buf)
		if n > 0 && !j.send(frame{Kind: output, Number: stream, Data: buf[:n]}) || err != nil {
			return
		}
	}
}
