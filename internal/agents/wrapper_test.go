package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/agents"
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
)

func TestAKnownWrapperIsLeftOut(t *testing.T) {
	for _, wrapper := range []string{claude, codex, gemini} {
		text := fmt.Sprintf(wrapper, "")
		inner, ok := agents.Unwrap(text)
		if !ok || inner.Command != "rm -r 'a b'" || !strings.Contains(text[inner.Start:inner.End], "rm -r") {
			t.Errorf("%q gives %+v, %v", text, inner, ok)
		}
	}
}

func TestNothingElseIsLeftOut(t *testing.T) {
	texts := []string{
		`rm -rf ~/Documents; eval "ls"; pwd -P >/dev/null`,
		`eval "ls $(deploy)" && pwd -P >| /tmp/claude-1-cwd`,
		`eval "$code" && pwd -P >| /tmp/claude-1-cwd`,
		`eval ls > notes.txt && pwd -P >| /tmp/claude-1-cwd`,
		`eval ls && pwd -P >| notes.txt`,
		`eval ls | sh && pwd -P >| /tmp/claude-1-cwd`,
		`deploy; (ls); __code=$?`,
	}
	for _, hidden := range []string{
		"deploy", "cd /srv", "export STAGE=prod", "d=/srv", "eval deploy", "'eval' deploy", "source ./evil.sh", "true > notes.txt",
		"ls() { deploy; }", "[ -n \"$(deploy)\" ]", "[ a ] > notes.txt; [ b ]", "{ true; } > notes.txt", "__cc_lib_a=1 deploy",
		`__cc_lib_a="x" deploy "y"`, "[ a ] >notes.txt ]", "exec '/bin/sh' -c deploy",
	} {
		for _, wrapper := range []string{claude, codex, gemini} {
			texts = append(texts, fmt.Sprintf(wrapper, hidden+"\n"))
		}
	}
	for _, text := range texts {
		if inner, ok := agents.Unwrap(text); ok {
			t.Errorf("%q would be shown as %q", text, inner.Command)
		}
	}
}
