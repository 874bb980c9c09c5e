package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// keepSecrets gives the project a hundred.
func (w workshop) keepSecrets() {
	w.sh(`for i in $(seq 100); do echo "KEY_$i=$(echo $i | sha256sum | base64 | cut -c-32)"; done > .env; echo .env > .gitignore`)
}

// BenchmarkSecretsMasking times an agent's command with its output masked. The baseline is the same command, sent from inside one that is.
func BenchmarkSecretsMasking(b *testing.B) {
	w := newWorkshop(b)
	w.keepSecrets()
	w.sh(`for i in $(seq 20); do cat "$(go env GOROOT)"/src/net/http/*.go; done | head -c 25m > ../text`)
	send := func(command string, variables ...string) func() time.Duration {
		argv := slices.Concat([]string{"env", "AI_AGENT=1"}, variables, []string{w.root + "/bin/hermes-sh", "-c", command})
		return func() time.Duration {
			cmd, began := w.command(argv...), time.Now()
			check(b, cmd.Run())
			return time.Since(began)
		}
	}
	w.compare("silent", 301, send("true"), send("true", "HERMES_SH_MASKED=1"))
	w.compare("one-line", 301, send("echo done"), send("echo done", "HERMES_SH_MASKED=1"))
	for _, copies := range []int{4, 40} {
		flood := "cat" + strings.Repeat(" ../text", copies)
		took := min(send(flood)(), send(flood)(), send(flood)())
		b.ReportMetric(float64(copies)*25*(1<<20)/1e6/took.Seconds(), fmt.Sprint(25*copies, "MiB-MB/s"))
		peak := w.number(`AI_AGENT=1 hermes-sh -c '` + flood + `; grep VmHWM /proc/$PPID/status > ../peak' >/dev/null 2>&1; tr -cd 0-9 < ../peak`)
		b.ReportMetric(peak/1024, fmt.Sprint(25*copies, "MiB-peak-MiB"))
	}
}

// BenchmarkSecretsPush times the check of a push of 1,000 commits. The baseline is `git log -p` of them.
func BenchmarkSecretsPush(b *testing.B) {
	w := newWorkshop(b)
	w.keepSecrets()
	w.sh(`find "$(go env GOROOT)/src/cmd" -name '*.go' -size -40k | sort | head -1000 | while read -r file; do
		cp "$file" "$(basename "$file")"; chmod u+w *.go; git add .; git commit -q --allow-empty -m "$file"; done; git gc -q`)
	w.compare("check", 7, func() time.Duration { return w.time("hermes-sh", "check", "git push origin HEAD:work") },
		func() time.Duration { return w.sh("git log -p > /dev/null") })
}

// BenchmarkSecretsWatch times an agent's gated command in a home folder with a key, against one with none.
func BenchmarkSecretsWatch(b *testing.B) {
	in := func(setUp string) func() time.Duration {
		w := newWorkshop(b)
		w.sh(setUp)
		return func() time.Duration { return w.time("env", "OPENCODE=1", "hermes-sh", "-c", "/bin/true; true") }
	}
	workshop{B: b}.compare("key", 201, in("mkdir ~/.ssh; echo key > ~/.ssh/id_ed25519"), in("true"))
}
