package seccomp

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// Op is what a system call does.
type Op uint8

// The operations.
const (
	Execute Op = iota
	// Open may write, as its flags say. Creat is an Open that makes and truncates.
	Open
	Creat
	Truncate
	Delete
	Rename
	// Create makes a folder, a symbolic link or a special file.
	Create
	// Link gives a file another name.
	Link
	// Alter changes a mode, an owner, a time or an extended attribute.
	Alter
	// SetFlags changes what chattr does.
	SetFlags
	// Send sends a signal.
	Send
	// Connect connects a socket.
	Connect
	// ring makes an io_uring, whose operations would go round the filter.
	ring
)

// role is what an argument of a call means.
type role uint8

const (
	other role = iota
	// at is the folder that the next path starts from.
	at
	// path has a symbolic link at its end followed, and link has not.
	path
	link
	// handle names a file on the file system that the descriptor before it is on.
	handle
	// flagsRequest is that of an ioctl, which is stopped only if it sets a file's flags.
	flagsRequest
	descriptor
	openFlags
	openHow
	atFlags
	renameFlags
	// process is a process id, or as for kill, a group's. Pidfd is a descriptor for one.
	process
	pidfd
	pidfdFlags
	// signal is for a process, and threadSignal for one thread of it.
	signal
	threadSignal
	// socketJob says which call a socketcall stands for. Its arguments are then in memory.
	socketJob
)

// numbers are those of a call on amd64, x32, i386, arm64 and arm.
type numbers [5]int

const none = -1

type syscallKind struct {
	name    string
	op      Op
	args    []role
	numbers numbers
}

