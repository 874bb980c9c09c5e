package main

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

// BenchmarkSeveralAgentsOverview times `review --all` and `blame` with sessions of 200 commands.
// The first overview works each summary out, and later ones find it kept. Each session has changed the file f1.
func BenchmarkSeveralAgentsOverview(b *testing.B) {
	w := newWorkshop(b)
	w.sh(`echo 'for i in $(seq 199); do cp /etc/passwd f$i; done' > ../agent.sh`)
	w.time("hermes-sh", "run", "--", "sh", "../agent.sh")
	for _, n := range []int{400, 4000} {
		w.addSessions(n)
		w.sh("rm -f ~/.hermes/sh/journal/*/summary.json")
		b.ReportMetric(w.time("hermes-sh", "review", "--all").Seconds(), fmt.Sprint(n, "-first-overview-s"))
		b.ReportMetric(w.median(5, "hermes-sh", "review", "--all").Seconds(), fmt.Sprint(n, "-overview-s"))
		b.ReportMetric(w.median(5, "hermes-sh", "blame", "f1").Seconds(), fmt.Sprint(n, "-blame-s"))
		b.ReportMetric(w.median(5, "hermes-sh", "blame", "other").Seconds(), fmt.Sprint(n, "-blame-nothing-s"))
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkSeveralAgentsCommand times an agent's command beside ten sessions that run. The baseline has none.
func BenchmarkSeveralAgentsCommand(b *testing.B) {
	beside := func(others int, command string) func() time.Duration {
		w := newWorkshop(b)
		for i := range others {
			other := w.command("hermes-sh", "run", "--", "sh", "-c", fmt.Sprintf("echo work > f%d; echo; read -r line", i))
			in, err := other.StdinPipe()
			check(b, err)
			other.Stdout = nil
			out, err := other.StdoutPipe()
			check(b, errors.Join(err, other.Start()))
			_, err = out.Read(make([]byte, 1))
			check(b, err)
			b.Cleanup(func() { _, _ = in.Close(), other.Wait() })
		}
		return func() time.Duration { return w.time("env", "CLAUDECODE=1", "hermes-sh", "-c", command) }
	}
	for name, command := range map[string]string{"write": "echo more >> own", "git": "git status --short"} {
		workshop{B: b}.compare(name, 201, beside(10, command), beside(0, command))
	}
}
