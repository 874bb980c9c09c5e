package monitor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
)

// Elevate starts a program outside the filter, in the place of a stand-in.
func (k *Monitor) Elevate(e Elevation) error {
	standIn, err := unix.PidfdOpen(e.StandIn, 0)
	if err != nil {
		return err
	}
	defer unix.Close(standIn)
	fd, err := unix.PidfdGetfd(standIn, e.Control, 0)
	if err != nil {
		// It would wait for ever.
		return errors.Join(err, unix.PidfdSendSignal(standIn, syscall.SIGKILL, nil, 0))
	}
	control := os.NewFile(uintptr(fd), "stand-in")
	// Now the stand-in can close its copy of this end, and so will notice if the monitor dies.
	if _, err := control.Write([]byte{0}); err != nil {
		return errors.Join(err, control.Close())
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	pid, err := startAs(standIn, e)
	if err != nil {
		_, _ = fmt.Fprint(control, "....", err) // Anything longer than a status is a failure's cause.
		return errors.Join(err, control.Close())
	}
	k.elevated[pid] = control
	go k.passSignals(control, pid)
	return nil
}

func startAs(standIn int, e Elevation) (pid int, err error) {
	const closed = ^uintptr(0)
	files := slices.Repeat([]uintptr{closed}, slices.Max(append(e.Descriptors, 2))+1)
	for _, number := range e.Descriptors {
		fd, err := unix.PidfdGetfd(standIn, number, 0)
		if err != nil {
			return 0, err
		}
		defer unix.Close(fd)
		files[number] = uintptr(fd)
	}
	stat, _ := procstat.Read(e.StandIn)
	ownSession, _ := unix.Getsid(0)
	// Only a process of the same session can join a group, and share its terminal.
	joins := stat.Session == ownSession
	attributes := &syscall.ProcAttr{
		Dir:   fmt.Sprintf("/proc/%d/cwd", e.StandIn),
		Env:   procstat.List(e.StandIn, "environ"),
		Files: files,
		Sys:   &syscall.SysProcAttr{Setpgid: joins, Pgid: stat.Group, Setsid: !joins},
	}
	if mask, err := strconv.ParseInt(procstat.Field(e.StandIn, "Umask"), 8, 0); err == nil {
		defer unix.Umask(unix.Umask(int(mask)))
	}
	return syscall.ForkExec(e.Path, e.Argv, attributes)
}

// passSignals sends on what the stand-in gets. If that is killed, so is the program.
func (k *Monitor) passSignals(control *os.File, pid int) {
	for isOpen := true; isOpen; {
		sig := []byte{byte(syscall.SIGKILL)}
		_, err := control.Read(sig)
		isOpen = err == nil
		k.mu.Lock()
		if k.elevated[pid] == control {
			_ = unix.Kill(pid, syscall.Signal(sig[0])) // It may have become another user's, as it would for its caller.
		}
		k.mu.Unlock()
	}
}

// endElevated tells a stand-in of its program's end. The mutex is held.
func (k *Monitor) endElevated(pid int, status syscall.WaitStatus) {
	if control := k.elevated[pid]; control != nil {
		delete(k.elevated, pid)
		_, _ = control.Write(binary.LittleEndian.AppendUint32(nil, uint32(status))) // It may have been killed.
		_ = unix.Shutdown(int(control.Fd()), unix.SHUT_RDWR)
		control.Close()
	}
}

// StandIn waits in the place of a program that runs outside the filter, and ends as that
// does. Ask passes its descriptors to the gate, and reports whether the gate expected it.
func StandIn(name string, ask func(control int, descriptors []int) bool) int {
	descriptors := launch.Inherited()
	signals := launch.HoldSignals()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return voice.Complain(voice.Refused, err)
	}
	if !ask(pair[1], descriptors) {
		return voice.Complain(voice.Refused,
			fmt.Errorf("hermes-sh was started as %s, which only its gate may do", name))
	}
	control := os.NewFile(uintptr(pair[0]), "monitor")
	go func() {
		for sig := range signals {
			if !launch.IsFromKeyboard(sig) {
				_, _ = control.Write([]byte{byte(sig.(syscall.Signal))}) // It may have ended.
			}
		}
	}()
	reply := make([]byte, 1024)
	_, _ = control.Read(reply[:1]) // If this fails, so does the next.
	_ = unix.Close(pair[1])
	n, err := io.ReadAtLeast(control, reply, 4)
	if err != nil || n > 4 {
		return voice.Complain(voice.Refused,
			fmt.Errorf("%s could not be started outside the gate: %s", name, reply[4:max(n, 4)]))
	}
	return launch.EndAs(syscall.WaitStatus(binary.LittleEndian.Uint32(reply)))
}