// stopped are the calls that the filter stops.
var stopped = []syscallKind{
	{"execve", Execute, nil, numbers{59, 520, 11, 221, 11}},
	{"execveat", Execute, []role{at}, numbers{322, 545, 358, 281, 387}},
	{"openat", Open, []role{at, path, openFlags}, numbers{257, 257, 295, 56, 322}},
	{"open", Open, []role{path, openFlags}, numbers{2, 2, 5, none, 5}},
	{"creat", Creat, []role{path}, numbers{85, 85, 8, none, 8}},
	{"openat2", Open, []role{at, path, openHow}, numbers{437, 437, 437, 437, 437}},
	{"open_by_handle_at", Open, []role{at, handle, openFlags}, numbers{304, 304, 342, 265, 371}},
	{"truncate", Truncate, []role{path}, numbers{76, 76, 92, 45, 92}},
	{"truncate64", Truncate, []role{path}, numbers{none, none, 193, none, 193}},
	{"unlink", Delete, []role{link}, numbers{87, 87, 10, none, 10}},
	{"rmdir", Delete, []role{link}, numbers{84, 84, 40, none, 40}},
	{"unlinkat", Delete, []role{at, link}, numbers{263, 263, 301, 35, 328}},
	{"rename", Rename, []role{link, link}, numbers{82, 82, 38, none, 38}},
	{"renameat", Rename, []role{at, link, at, link}, numbers{264, 264, 302, 38, 329}},
	{"renameat2", Rename, []role{at, link, at, link, renameFlags}, numbers{316, 316, 353, 276, 382}},
	{"mkdir", Create, []role{link}, numbers{83, 83, 39, none, 39}},
	{"mknod", Create, []role{link}, numbers{133, 133, 14, none, 14}},
	{"mkdirat", Create, []role{at, link}, numbers{258, 258, 296, 34, 323}},
	{"mknodat", Create, []role{at, link}, numbers{259, 259, 297, 33, 324}},
	{"symlink", Create, []role{other, link}, numbers{88, 88, 83, none, 83}},
	{"symlinkat", Create, []role{other, at, link}, numbers{266, 266, 304, 36, 331}},
	{"link", Link, []role{link, link}, numbers{86, 86, 9, none, 9}},
	{"linkat", Link, []role{at, link, at, link, atFlags}, numbers{265, 265, 303, 37, 330}},
	{"chmod", Alter, []role{path}, numbers{90, 90, 15, none, 15}},
	{"chown", Alter, []role{path}, numbers{92, 92, 182, none, 182}},
	{"chown32", Alter, []role{path}, numbers{none, none, 212, none, 212}},
	{"utime", Alter, []role{path}, numbers{132, 132, 30, none, none}},
	{"utimes", Alter, []role{path}, numbers{235, 235, 271, none, 269}},
	{"setxattr", Alter, []role{path}, numbers{188, 188, 226, 5, 226}},
	{"removexattr", Alter, []role{path}, numbers{197, 197, 235, 14, 235}},
	{"lchown", Alter, []role{link}, numbers{94, 94, 16, none, 16}},
	{"lchown32", Alter, []role{link}, numbers{none, none, 198, none, 198}},
	{"lsetxattr", Alter, []role{link}, numbers{189, 189, 227, 6, 227}},
	{"lremovexattr", Alter, []role{link}, numbers{198, 198, 236, 15, 236}},
	{"fchmod", Alter, []role{descriptor}, numbers{91, 91, 94, 52, 94}},
	{"fchown", Alter, []role{descriptor}, numbers{93, 93, 95, 55, 95}},
	{"fchown32", Alter, []role{descriptor}, numbers{none, none, 207, none, 207}},
	{"fsetxattr", Alter, []role{descriptor}, numbers{190, 190, 228, 7, 228}},
	{"fremovexattr", Alter, []role{descriptor}, numbers{199, 199, 237, 16, 237}},
	{"fchmodat", Alter, []role{at, path}, numbers{268, 268, 306, 53, 333}},
	{"futimesat", Alter, []role{at, path}, numbers{261, 261, 299, none, 326}},
	{"fchmodat2", Alter, []role{at, path, other, atFlags}, numbers{452, 452, 452, 452, 452}},
	{"fchownat", Alter, []role{at, path, other, other, atFlags}, numbers{260, 260, 298, 54, 325}},
	{"utimensat", Alter, []role{at, path, other, atFlags}, numbers{280, 280, 320, 88, 348}},
	{"utimensat_time64", Alter, []role{at, path, other, atFlags}, numbers{none, none, 412, none, 412}},
	{"setxattrat", Alter, []role{at, path, atFlags}, numbers{463, 463, 463, 463, 463}},
	{"removexattrat", Alter, []role{at, path, atFlags}, numbers{466, 466, 466, 466, 466}},
	{"file_setattr", SetFlags, []role{at, path, other, other, atFlags}, numbers{469, 469, 469, 469, 469}},
	{"ioctl", SetFlags, []role{descriptor, flagsRequest}, numbers{16, 514, 54, 29, 54}},
	{"kill", Send, []role{process, signal}, numbers{62, 62, 37, 129, 37}},
	{"rt_sigqueueinfo", Send, []role{process, signal}, numbers{129, 524, 178, 138, 178}},
	{"pidfd_send_signal", Send, []role{pidfd, signal, other, pidfdFlags}, numbers{424, 424, 424, 424, 424}},
	{"tkill", Send, []role{process, threadSignal}, numbers{200, 200, 238, 130, 238}},
	{"tgkill", Send, []role{process, other, threadSignal}, numbers{234, 234, 270, 131, 268}},
	{"rt_tgsigqueueinfo", Send, []role{process, other, threadSignal}, numbers{297, 536, 335, 240, 363}},
	{"connect", Connect, nil, numbers{42, 42, 362, 203, 283}},
	{"socketcall", Connect, []role{socketJob}, numbers{none, none, 102, none, none}},
	{"io_uring_setup", ring, nil, numbers{425, 425, 425, 425, 425}},
}

// abi is a way of making system calls that this machine may accept.
type abi struct {
	arch uint32
	// column is its place in [numbers], to which base is added.
	column, base int
	pointerSize  int
}

// Of two with one arch, the one with the higher base comes first.
var (
	intelABIs = []abi{
		{unix.AUDIT_ARCH_X86_64, 1, 0x40000000, 4}, {unix.AUDIT_ARCH_X86_64, 0, 0, 8}, {unix.AUDIT_ARCH_I386, 2, 0, 4},
	}
	armABIs = []abi{{unix.AUDIT_ARCH_AARCH64, 3, 0, 8}, {unix.AUDIT_ARCH_ARM, 4, 0, 4}}
)

func abis() []abi {
	switch runtime.GOARCH {
	case "amd64":
		return intelABIs
	case "arm64":
		return armABIs
	}
	return nil
}

func (a abi) numberOf(kind *syscallKind) (number uint32, exists bool) {
	n := kind.numbers[a.column]
	return uint32(a.base + n), n != none
}

// kind returns which call this is, and the size of its pointers.
func (c *Call) kind() (*syscallKind, int) {
	for _, a := range abis() {
		if a.arch != c.arch || uint32(a.base) > c.number {
			continue
		}
		for i := range stopped {
			if number, exists := a.numberOf(&stopped[i]); exists && number == c.number {
				return &stopped[i], a.pointerSize
			}
		}
	}
	panic("the filter stopped a call that is not in its table")
}

// Op returns what the call does.
func (c *Call) Op() Op {
	kind, _ := c.kind()
	return kind.op
}
