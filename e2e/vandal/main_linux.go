// Command vandal changes a tree at random, through each system call that can. The tests
// of the journal run it on a temporary folder.
//
//	vandal plant|wreck|daemon SEED STEPS DIR...
//
// Each folder gets a thread of its own. No call leaves the folder, whatever the links in it say.
package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// marker must lie in the folder above each that is named, so that no other is ever touched.
const marker = "vandal-welcome"

func main() {
	job, dirs := os.Args[1], os.Args[4:]
	seed, _ := strconv.ParseUint(os.Args[2], 10, 64)
	steps, _ := strconv.Atoi(os.Args[3])
	if job == "daemon" {
		detach()
		return
	}
	if job == "dial" {
		// The address is one that is set aside for examples.
		socket, _ := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		fmt.Println(syscall.Connect(socket, &syscall.SockaddrInet4{Addr: [4]byte{192, 0, 2, 1}, Port: 80}))
		return
	}
	var threads sync.WaitGroup
	for i, dir := range dirs {
		if _, err := os.Stat(filepath.Join(filepath.Dir(dir), marker)); err != nil {
			fmt.Println(err)
			os.Exit(2)
		}
		threads.Go(func() {
			runtime.LockOSThread()
			v := vandal{Rand: rand.New(rand.NewPCG(seed, uint64(i))), root: dir}
			calls := v.calls()
			if job == "plant" {
				calls = v.planting()
			}
			for range steps {
				_ = calls[v.IntN(len(calls))]() // Many fail, and that is part of the test.
			}
		})
	}
	threads.Wait()
}

// detach starts a vandal that outlives this one, with the same stdout.
func detach() {
	cmd := exec.Command(os.Args[0], append([]string{"wreck"}, os.Args[2:]...)...)
	cmd.Stdout = os.Stdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		fmt.Println(err)
		os.Exit(2)
	}
}

type vandal struct {
	*rand.Rand
	root string
}

var names = []string{"a", "b", "c", "d", "e", "with space", "new\nline", "\xff%41", "index"}

// path returns one that mostly exists, or with fresh, one that may not.
func (v vandal) path(fresh bool) string {
	var all, folders []string
	_ = filepath.WalkDir(v.root, func(path string, e fs.DirEntry, _ error) error {
		all = append(all, path)
		if e == nil || e.IsDir() {
			folders = append(folders, path)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			folders = append(folders, path)
		}
		return nil
	})
	if fresh || len(all) == 1 || v.IntN(8) == 0 {
		return folders[v.IntN(len(folders))] + "/" + names[v.IntN(len(names))]
	}
	return all[1+v.IntN(len(all)-1)]
}

