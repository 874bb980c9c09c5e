package seccomp

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The places in the kernel's struct seccomp_data. An argument's low half comes first.
const numberAt, archAt, argumentsAt = 0, 4, 16

func load(offset int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
}

// skip passes over so many instructions, as a test comes out.
func skip(test uint16, value uint32, ifTrue, ifFalse int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
}

func result(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// WriteFlags are those of an open that can change something.
const WriteFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

var (
	stop  = result(unix.SECCOMP_RET_USER_NOTIF)
	allow = result(unix.SECCOMP_RET_ALLOW)
)

// decision returns the instructions that decide one kind of call, or nil if that is always stopped.
func decision(kind *syscallKind) []unix.SockFilter {
	if kind.op == ring {
		// Its users fall back on ordinary calls.
		return []unix.SockFilter{result(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))}
	}
	for i, argument := range kind.args {
		low := argumentsAt + 8*i
		switch argument {
		case openFlags:
			return []unix.SockFilter{load(low), skip(unix.BPF_JSET, WriteFlags, 0, 1), stop, allow}
		case flagsRequest:
			return ifAmong(low, flagsRequests, stop, allow)
		case socketJob:
			return ifAmong(low, []int{connectJob}, stop, allow)
		case signal:
			return ifAmong(low, harmlessSignals, allow, stop)
		case threadSignal:
			return ifAmong(low, endingSignals, stop, allow)
		}
	}
	return nil
}

var (
	// harmlessSignals neither end nor stop a process. Zero only asks whether it exists.
	harmlessSignals = []unix.Signal{0, unix.SIGCHLD, unix.SIGCONT, unix.SIGURG, unix.SIGWINCH}
	// endingSignals are those that people end a process with. Runtimes send most others from
	// thread to thread, thousands a second.
	endingSignals = []unix.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGKILL, unix.SIGTERM, unix.SIGSTOP}
)

// connectJob is SYS_CONNECT.
const connectJob = 3

// flagsRequests are FS_IOC_SETFLAGS, for 64 and for 32 bits, and FS_IOC_FSSETXATTR.
var flagsRequests = []int{0x40086602, 0x40046602, 0x401c5820}

// ifAmong returns the instructions that choose a result by the number at an offset.
func ifAmong[Number ~int](offset int, numbers []Number, then, otherwise unix.SockFilter) []unix.SockFilter {
	steps := []unix.SockFilter{load(offset)}
	for i, number := range numbers {
		steps = append(steps, skip(unix.BPF_JEQ, uint32(number), len(numbers)-i, 0))
	}
	return append(steps, otherwise, then)
}

// program is kept short, since the kernel compiles it, and then tries it on every call, at each start.
func program() (filter []unix.SockFilter) {
	for _, a := range abis() {
		block := a.decisions()
		// A test can skip only 255 instructions, and a plain jump any number.
		pastBlock := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(len(block))}
		filter = append(filter,
			load(archAt), skip(unix.BPF_JEQ, a.arch, 0, 2),
			load(numberAt), skip(unix.BPF_JGE, uint32(a.base), 1, 0),
			pastBlock)
		filter = append(filter, block...)
	}
	return append(filter, allow)
}

// decisions returns the instructions that decide each of its calls, whose number has been loaded.
func (a abi) decisions() (block []unix.SockFilter) {
	var alwaysStopped []int
	for i := range stopped {
		number, exists := a.numberOf(&stopped[i])
		switch steps := decision(&stopped[i]); {
		case !exists:
		case steps == nil:
			alwaysStopped = append(alwaysStopped, int(number))
		default:
			block = append(block, skip(unix.BPF_JEQ, number, 0, len(steps)))
			block = append(block, steps...)
		}
	}
	return append(block, ifAmong(numberAt, alwaysStopped, stop, allow)...)
}

// Install puts the filter on the calling thread, which must be locked, and on
// all that it executes or starts. Unless the caller is privileged, that also
// makes setuid programs lose their effect.
func Install() (Listener, error) {
	if err := unsupported(); err != nil {
		return -1, err
	}
	return install(program())
}

func install(filter []unix.SockFilter) (Listener, error) {
	prog := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Without WAIT_KILLABLE_RECV, from Linux 5.19, a signal restarts a call that
	// is being asked about.
	flags := uintptr(
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	for unprivileged := false; ; {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			flags, uintptr(unsafe.Pointer(&prog)))
		switch {
		case errno == 0:
			return Listener(fd), nil
		case errno == unix.EINVAL && flags&unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV != 0:
			flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		case errno == unix.EACCES && !unprivileged && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil:
			unprivileged = true
		case errno == unix.EBUSY:
			return -1, errors.New("another program already listens to this one's system calls, " +
				"as on WSL2 with mirrored networking")
		default:
			return -1, fmt.Errorf("seccomp: %w", errno)
		}
	}
}

// kernelVersion returns 519 for Linux 5.19.
func kernelVersion() int {
	var name unix.Utsname
	var major, minor int
	if unix.Uname(&name) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	}
	return major*100 + minor
}

// DefersSignals reports whether a signal waits until a call that has been received is over.
func DefersSignals() bool { return kernelVersion() >= 519 }
