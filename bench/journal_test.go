package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
)

func BenchmarkJournalMemory(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("there is no journal here")
	}
	w := newWorkshop(b)
	const files = 500_000
	// The supervisor is the parent of the monitor, which is this script's.
	check(b, os.WriteFile(w.root+"/home/app/touch.py", fmt.Appendf(nil, `import os
for i in range(%d):
    if i %% 1000 == 0: os.mkdir(f"d{i // 1000}")
    open(f"d{i // 1000}/a-file-with-a-usual-name-{i}.txt", "w").close()
supervisor = open(f"/proc/{os.getppid()}/stat").read().split()[3]
print(open(f"/proc/{supervisor}/status").read().split("VmHWM:")[1].split()[0])
`, files), 0o644))
	out, err := w.command("hermes-sh", "run", "--", "/usr/bin/python3", "-B", "-m", "touch").Output()
	check(b, err)
	var kilobytes float64
	_, err = fmt.Sscan(string(out), &kilobytes)
	check(b, err)
	b.ReportMetric(kilobytes/1000, "peak-MB")
	b.ReportMetric(w.time("hermes-sh", "undo", "--session", "--yes").Seconds(), "undo-s")
	w.time("sh", "-c", "cd ..; mkdir bare; cd bare; /usr/bin/python3 -B ../app/touch.py")
	b.ReportMetric(w.time("rm", "-rf", "../bare").Seconds(), "rm-s")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkReview reads a session of 20,000 commands that made 100,000 files.
func BenchmarkReview(b *testing.B) {
	w := newWorkshop(b)
	check(b, os.WriteFile(w.root+"/home/agent.sh", []byte(`i=0
while [ $i -lt 20000 ]; do touch $i.a $i.b $i.c $i.d $i.e; i=$((i + 1)); done`), 0o644))
	w.time("hermes-sh", "run", "--", "sh", "../agent.sh")
	for _, form := range []string{"--json", "--html=../page.html"} {
		name, _, _ := strings.Cut(form[2:], "=")
		b.ReportMetric(w.time("hermes-sh", "review", form).Seconds(), name+"-s")
	}
	b.ReportMetric(w.time("hermes-sh", "review").Seconds(), "text-s")
	b.ReportMetric(0, "ns/op")
}