// at names a path as a whole, or by a descriptor of its folder.
func (v vandal) at(path string, call func(dir int, name string) error) error {
	if v.IntN(2) == 0 {
		return call(unix.AT_FDCWD, path)
	}
	dir, err := unix.Open(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return call(dir, filepath.Base(path))
}

func (v vandal) both(fresh bool, call func(fromDir int, from string, toDir int, to string) error) error {
	return v.at(v.path(false), func(fromDir int, from string) error {
		return v.at(v.path(fresh), func(toDir int, to string) error { return call(fromDir, from, toDir, to) })
	})
}

// scribble writes to what was opened. Equal sizes are common, since they hide a change best.
func (v vandal) scribble(fd int, err error) error {
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	text := strings.Repeat(fmt.Sprintf("%08x", v.Uint32()), []int{0, 1, 1, 1, 700}[v.IntN(5)])
	switch v.IntN(8) {
	case 0:
		return unix.Ftruncate(fd, int64(v.IntN(3))<<18)
	case 1:
		data, err := unix.Mmap(fd, 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)
		var st unix.Stat_t
		if err != nil || unix.Fstat(fd, &st) != nil || st.Size == 0 {
			return err
		}
		data[0]++
		return unix.Munmap(data)
	}
	_, err = unix.Write(fd, []byte(text))
	return err
}

func (v vandal) open(fresh bool, flags int) func() error {
	return func() error {
		return v.at(v.path(fresh), func(dir int, name string) error {
			return v.scribble(unix.Openat(dir, name, flags|unix.O_NONBLOCK, 0o644))
		})
	}
}

// opened runs a call on a descriptor that is open only for reading.
func (v vandal) opened(call func(fd int) error) func() error {
	return func() error {
		fd, err := unix.Open(v.path(false), unix.O_RDONLY|unix.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		return call(fd)
	}
}

func (v vandal) mode() uint32 { return []uint32{0o755, 0o700, 0o750, 0o777, 0o711}[v.IntN(5)] }

func (v vandal) times() []unix.Timespec {
	at := unix.NsecToTimespec(int64(time.Second) * (1_000_000_000 + v.Int64N(2)))
	return []unix.Timespec{at, at}
}

func (v vandal) planting() []func() error {
	create := v.open(true, unix.O_RDWR|unix.O_CREAT)
	mkdir := func() error {
		return v.at(v.path(true), func(dir int, name string) error { return unix.Mkdirat(dir, name, 0o755) })
	}
	return []func() error{
		create, create, create, create, mkdir, mkdir,
		func() error {
			// An absolute target stays inside the root wherever the link is moved.
			target := v.path(false)
			return v.at(v.path(true), func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
		},
		func() error {
			return v.both(true, func(a int, from string, b int, to string) error {
				return unix.Linkat(a, from, b, to, unix.AT_SYMLINK_FOLLOW)
			})
		},
		func() error {
			return v.at(v.path(false), func(dir int, name string) error {
				return unix.Fchmodat(dir, name, v.mode(), 0)
			})
		},
		func() error { return unix.Setxattr(v.path(false), "user.note", fmt.Append(nil, v.IntN(9)), 0) },
		func() error {
			return v.at(v.path(false), func(dir int, name string) error {
				return unix.UtimesNanoAt(dir, name, v.times(), 0)
			})
		},
	}
}

func (v vandal) calls() []func() error {
	rename := func(fresh bool, flags uint) func() error {
		return func() error {
			return v.both(fresh, func(a int, from string, b int, to string) error {
				return unix.Renameat2(a, from, b, to, flags)
			})
		}
	}
	unlink := func(flags int) func() error {
		return func() error {
			return v.at(v.path(false), func(dir int, name string) error { return unix.Unlinkat(dir, name, flags) })
		}
	}
	calls := append(v.planting(),
		v.open(false, unix.O_WRONLY|unix.O_TRUNC), v.open(false, unix.O_RDWR),
		v.open(false, unix.O_WRONLY|unix.O_APPEND),
		v.open(false, unix.O_RDONLY|unix.O_TRUNC), v.open(true, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL),
		unlink(0), unlink(0), unlink(unix.AT_REMOVEDIR),
		rename(true, 0), rename(true, 0), rename(false, 0),
		rename(false, unix.RENAME_EXCHANGE), rename(true, unix.RENAME_NOREPLACE),
		func() error { return os.RemoveAll(v.path(false)) },
		func() error { return unix.Truncate(v.path(false), int64(v.IntN(9))) },
		func() error { return unix.Lchown(v.path(false), v.IntN(2), v.IntN(2)) },
		func() error { return unix.Removexattr(v.path(false), "user.note") },
		func() error {
			return v.at(v.path(false), func(dir int, name string) error {
				return v.scribble(unix.Openat2(dir, name, &unix.OpenHow{Flags: unix.O_RDWR | unix.O_NONBLOCK}))
			})
		},
		v.opened(func(fd int) error { return unix.Fchmod(fd, v.mode()) }),
		v.opened(func(fd int) error { return unix.Fchown(fd, v.IntN(2), v.IntN(2)) }),
		v.opened(func(fd int) error { return unix.Fsetxattr(fd, "user.other", []byte("x"), 0) }),
		v.opened(func(fd int) error {
			return v.scribble(unix.Open(fmt.Sprint("/proc/self/fd/", fd),
				unix.O_WRONLY|unix.O_TRUNC|unix.O_NONBLOCK, 0))
		}),
		func() error {
			fd, err := unix.Open(v.root, unix.O_TMPFILE|unix.O_WRONLY, 0o600)
			if err == nil {
				err = unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", fd),
					unix.AT_FDCWD, v.path(true), unix.AT_SYMLINK_FOLLOW)
			}
			return v.scribble(fd, err)
		},
	)
	return append(calls, v.oldCalls()...)
}
