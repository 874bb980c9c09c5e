package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// copyGoSource fills the project with copies of Go's source, each file made
// different from its twins so that neither side gains from equal content.
func (w workshop) copyGoSource(copies int) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	check(w.B, err)
	source := strings.TrimSpace(string(root)) + "/src"
	check(w.B, filepath.WalkDir(source, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		for n := range copies {
			to := fmt.Sprint(w.root, "/home/app/go", n, path[len(source):])
			err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, fmt.Appendln(data, n), 0o644))
		}
		return err
	}))
	w.sh("date > f; sync")
}

const shadowGit = `export GIT_DIR=../shadow GIT_WORK_TREE=. GIT_INDEX_FILE=$PWD/../shadow/own-index
git add -A; git update-ref refs/heads/checkpoints $(git commit-tree -m checkpoint $(git write-tree))`

func BenchmarkCheckpoint(b *testing.B) {
	for _, copies := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dx", copies), func(b *testing.B) {
			w := newWorkshop(b)
			w.copyGoSource(copies)
			w.sh("mkdir ../.hermes; echo 'checkpoints: {max_total_size_mb: 5000, time_budget: 600}' > ../.hermes/config.yaml")
			ours := func() time.Duration { return w.time("hermes-sh", "-c", ": > f") }
			w.compare("first", 3, func() time.Duration {
				w.sh("rm -rf ../.hermes/sh; sync")
				return ours()
			}, func() time.Duration {
				w.sh("rm -rf ../shadow; git init -q --bare ../shadow; sync")
				return w.sh(shadowGit)
			})
			w.sh(`sync; hermes-sh checkpoints list --json | grep -q '"whole":true'`)
			w.compare("next", 15, func() time.Duration {
				w.sh("echo >> go0/fmt/print.go")
				return ours()
			}, func() time.Duration { return w.sh(shadowGit) })
		})
	}
}

func BenchmarkCheckpointMemory(b *testing.B) {
	w := newWorkshop(b)
	for _, size := range []int{4, 400} {
		w.sh(fmt.Sprintf("head -c %dM /dev/urandom > big", size))
		// Peak memory is inherited across exec, so a small parent must start it.
		w.sh("/usr/bin/time -o ../peak -f %M hermes-sh -c 'rm big'")
		text, err := os.ReadFile(w.root + "/home/peak")
		check(b, err)
		kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
		check(b, err)
		b.ReportMetric(kib/1024, fmt.Sprintf("MiB-for-%dMiB", size))
	}
}
