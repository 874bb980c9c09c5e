package record

import (
	"sync"
	"sync/atomic"

	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Keeper writes the log and the journal. It may be used concurrently.
type Keeper struct {
	*gather.Gatherer
	// Sinks get each record.
	Sinks []audit.Sink

	// recording guards recorder, which is the session's, once it has been needed.
	recording sync.Mutex
	recorder  *journal.Recorder
	// lastDelete waits for the recorder to be told of it.
	lastDelete atomic.Pointer[savedDelete]
	agent      runsAgent
	secrets    secretSearch
}

// NewKeeper returns one that writes to the audit log.
func NewKeeper(g *gather.Gatherer) *Keeper { return &Keeper{Gatherer: g, Sinks: []audit.Sink{g.Log()}} }
