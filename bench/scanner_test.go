package main

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// BenchmarkScanner times an agent's command that changes one file, in a project that no gate watches.
// The baseline is the same command with nothing saved.
func BenchmarkScanner(b *testing.B) {
	for _, copies := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dx", copies), func(b *testing.B) {
			w := newWorkshop(b)
			w.copyGoSource(copies)
			w.sh("mkdir ../.hermes; printf 'exec_gate: false\\ncheckpoints: {time_budget: 600}' > ../.hermes/config.yaml")
			command := func(flags ...string) func() time.Duration {
				argv := slices.Concat([]string{"env", "CLAUDECODE=1", "hermes-sh"}, flags, []string{"-c", "date >> f"})
				return func() time.Duration { return w.time(argv...) }
			}
			b.ReportMetric(command()().Seconds(), "first-s")
			b.ReportMetric(w.number("find . -type f | wc -l"), "files")
			w.sh("sync")
			w.compare("next", 21, command(), command("--no-checkpoints"))
			w.sh(`hermes-sh review --json | grep -q '"kind":"modified"'`)
		})
	}
}

// BenchmarkReviewAfterDeletes opens the review of a session that has just deleted 100,000 files.
func BenchmarkReviewAfterDeletes(b *testing.B) {
	w := newWorkshop(b)
	w.sh(`for d in $(seq 100); do mkdir -p many/$d; (cd many/$d; seq $((d * 1000)) $((d * 1000 + 999)) | split -l 1 -a 3); done; sync`)
	w.time("hermes-sh", "run", "--", "/usr/bin/python3", "-c", "import shutil as s; getattr(s, 'rm' + 'tree')('many')")
	b.ReportMetric(w.time("hermes-sh", "review").Seconds(), "at-once-s")
	w.sh("test ! -e many; hermes-sh checkpoints prune")
	b.ReportMetric(w.time("hermes-sh", "review").Seconds(), "packed-s")
	b.ReportMetric(0, "ns/op")
}
