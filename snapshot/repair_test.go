package snapshot_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/snapshot"
)

// Each kind of damage hits the first of two checkpoints. The second must still work, a
// prune must free nothing that a repair needs, and the repair must say what became of the first.
func TestDamageStaysWhereItIs(t *testing.T) {
	type outcome string
	const unharmed, recovered, lost outcome = "unharmed", "recovered", "lost"
	for name, c := range map[string]struct {
		damage string
		first  outcome
	}{
		"no index":       {"rm $pack.idx", unharmed},
		"bad index":      {"echo x > $pack.idx", unharmed},
		"no HEAD":        {"rm HEAD", unharmed},
		"packed refs":    {"git pack-refs --all", unharmed},
		"gc":             {"git gc -q; git repack -qa", unharmed},
		"empty ref":      {": > $ref", recovered},
		"no pack's end":  {"truncate -s -10 $pack.pack", recovered},
		"short pack":     {"truncate -s 100 $pack.pack", lost},
		"no pack":        {"rm $pack.pack", lost},
		"rotten content": {"printf xxxx | dd of=$pack.pack bs=1 seek=500 conv=notrunc", lost},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, snapshot.Options{})
			w.write("f", noise(1, 10<<10))
			first := w.remove("f")
			names := w.sh("cd " + w.storeDir + "/store; set -- objects/pack/*.idx refs/checkpoints/*/*; echo pack=${1%.idx} ref=$2")
			w.write("g", "second")
			second := w.remove("g")
			w.sh("cd " + w.storeDir + "/store; " + names + c.damage)

			_, err := w.store.Prune()
			w.must(err)
			w.apply(w.store.PlanUndoOf(w.history(), snapshot.Undoing{Steps: []string{second.ID}}))
			w.expect("g", "second")

			repaired, err := w.store.Repair()
			w.must(err)
			if got := slices.Contains(repaired.Recovered, first.ID); got != (c.first == recovered) {
				t.Errorf("%+v", repaired)
			}
			if c.first == lost {
				if len(repaired.Dropped)+len(repaired.Lost) != 1 {
					t.Errorf("the loss was not said: %+v", repaired)
				}
				w.write("f", noise(1, 10<<10))
				first = w.remove("f")
			}
			w.apply(w.store.PlanUndoOf(w.history(), snapshot.Undoing{Steps: []string{first.ID}}))
			w.expect("f", noise(1, 10<<10))
			if status, err := w.store.Status(); err != nil || len(status.NeedsRepair) > 0 {
				t.Error(status, err)
			}
			w.fsck()
		})
	}
}

func TestANewCheckpointDoesNotRelyOnARottenCopy(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.write("f", noise(1, 10<<10))
	w.take(w.request(true, "f"))
	w.sh("printf xxxx | dd of=$(echo " + w.storeDir + "/store/objects/pack/*.pack) bs=1 seek=500 conv=notrunc")
	taken := w.remove("f")
	_, err := w.store.Prune()
	w.must(err)
	w.rollback(taken.ID)
	w.expect("f", noise(1, 10<<10))
}

func TestAllRefsLost(t *testing.T) {
	var warnings []string
	w := newWorld(t, snapshot.Options{})
	w.store.Warn = func(message string) { warnings = append(warnings, message) }
	w.write("f", "content")
	taken := w.remove("f")
	w.must(os.RemoveAll(w.storeDir + "/store/refs"))
	_, err := w.store.Prune()
	w.must(err)
	if len(w.history()) != 0 || len(warnings) != 1 || !strings.Contains(warnings[0], "checkpoints repair") {
		t.Fatal(warnings)
	}
	_, err = w.store.Repair()
	w.must(err)
	w.rollback(taken.ID)
	w.expect("f", "content")
}

func TestAStoreThatWasSetAsideOutlastsForgetAndIsTakenIn(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.write("f", "content")
	taken := w.remove("f")
	w.sh("cd " + w.storeDir + "; mv store damaged-29990101T000000.000000000; rm damaged-*/HEAD")
	w.write("g", "other")
	w.remove("g")
	_, err := w.store.Forget(w.path("g"))
	w.must(err)
	repaired, err := w.store.Repair()
	w.must(err)
	if !slices.Equal(repaired.Recovered, []string{taken.ID}) {
		t.Fatalf("%+v", repaired)
	}
	w.rollback(taken.ID)
	w.expect("f", "content")
}

func TestStockGitReadsTheStore(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.write("f", "content")
	w.remove("f")
	if shown := w.sh("cd " + w.storeDir + "/store; git show $(git rev-list --all):" + w.path("f")[1:]); shown != "content" {
		t.Errorf("git shows %q", shown)
	}
}
