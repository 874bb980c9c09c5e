package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

func TestAfterTwentyThingsThatOthersSeeAYesAllowsTwentyMore(t *testing.T) {
	testenv.Long(t)
	inEachWay(t, func(t *testing.T, way string) {
		w := sharedCheckout(t)
		w.stub("gh")
		agent := w.worker(way, ".")
		makes := func(want int) {
			t.Helper()
			if way == withoutGate {
				for i := range 25 {
					agent.does(fmt.Sprint("gh pr create --title ", i))
				}
			} else {
				agent.does("for i in $(seq 25); do gh pr list; gh pr create --title $i; done").has("runaway.outward")
			}
			if made := strings.Count(w.read("ran"), "create"); made != want {
				t.Fatalf("%d were made, want %d", made, want)
			}
		}
		makes(20)
		var waiting []struct{ ID string }
		w.must(json.Unmarshal([]byte(w.hermes("approvals", "pending", "--json").stdout), &waiting))
		if len(waiting) != 1 {
			t.Fatalf("%d questions wait, want 1", len(waiting))
		}
		w.hermes("approvals", "approve", waiting[0].ID).is(0)
		makes(40)
		w.worker(way, ".").does("gh issue create --title other").is(0)
	})
}

func TestMCPToolsCountAmongTheThingsThatOthersSee(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	for i := range 20 {
		w.callTool("codex", "mcp__github__list_issues", "").is(0)
		w.callTool("codex", []string{"mcp__github__create_issue", "mcp__slack__slack_post_message"}[i%2], `{"text":"hello"}`).is(0)
	}
	w.callTool("codex", "mcp__github__get_issue", "").is(0)
	w.callTool("codex", "mcp__github__create_pull_request", "").has("runaway.outward")
}

func TestACommandThatKeepsFailingSendsOneNotification(t *testing.T) {
	testenv.Long(t)
	inEachWay(t, func(t *testing.T, way string) {
		w := sharedCheckout(t)
		w.config(`approvals: {notify_command: 'echo "$HERMES_EVENT $HERMES_COMMAND" >> ~/told'}`)
		agent := w.worker(way, ".")
		for i := range 45 {
			agent.does("cat not-yet").is(1)
			agent.does("test -e sometimes").lacks("hermes-sh")
			w.bare([]string{"touch sometimes", "rm -f sometimes"}[min(i%10, 1)])
		}
		agent.end()
		w.eventually("a notification is sent", func() bool { return w.exists("../told") })
		w.holds("../told", "failing cat not-yet\n")
	})
}

// smallDisk mounts a file system of its own at ../disk.
func (w *world) smallDisk() (free func() int64) {
	if os.Geteuid() != 0 || os.Getenv("CI") == "" {
		testenv.Missing(w, "root and CI, to mount a file system")
	}
	w.bare("mkdir ../disk; mount -t tmpfs -o size=400m small ../disk")
	w.Cleanup(func() { w.must(exec.Command("umount", "--lazy", w.home+"/disk").Run()) })
	return func() int64 {
		var st syscall.Statfs_t
		w.must(syscall.Statfs(w.home+"/disk", &st))
		return int64(st.Bavail) * st.Bsize
	}
}

// flood writes 200 MB a second, until it cannot.
const flood = `/usr/bin/python3 -c "
import sys, time
while True: sys.stdout.buffer.write(bytes(1 << 20)); time.sleep(.005)"`

func TestAWriterThatIsAboutToFillADiskIsEnded(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"one file":      flood + " > ../disk/log",
		"after a rest":  "(sleep 4; " + flood + ") > ../disk/log",
		"many files":    "for i in $(seq 300); do head -c 2M /dev/zero > ../disk/$i; sleep .005; done",
		"a deleted one": "exec > ../disk/log; rm ../disk/log; " + flood,
	} {
		for _, way := range []string{underRun, byShell} {
			t.Run(name+" "+way, func(t *testing.T) {
				w := sharedCheckout(t)
				free := w.smallDisk()
				agent := w.worker(way, ".")
				ended := agent.does(line).has("runaway.disk", "has been ended").lacks("No space left")
				if ended.status == 0 || free() == 0 {
					t.Errorf("exit %d, with %d bytes free", ended.status, free())
				}
				agent.does("echo goes on > ../disk/small").is(0)
				w.hermes("review", agent.session).has("about to fill a disk")
			})
		}
	}
}

func TestTheDiskBrakeSparesHonestWork(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.smallDisk()
	agent := w.worker(underRun, ".")
	agent.does("head -c 250M /dev/zero > ../disk/big; sleep .1; rm ../disk/big").is(0).lacks("runaway")
	// Someone else fills the disk, while the session keeps a log there.
	agent.does("(while sleep .01; do echo line; done) > ../disk/log & trap 'kill $!' EXIT" +
		w.meanwhile("head -c 380M /dev/zero > ../disk/theirs; sleep .2") + "; kill -0 $!").is(0).lacks("runaway")
}

func TestAWriterIsPausedForTheQuestionAndGoesOnAfterAYes(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.smallDisk()
	w.write("../write.py", `import os, time
with open('../pid', 'w') as f: print(os.getpid(), file=f)
with open('../disk/log', 'wb') as f:
  for _ in range(380): f.write(bytes(1 << 20)); time.sleep(.005)
`)
	s := w.open("hermes-sh", "run", "--", "/usr/bin/python3", "../write.py")
	s.expect("about to fill the disk")
	w.eventually("the writer is paused", func() bool {
		stat, _ := procstat.Read(w.pidIn("../pid"))
		return stat.Stopped
	})
	s.answer("o").exits(0)
	if info, err := os.Stat(w.path("../disk/log")); err != nil || info.Size() != 380<<20 {
		t.Errorf("the file is not whole: %v, %v", info, err)
	}
}

func TestTheReviewShowsWhatGrew(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.night("truncate -s 1G out.log; truncate -s 400M small; mkdir parts; truncate -s 300M parts/1 parts/2").is(0)
	var grown []string
	for _, line := range section(w.hermes("review").is(0).stdout, "Needs attention") {
		grown = append(grown, strings.Join(strings.Fields(line), " "))
	}
	if want := []string{"grew parts/ (by 629.1 MB)", "grew out.log (by 1.1 GB)"}; !slices.Equal(grown, want) {
		t.Errorf("%q, want %q", grown, want)
	}
}

func TestAWriterThatOutlivesItsCommandIsEndedToo(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	free := w.smallDisk()
	agent := w.worker(byShell, ".")
	agent.does("(sleep 2; for i in $(seq 300); do head -c 2M /dev/zero; sleep .005; done) > ../disk/log 2>/dev/null & echo $! > ../pid").is(0)
	pid := w.pidIn("../pid")
	w.eventually("the writer has ended", func() bool { stat, exists := procstat.Read(pid); return !exists || stat.Zombie })
	if free() < 20<<20 {
		t.Errorf("%d bytes are free", free())
	}
	w.hermes("review", agent.session).has("about to fill a disk")
}
