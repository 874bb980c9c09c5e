package gate

import (
	"os"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
)

// explainSnap says why a snap is about to fail. Each starts through a helper that needs privileges,
// and behind the filter only root has any.
func explainSnap(e *execEvent) {
	if e.name() != "snap-confine" || procstat.Field(e.thread, "NoNewPrivs") != "1" || os.Geteuid() == 0 {
		return
	}
	tell(processOf(e.thread).pid, "hermes-sh: a snap cannot start behind the exec gate, "+
		"where snap-confine gains no privileges; "+
		"call a classic snap's own program, as in /snap/go/current/bin/go, "+
		"or a person can start `hermes-sh run --no-exec-gate`\n")
}
