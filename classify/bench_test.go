package classify_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/classify"
)

func BenchmarkLine(b *testing.B) {
	in := sample()
	in.Dir, _ = os.Getwd()
	in.Project, in.Disk = in.Dir, classify.OSDisk{}
	for name, text := range map[string]string{
		"ls": "ls -la", "pipeline": "go test ./... 2>&1 | tail -20", "git": `git add -A && git commit -m "Fix the parser"`, "delete": "rm -rf build dist",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				classify.Classify(text, in)
			}
		})
	}
}

func BenchmarkScript(b *testing.B) {
	const block = `name%[1]d=$(basename "$0")
step%[1]d() { for f in a b; do [ -f "$f" ] && cp "$f" "out/$f.%[1]d" || echo "no $f" >&2; done; }
case $(uname) in Linux) os=linux ;; *) os=other ;; esac
if command -v make >/dev/null; then step%[1]d | tee -a build.log; fi
`
	for _, size := range []int{10 << 10, 100 << 10, 1 << 20, 10 << 20} {
		var text strings.Builder
		for i := 0; text.Len() < size; i++ {
			fmt.Fprintf(&text, block, i)
		}
		in := sample()
		in.Disk = classify.OSDisk{}
		b.Run(fmt.Sprintf("%dKiB", size>>10), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if r := classify.Classify(text.String(), in); len(r.Findings) > 0 {
					b.Fatal(summary(r))
				}
			}
		})
	}
}

// BenchmarkRepeated shows that time and memory grow in step with a text that repeats one line.
func BenchmarkRepeated(b *testing.B) {
	lines := map[string]string{"delete": "rm -rf f%d\n", "append": "s+=word%d\n", "concatenate": "s=\"$s word%d\"\n", "write": "echo x >> f%d\n"}
	for name, line := range lines {
		for _, size := range []int{100 << 10, 1 << 20} {
			var text strings.Builder
			for i := 0; text.Len() < size; i++ {
				fmt.Fprintf(&text, line, i)
			}
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					classify.Classify(text.String(), sample())
				}
			})
		}
	}
}
