package main

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func (w workshop) gated(label string, rounds int, prepare, script string) {
	measure := func(prefix ...string) func() time.Duration {
		return func() time.Duration {
			w.sh(prepare)
			return w.time(append(prefix, "/bin/sh", "-ec", script)...)
		}
	}
	w.compare(label, rounds, measure("hermes-sh", "run", "--"), measure())
}

func BenchmarkGateExecLoop(b *testing.B) {
	w := newWorkshop(b)
	w.gated("true", 7, "", `i=0; while [ $i -lt 2000 ]; do /bin/true; i=$((i + 1)); done`)
	w.gated("cat", 7, "", `i=0; while [ $i -lt 2000 ]; do cat /dev/null; i=$((i + 1)); done`)
}

func BenchmarkGateBuild(b *testing.B) {
	w := newWorkshop(b)
	for n := range 40 {
		text := "#include <stdio.h>\n#include <stdlib.h>\n"
		for f := range 8 {
			text += fmt.Sprintf("int f%d_%d(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * i %% %d; return printf(\"%%d\", s); }\n", n, f, f+2)
		}
		check(b, os.WriteFile(fmt.Sprint(w.root, "/home/app/", n, ".c"), []byte(text), 0o644))
	}
	w.sh(`printf 'CFLAGS = -O2\nall: $(patsubst %%.c,%%.o,$(wildcard *.c))\n' > Makefile`)
	w.gated("make", 21, "rm -f *.o", "make -s -j$(nproc)")
}
