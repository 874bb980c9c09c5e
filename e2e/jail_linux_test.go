package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// jailsCache is the one folder that all jails of a user share.
const jailsCache = "/var/cache"

// inJail reports whether the test is in a jail with no network, no privileges and
// only temporary folders to write, which include /home, /etc and /run.
// If not, it runs the test again in one.
func inJail(t *testing.T) bool { return inJailAs(t, "1000") }

// inJailAs takes the user's number there. Even 0 has no privileges.
func inJailAs(t *testing.T, uid string) bool {
	t.Helper()
	if os.Getenv(jailedVar) != "" {
		return true
	}
	t.Parallel()
	dir, cache := t.TempDir(), sharedDir()+"/cache-"+uid
	if err := os.MkdirAll(cache, 0o755); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(testenv.Need(t, "bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run", "--bind", dir, "/tmp",
		"--bind", t.TempDir(), jailsHomes, "--bind", cache, jailsCache,
		"--bind", otherEtc(t, t.TempDir()), "/etc",
		"--ro-bind", filepath.Dir(binary), "/run/bin", "--ro-bind", os.Args[0], "/run/test", "--unshare-all", "--uid", uid, "--gid", "1000", "--die-with-parent",
		"--cap-drop", "ALL", "--clearenv",
		// A sandbox inside may mount its own /proc only where a whole one is mounted, so there is one that no one can enter.
		"--perms", "0", "--tmpfs", "/run/shut", "--bind", "/proc", "/run/shut/proc", "--remount-ro", "/run/shut",
		"--setenv", "PATH", os.Getenv("PATH"), "--setenv", "CI", os.Getenv("CI"), "--setenv", jailedVar, "/run/bin/hermes-sh", "--chdir", "/tmp",
		"/run/test", "-test.v", "-test.run", "^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Errorf("%v\n%s", err, out)
	} else {
		t.Logf("%s", out)
	}
	// Bubblewrap ends before the processes inside have, and one may still be making a file.
	for range 100 {
		if os.RemoveAll(dir) == nil {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return false
}

// otherEtc copies what anyone can read of /etc to a folder.
func otherEtc(t testing.TB, dir string) string {
	const copies = `cd /etc; find . ! -perm -o=r -prune -o -print0 | tar -c --null --no-recursion -T - | tar -xp -C "$0"`
	if out, err := exec.Command("sh", "-ec", copies, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}
