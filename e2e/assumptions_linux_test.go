package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// On i386, Go and older C libraries make each call to a socket through socketcall.
func TestA32BitProgramsConnectionIsSeen(t *testing.T) {
	w := journalWorld(t)
	if os.Geteuid() != 0 {
		testenv.Missing(w, "root, for a network namespace")
	}
	vandal, err := narrowVandal()
	w.must(err)
	// In a network of its own, the call leads nowhere.
	w.night("unshare --net " + vandal + " dial 0 0").is(0)
	w.hermes("review").is(0, "connected", "192.0.2.1:80")
}

func TestASnapThatCannotStartIsExplained(t *testing.T) {
	w := journalWorld(t)
	w.bare("mkdir -p ../snap/bin; ln -s /bin/true ../snap/bin/some-snap; cp /usr/bin/id ../snap-confine")
	w.env = append(w.env, "PATH="+filepath.Dir(binary)+":/usr/bin:/bin:"+w.home+"/snap/bin")
	w.unprivileged()
	w.night("../snap-confine -u").is(0, "a snap cannot start behind the exec gate", "--no-exec-gate")
	w.hermes("doctor").has("snaps, which cannot start behind the exec gate: some-snap")
}
