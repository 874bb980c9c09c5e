package snapshot_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

var crashOptions = snapshot.Options{MaxCheckpoints: 2}

// TestMain lets the test binary stand in for a process that can be killed.
func TestMain(m *testing.M) {
	if len(os.Args) < 5 || os.Args[1] != "worker" {
		os.Exit(m.Run())
	}
	store, project := snapshot.Open(os.Args[3], crashOptions), os.Args[4]
	fmt.Println("ready")
	var err error
	switch os.Args[2] {
	case "take-within":
		limit, _ := strconv.ParseUint(os.Args[5], 10, 64)
		signal.Ignore(syscall.SIGXFSZ)
		if err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			break
		}
		fallthrough
	case "take":
		_, err = store.Take(snapshot.Request{Project: project, Targets: []snapshot.Target{{Path: project + "/churn"}}})
	case "prune":
		_, err = store.Prune()
	case "rollback":
		history, _ := store.List(project, project)
		var plan *snapshot.Plan
		if plan, err = store.PlanRollback(history, os.Args[5], nil); err == nil {
			_, err = store.Apply(plan)
		}
	}
	if err != nil {
		fmt.Println(err, "full:", durable.IsFull(err))
		os.Exit(1)
	}
}

func (w *world) worker(job string, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], append([]string{"worker", job, w.storeDir, w.project}, args...)...)
	// Under -race a process sleeps for a second as it ends, and most kills would land there.
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// interrupt runs a job, kills it after a while, and returns how long it ran.
func (w *world) interrupt(after time.Duration, job string, args ...string) (ran time.Duration, killed bool) {
	cmd := w.worker(job, args...)
	out, err := cmd.StdoutPipe()
	w.must(errors.Join(err, cmd.Start()))
	_, err = out.Read(make([]byte, len("ready\n")))
	w.must(err)
	began := time.Now()
	timer := time.AfterFunc(after, func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	said, _ := io.ReadAll(out)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
		w.Fatalf("%s: %v: %s", job, err, said)
	}
	return time.Since(began), !cmd.ProcessState.Success()
}

func TestKilledAtRandomMoments(t *testing.T) {
	testenv.Long(t)
	w := newWorld(t, crashOptions)
	rng := rand.New(rand.NewPCG(5, 6))
	for i := range 40 {
		w.write(fmt.Sprintf("data/d%d/f%d", i%5, i), noise(byte(i), 4<<10))
	}
	w.write("churn", "")
	usual, killed := map[string]time.Duration{}, 0
	for round := range 240 {
		job := []string{"take", "prune", "rollback"}[round%3]
		w.write("churn", noise(byte(round), 200<<10))
		before := w.picture(w.root)
		taken := w.take(w.request(false, "data"))
		if job == "rollback" {
			w.must(os.RemoveAll(w.path("data")))
			w.write("churn", "edited")
		}
		// The span of the moments follows how long the job takes when left alone.
		after := time.Minute
		if usual[job] > 0 {
			after = time.Duration(rng.Int64N(int64(usual[job])))
		}
		if ran, died := w.interrupt(after, job, taken.ID); died {
			killed++
			usual[job] += usual[job] / 10
		} else {
			usual[job] = ran
		}
		if !slices.ContainsFunc(w.history(), func(c snapshot.Checkpoint) bool { return c.ID == taken.ID }) {
			t.Fatalf("round %d: %s lost a checkpoint", round, job)
		}
		w.must(os.RemoveAll(w.path("data/d0")))
		w.rollback(taken.ID)
		w.expectPicture(w.root, before)
		if round%8 == 0 {
			w.fsck()
		}
	}
	w.fsck()
	if status, err := w.store.Status(); err != nil || len(status.Damaged) > 0 || killed < 100 {
		t.Errorf("%+v, %v, %d killed", status, err, killed)
	}
	t.Logf("%d of 240 rounds were killed before they ended", killed)
}

// Each limit on file size makes a different write fail, as a full disk would.
func TestWritesThatFail(t *testing.T) {
	w := newWorld(t, crashOptions)
	w.write("churn", "first")
	first := w.take(w.request(true, "churn"))
	failures := 0
	for _, limit := range []int{0, 20, 500, 1100, 100 << 10, 300 << 10} {
		w.write("churn", noise(byte(limit), min(limit*2+10, 400<<10)))
		if out, err := w.worker("take-within", fmt.Sprint(limit)).CombinedOutput(); err != nil {
			if failures++; !strings.Contains(string(out), "full: true") {
				t.Errorf("limit %d: %s", limit, out)
			}
		}
		w.fsck()
	}
	w.rollback(first.ID)
	w.expect("churn", "first")
	if left, _ := filepath.Glob(w.storeDir + "/store/objects/pack/*tmp*"); failures != 6 || len(left) > 0 {
		t.Errorf("%d failures, left behind: %v", failures, left)
	}
}
