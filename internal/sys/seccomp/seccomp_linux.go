// Package seccomp stops each execve of a process tree until a supervisor has
// looked at it. It needs Linux 5.5.
package seccomp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// abi is a way of making system calls that this machine may accept.
type abi struct {
	arch, execve, execveat uint32
	pointer                int
}

func abis() []abi {
	switch runtime.GOARCH {
	case "amd64":
		const x32 = 0x40000000
		return []abi{{unix.AUDIT_ARCH_X86_64, 59, 322, 8}, {unix.AUDIT_ARCH_X86_64, x32 + 520, x32 + 545, 4}, {unix.AUDIT_ARCH_I386, 11, 358, 4}}
	case "arm64":
		return []abi{{unix.AUDIT_ARCH_AARCH64, 221, 281, 8}, {unix.AUDIT_ARCH_ARM, 11, 387, 4}}
	}
	return nil
}

func program() (filter []unix.SockFilter) {
	const load, jumpIfEqual, result = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	for _, a := range abis() {
		filter = append(filter,
			unix.SockFilter{Code: load, K: 4}, unix.SockFilter{Code: jumpIfEqual, K: a.arch, Jf: 4},
			unix.SockFilter{Code: load, K: 0}, unix.SockFilter{Code: jumpIfEqual, K: a.execve, Jt: 1},
			unix.SockFilter{Code: jumpIfEqual, K: a.execveat, Jf: 1}, unix.SockFilter{Code: result, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	return append(filter, unix.SockFilter{Code: result, K: unix.SECCOMP_RET_ALLOW})
}

// Install puts the filter on the calling thread, which must be locked, and on
// all that it executes or starts. Unless the caller is privileged, that also
// makes setuid programs lose their effect.
func Install() (Listener, error) {
	var name unix.Utsname
	var major, minor int
	if unix.Uname(&name) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	}
	if abis() == nil || major*100+minor < 505 {
		return -1, errors.New("it needs Linux 5.5 on amd64 or arm64")
	}
	filter := program()
	prog := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Without WAIT_KILLABLE_RECV, from Linux 5.19, a signal restarts a call that
	// is being asked about.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	for unprivileged := false; ; {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
		switch {
		case errno == 0:
			return Listener(fd), nil
		case errno == unix.EINVAL && flags&unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV != 0:
			flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		case errno == unix.EACCES && !unprivileged && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil:
			unprivileged = true
		default:
			return -1, fmt.Errorf("seccomp: %w", errno)
		}
	}
}

// Listener is the supervisor's end of a filter. Once it is closed, every exec
// in the tree fails.
type Listener int

// Call is an exec that waits for an answer.
type Call struct {
	id uint64
	// Thread is the id of the thread that made it.
	Thread int32
	_      uint32
	number uint32
	arch   uint32
	_      uint64
	args   [6]uint64
}

func (l Listener) ioctl(request uintptr, arg unsafe.Pointer) error {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(arg)); errno == 0 {
			return nil
		} else if errno != unix.EINTR {
			return errno
		}
	}
}

// Hasten has the kernel switch straight between caller and supervisor, where it can.
func (l Listener) Hasten() {
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
}

// Next waits for a call. It reports false once no process is left under the
// filter, or the descriptor stop becomes readable.
func (l Listener) Next(stop int) (*Call, bool) {
	for {
		fds := []unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}
		if _, err := unix.Poll(fds, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if fds[1].Revents != 0 || fds[0].Revents&unix.POLLIN == 0 {
			return nil, false
		}
		// This fails if the caller was killed meanwhile.
		if c := new(Call); l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(c)) == nil {
			return c, true
		}
	}
}

// InUse reports whether any process is still under the filter.
func (l Listener) InUse() bool {
	fds := []unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}}
	_, _ = unix.Poll(fds, 0)
	return fds[0].Revents&unix.POLLHUP == 0
}

// Waiting reports whether the caller is still there.
func (l Listener) Waiting(c *Call) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)) == nil
}

// Answer makes the call fail with errno, or go ahead when that is zero.
func (l Listener) Answer(c *Call, errno unix.Errno) {
	response := struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}{id: c.id, errno: -int32(errno)}
	if errno == 0 {
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	_ = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // The caller may be gone.
}

// Exec reads a call's arguments from the caller's memory.
type Exec struct {
	Path string
	Argv []string

	memory
	envp uint64
}

// Read returns what a call would execute.
func (c *Call) Read() (*Exec, error) {
	e, args, at := &Exec{memory: memory{thread: int(c.Thread)}}, c.args[:], int32(unix.AT_FDCWD)
	for _, a := range abis() {
		if a.arch == c.arch && (a.execve == c.number || a.execveat == c.number) {
			if e.pointer = a.pointer; a.execveat == c.number {
				at, args = int32(args[0]), args[1:]
			}
		}
	}
	e.Path, e.envp = e.text(args[0]), args[2]
	e.Argv = e.list(args[1])
	if at != unix.AT_FDCWD && e.err == nil && !filepath.IsAbs(e.Path) {
		var dir string
		dir, e.err = os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", c.Thread, at))
		e.Path = filepath.Join(dir, e.Path)
	}
	return e, e.err
}

// Environ returns the environment that the program would get.
func (e *Exec) Environ() []string { return e.list(e.envp) }

// memory reads another process, a page at a time.
type memory struct {
	thread, pointer int
	pages           map[uint64][]byte
	err             error
}

const (
	pageSize = 4096
	// maxPages is more than the kernel lets the arguments of one exec take.
	maxPages = 4096
)

// from returns the rest of the page that holds an address.
func (m *memory) from(address uint64) []byte {
	start := address &^ (pageSize - 1)
	page, ok := m.pages[start]
	if !ok && m.err == nil {
		page = make([]byte, pageSize)
		local := []unix.Iovec{{Base: &page[0], Len: pageSize}}
		if _, m.err = unix.ProcessVMReadv(m.thread, local, []unix.RemoteIovec{{Base: uintptr(start), Len: pageSize}}, 0); len(m.pages) > maxPages {
			m.err = unix.E2BIG
		}
		if m.pages == nil {
			m.pages = map[uint64][]byte{}
		}
		m.pages[start] = page
	}
	if m.err != nil {
		return make([]byte, 8)
	}
	return page[address-start:]
}

func (m *memory) text(address uint64) string {
	var text []byte
	for {
		part, _, ended := bytes.Cut(m.from(address+uint64(len(text))), []byte{0})
		if text = append(text, part...); ended {
			return string(text)
		}
	}
}

func (m *memory) list(address uint64) (list []string) {
	for size := 0; address != 0 && m.err == nil; address += uint64(m.pointer) {
		var word [8]byte
		for n := 0; n < m.pointer; {
			n += copy(word[n:m.pointer], m.from(address+uint64(n)))
		}
		entry := binary.LittleEndian.Uint64(word[:])
		if entry == 0 {
			break
		}
		list = append(list, m.text(entry))
		if size += len(list[len(list)-1]) + 8; size > maxPages*pageSize {
			m.err = unix.E2BIG
		}
	}
	return list
}
