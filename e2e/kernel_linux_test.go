package e2e

import (
	"os"
	"runtime"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// holdsListener runs its arguments under a filter with a listener, which is what WSL2's mirrored networking does.
const holdsListener = `import ctypes, os, struct, subprocess, sys
libc = ctypes.CDLL(None)
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
libc.prctl(38, 1, 0, 0, 0)
assert libc.syscall(int(sys.argv[1]), 1, 8, struct.pack("HP", 1, ctypes.addressof(allow))) >= 0
sys.exit(subprocess.call(sys.argv[2:]))`

func TestAGateThatCannotStartDoesNotCountAsOne(t *testing.T) {
	w := journalWorld(t)
	w.bare("git init -q")
	w.env = append(w.env, "CLAUDECODE=1")
	seccomp := map[string]string{"amd64": "317", "arm64": "277"}[runtime.GOARCH]
	w.feed("", "/usr/bin/python3", "-c", holdsListener, seccomp, "hermes-sh", "-c", w.python("shutil.rmtree('victim')")).is(0)
	w.victimIs(false)
	w.hermes("review").is(0, "ran with no gate")
	w.hermes("rollback", "--yes").is(0)
	w.victimIs(true)
	w.feed("", "/usr/bin/python3", "-c", holdsListener, seccomp, "hermes-sh", "run", "--", "true").is(0, "WSL2")
}

func TestChangesThroughADescriptorOrAHandleAreSeen(t *testing.T) {
	w := journalWorld(t)
	w.need("chattr")
	if os.Geteuid() != 0 {
		testenv.Missing(t, "root, for file handles")
	}
	w.write("times", "a")
	w.write("flags", "a")
	w.write("../script.py", `import ctypes, os
os.utime(os.open("times", os.O_RDONLY), (1, 1))
libc = ctypes.CDLL(None)
handle = ctypes.create_string_buffer(b"\x80", 136)
assert libc.name_to_handle_at(-100, b"victim/file", handle, ctypes.byref(ctypes.c_int()), 0) == 0
os.write(libc.open_by_handle_at(os.open(".", os.O_RDONLY), handle, os.O_WRONLY | os.O_TRUNC), b"spoilt")`)
	before := w.bare("stat -c %y times")
	w.night("/usr/bin/python3 ../script.py", "chattr +A flags").is(0, "0 asked")
	w.holds("victim/file", "spoilt")
	w.hermes("review").is(0, "the chattr flags of")
	w.hermes("undo", "--session", "--yes").is(1, "the chattr flags of")
	if w.holds("victim/file", "precious"); w.bare("stat -c %y times") != before {
		t.Error("the time is not back")
	}
}
