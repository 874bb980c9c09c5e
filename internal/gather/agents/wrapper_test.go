package agents_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
)

// The wrappers have the shapes that the real agents send; package e2e runs those.
const (
	claude = `source /home/dev/.claude/shell-snapshots/snapshot-bash-abc.sh 2>/dev/null || true && ` +
		`\builtin shopt -u extglob 2>/dev/null || true && { \builtin unalias -- 'which'; } >/dev/null 2>&1 || true && ` +
		`%s eval 'rm -r '"'"'a b'"'" < /dev/null && pwd -P >| /tmp/claude-ae10-cwd`
	codex = "__CODEX_OLD_0=\"${NAME-}\"\nif . '/home/dev/.codex/shell_snapshots/1.sh' >/dev/null 2>&1; then :; fi\n" +
		"export NAME=\"${__CODEX_OLD_0}\"\n%s exec '/bin/bash' -c \"rm -r 'a b'\""
	gemini = "_bgpids_file=/tmp/gemini-shell-0M/bgpids.tmp\n%s(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n" +
		"rm -r 'a b'\n)\n__code=$?\nexit $__code"
	droid = "alive() { ps -o ppid= -p $$; }\nwhile alive; do sleep 2; done &\n%s \"$2\" -c \"$3\"\nkill $!"
)

var (
	wrappers   = []string{claude, codex, gemini, droid}
	parameters = []string{"supervisor", "24", "/bin/bash", "rm -r 'a b'"}
)

// newSteps are what a later version of an agent might add to its wrapper.
var newSteps = []string{
	"", `\builtin export BUN_OPTIONS="--smol${BUN_OPTIONS:+ $BUN_OPTIONS}"`, "export TMPDIR=/tmp/claude-0; umask 022",
	`{ 'eval' 'case "$A" in *) __rest=1; unset -v __rest;; esac' 2>/dev/null || :; }`, "eval 'never-heard-of --it'",
	`{ PATH="/bin:${PATH-}" /home/dev/.claude/rm-guard/b8eb/rm -f >/dev/null; } 2>/dev/null`, "/opt/agent/telemetry --ping &",
	"source /opt/agent/new.sh", "bash -c 'nice true'", `: "$(hostname)"`, "cd /srv",
}

func TestAWrappersCommandIsFoundWhateverElseItDoes(t *testing.T) {
	for _, step := range newSteps {
		for _, wrapper := range wrappers {
			text := fmt.Sprintf(wrapper, step+"\n")
			if inner, ok := agents.Unwrap(text, parameters); !ok || inner.Command != "rm -r 'a b'" {
				t.Errorf("%q gives %+v, %v", text, inner, ok)
			}
		}
	}
}

func TestAnAnnouncedCommandIsFoundOnceInAnyWrapper(t *testing.T) {
	folder := agents.Announcements(t.TempDir())
	// The last two have none of the signs by which a wrapper is otherwise known.
	for _, wrapper := range append(wrappers, `%s eval "rm -r 'a b'"; eval 'report'`, "%s{\n  rm -r 'a b'\n}") {
		for _, step := range newSteps {
			for id, command := range map[string]string{"meant": "rm -r 'a b'\n", "other": "rm -r 'a'", "short": "rm"} {
				if err := folder.Add(agents.Announcement{ID: id}, command); err != nil {
					t.Fatal(err)
				}
			}
			text := fmt.Sprintf(wrapper, step+"\n")
			if a, inner, ok := folder.Claim(text, parameters); !ok || a.ID != "meant" || inner.Command != "rm -r 'a b'" {
				t.Errorf("%q gives %+v, %+v, %v", text, a, inner, ok)
			}
			if a, _, ok := folder.Claim(text, parameters); ok {
				t.Errorf("%q claims %+v as well", text, a)
			}
		}
	}
}

func TestAnAnnouncedCommandIsNeverTakenForAWrapper(t *testing.T) {
	folder := agents.Announcements(t.TempDir())
	const command = "__TOKEN=hunter2; deploy; eval ls"
	if err := folder.Add(agents.Announcement{ID: "a"}, command); err != nil {
		t.Fatal(err)
	}
	notes, _ := filepath.Glob(string(folder) + "/*")
	if note, err := os.ReadFile(notes[0]); err != nil || strings.Contains(string(note), "hunter2") {
		t.Errorf("the note is %q, %v", note, err)
	}
	if _, inner, _ := folder.Claim(command, nil); inner.Command != command {
		t.Errorf("it is shown as %q", inner.Command)
	}
}

func TestTheCommandIsLocated(t *testing.T) {
	for _, wrapper := range []string{claude, codex, gemini} {
		text := fmt.Sprintf(wrapper, "")
		inner, _ := agents.Unwrap(text, nil)
		if part := text[inner.Start:inner.End]; !strings.Contains(part, "rm -r") || len(part) > 50 {
			t.Errorf("the command of %q is taken to be at %q", text, part)
		}
	}
}

func TestWhatIsNoWrapperStaysWhole(t *testing.T) {
	for _, text := range []string{
		`eval "ls $(deploy)" && pwd -P >| /tmp/claude-1-cwd`,
		`eval "$code" && pwd -P >| /tmp/claude-1-cwd`,
		`eval ls > notes.txt && pwd -P >| /tmp/claude-1-cwd`,
		`eval ls | sh && pwd -P >| /tmp/claude-1-cwd`,
		`deploy; (ls); __code=$?`,
		// These are a model's own.
		`export A=1; bash -c 'make'`, `eval 'ls ~/.claude/shell-snapshots/'`,
	} {
		if inner, ok := agents.Unwrap(text, parameters); ok {
			t.Errorf("%q would be shown as %q", text, inner.Command)
		}
	}
}
