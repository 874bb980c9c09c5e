package journal

import (
	"os"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// A call with several paths, such as a rename, lets other threads' calls by while it waits for a copy.
func TestAPathIsSealedOnlyOnceItsThreadHasMovedOn(t *testing.T) {
	dir := t.TempDir()
	r := In(store.At(dir+"/store", store.Limits{})).Record("night", Header{Undo: &Undo{}})
	mover, other := Actor{Thread: os.Getpid()}, Actor{Thread: os.Getppid()}
	isSealed := func(path string) bool {
		r.sealing.hasten()
		if err := r.sweep(r.sealing.open[path].due, false); err != nil {
			t.Fatal(err)
		}
		return r.sealing.open[path] == nil
	}

	r.sealing.begin(mover)
	r.watch(Place{Path: dir + "/first"}, mover)
	r.sealing.begin(other)
	r.watch(Place{Path: dir + "/second"}, mover)
	// However slow this machine is, the call has not had time enough.
	r.sealing.latest[mover.Thread] = lastCall{r.sealing.latest[mover.Thread].number, time.Now().Add(time.Hour)}
	if isSealed(dir + "/first") {
		t.Fatal("it was sealed before its call could go on")
	}
	r.sealing.begin(mover)
	if !isSealed(dir + "/first") {
		t.Error("it was not sealed after its thread's next call")
	}
}
