package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// night runs so many commands of several kinds, as an agent would.
const night = `import glob, subprocess, sys
files = glob.glob("**/*.go", recursive=True)
for n in range(int(sys.argv[1])):
    file = files[n % len(files)]
    lines = [f"sed -i '1i// {n}' {file}", f"cat {file}", f"echo {n} >> {file}", f"cp {file} copy{n}", "git push --force origin main"]
    subprocess.call(["/bin/bash", "-c", lines[n % 5 if n % 100 < 5 else n % 4]], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
`

var subcommands = []string{
	"approvals list", "approvals pending", "blame net", "check ls", "checkpoints list", "checkpoints status", "checkpoints prune",
	"checkpoints verify", "doctor", "log", "review", "review --all", "review --diff", "review --html=../page.html", "review --json",
	"rules", "sandboxes list", "sessions", "status", "tools --summary", "undo --session --yes", "redo --yes", "undo --yes", "version",
}

// BenchmarkSubcommands times each of them once, after a night of 10 commands and after one of 1,000.
func BenchmarkSubcommands(b *testing.B) {
	for _, commands := range []string{"10", "1000"} {
		b.Run(commands, func(b *testing.B) {
			w := newWorkshop(b)
			w.sh(`cp -r "$(go env GOROOT)/src/net" "$(go env GOROOT)/src/crypto" .; chmod -R u+w .; git add .; git commit -qm one`)
			check(b, os.WriteFile(w.root+"/home/night.py", []byte(night), 0o644))
			w.time("hermes-sh", "run", "--", "/usr/bin/python3", "../night.py", commands)
			for _, words := range subcommands {
				script := "hermes-sh " + words + " > /dev/null"
				if words == "doctor" {
					script += " || true" // It fails where something is not set up, and has done its work all the same.
				}
				took := w.sh(script)
				b.ReportMetric(took.Seconds()*1000, strings.ReplaceAll(words, " ", "_")+"-ms")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkHooks times each kind of call of Claude Code's hook, with 1 kB and with 1 MB of source code in it.
func BenchmarkHooks(b *testing.B) {
	w := newWorkshop(b)
	dir := w.root + "/home/app"
	check(b, os.WriteFile(dir+"/.env", []byte("API_KEY=sk_live_"+strings.Repeat("a1B2", 6)+"\n"), 0o600))
	source, err := w.command("sh", "-c", `cat "$(go env GOROOT)"/src/net/http/*.go`).Output()
	check(b, err)
	for size, bytes := range map[string]int{"1kB": 1000, "1MB": 1_000_000} {
		text := string(source[:bytes])
		quoted := func(text string) string {
			encoded, err := json.Marshal(text)
			check(b, err)
			return string(encoded)
		}
		const before, after = `"hook_event_name":"PreToolUse",`, `"hook_event_name":"PostToolUse",`
		for kind, fields := range map[string]string{
			"prompt":  `"hook_event_name":"UserPromptSubmit","prompt":` + quoted(text),
			"command": before + `"tool_name":"Bash","tool_input":{"command":` + quoted("cat > f <<'END'\n"+text+"\nEND") + "}",
			"write":   before + `"tool_name":"Write","tool_input":{"file_path":"f","content":` + quoted(text) + "}",
			"mcp":     before + `"tool_name":"mcp__notes__save_page","tool_input":{"body":` + quoted(text) + "}",
			"read":    after + `"tool_name":"Read","tool_input":{"file_path":"f"},"tool_response":{"content":` + quoted(text) + "}",
		} {
			check(b, os.WriteFile(dir+"/../call", fmt.Appendf(nil, `{"session_id":"s","cwd":%s,%s}`, quoted(dir), fields), 0o600))
			var times []time.Duration
			for range 5 {
				times = append(times, w.sh("exec hermes-sh hook claude-code < ../call"))
			}
			slices.Sort(times)
			b.ReportMetric(times[2].Seconds()*1000, kind+"-"+size+"-ms")
		}
	}
	b.ReportMetric(0, "ns/op")
}
