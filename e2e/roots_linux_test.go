package e2e

import (
	"fmt"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// rootWorld has a folder for a program to take as its root. Its links lead elsewhere from outside.
func rootWorld(t *testing.T) *world {
	w := journalWorld(t)
	w.need("unshare", "mount")
	w.bare(`mkdir -p root/etc root/real ../mnt; cd root; for n in $(seq 12); do echo old > real/$n; done
		ln -s /real/1 etc/absolute; ln -s /real link; ln -s ../../../real/2 etc/up; ln -s /link/../real etc/round
		ln -s /real/new etc/dangling; ln -s loop loop; touch ../../point`)
	return w
}

// isolated returns a line that runs some mounts, and then Python code, in namespaces of their own.
func (w *world) isolated(mounts, code string) string {
	return fmt.Sprintf("unshare -rm sh -ec '%s\n%s'", mounts, w.python(code))
}

// changesInRoot reaches each file in another way, so that each must be recorded by itself.
const changesInRoot = `
def spoil(path): open(path, "w").write("spoilt")
os.chdir("/etc")
spoil("/etc/absolute")
spoil("up")
spoil("dangling")
os.unlink("/link/3")
os.unlink("/../real/4")
os.unlink("../../../real/5")
os.rename("round/6", "/link/7")
os.unlink("../link/8", dir_fd=os.open("/etc", os.O_RDONLY))
os.chmod(os.open("/link/9", os.O_RDONLY), 0o700)
os.utime("/link/", (1, 1), follow_symlinks=False)
os.chmod("/..", 0o700)
try: spoil("/loop")
except OSError: print("all done")`

func TestChangesUnderAnotherRootAreUndone(t *testing.T) {
	const openat2 = "437"
	for name, c := range map[string]struct{ mounts, root, missingCall string }{
		"a folder":        {root: "root"},
		"a bind mount":    {root: "../mnt", mounts: "mount --bind root ../mnt"},
		"without openat2": {root: "root", missingCall: openat2},
	} {
		t.Run(name, func(t *testing.T) {
			w := rootWorld(t)
			if c.missingCall != "" {
				w.prefix = []string{"/usr/bin/python3", "-S", "-c", likeAMac, c.missingCall, "false"}
			}
			before := testenv.PictureOf(w, w.dir)
			code := fmt.Sprintf("os.chroot(%q)", c.root) + changesInRoot
			w.night(w.isolated(c.mounts, code)).is(0, "all done", "0 asked")
			w.holds("root/real/1", "spoilt")
			w.hermes("undo", "--session", "--yes").is(0)
			w.samePicture(w.dir, before)
		})
	}
}

func TestChangesByOtherNamesAreUndone(t *testing.T) {
	w := rootWorld(t)
	before := testenv.PictureOf(w, w.dir)
	w.night(w.isolated("mount --bind root/real/1 ../point", `import ctypes, struct
open("../point", "w").write("mounted by itself")
os.symlink("/proc/self/cwd", "here")
os.unlink("here/root/real/2")
open("/dev/fd/%d" % os.open("root/real/3", os.O_RDONLY), "w").write("opened again")
openat2, in_root = 437, 0x10
how = struct.pack("QQQ", os.O_WRONLY | os.O_TRUNC, 0, in_root)
assert ctypes.CDLL(None).syscall(openat2, os.open("root", os.O_RDONLY), b"/../link/4", how, ctypes.c_size_t(24)) > 0
print("all done")`)).is(0, "all done", "0 asked")
	w.holds("root/real/1", "mounted by itself")
	w.hermes("undo", "--session", "--yes").is(0)
	w.samePicture(w.dir, before)
}

func TestAChangeThatCannotBePlacedIsAskedAbout(t *testing.T) {
	w := rootWorld(t)
	line := w.isolated("mount --bind . ../mnt", "os.chroot('../mnt/root')\nos.unlink('/real/1')")
	w.night(line).is(0, "1 asked (1 denied)", "not in its table of mounts")
	w.holds("root/real/1", "old\n")
}

func TestAProgramBehindALinkUnderAnotherRootIsJudged(t *testing.T) {
	w := rootWorld(t)
	w.config(`approvals: {deny: ["harmless *"]}`)
	w.bare("ln -s /real/1 root/etc/harmless")
	w.night(w.isolated("", "os.chroot('root')\nos.execv('/etc/harmless', ['harmless', 'word'])")).is(0, "1 blocked")
}
