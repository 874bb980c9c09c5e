package e2e

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

var generate = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "run", "../packaging", sharedDir()+"/generated").CombinedOutput()
})

// generated returns the folder with the man pages and the completions.
func (w *world) generated() string {
	if out, err := generate(); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	return sharedDir() + "/generated"
}

func TestTheManPage(t *testing.T) {
	w := parallelWorld(t)
	dir := w.generated() + "/man/"
	for page, texts := range map[string][]string{
		"hermes-sh.1":       {"EXIT STATUS", "HERMES_HOME", "hermes-sh-run(1)", "--no-checkpoints"},
		"hermes-sh-run.1":   {"hermes-sh run --sandbox -- claude", "--no-exec-gate"},
		"hermes-sh-check.1": {"check 'git push --force'"},
	} {
		if r := w.feed("", "env", "MANWIDTH=2000", testenv.Need(t, "man"), "--warnings", "--local-file", dir+page).is(0, texts...); r.stderr != "" {
			t.Error(r.stderr)
		}
	}
}

func TestCompletions(t *testing.T) {
	eachShell(t, func(w *world, name string) {
		const bashCompletion = "/usr/share/bash-completion/bash_completion"
		if _, err := os.Stat(bashCompletion); err != nil && name == "bash" {
			testenv.Missing(w, "bash-completion")
		}
		dir := w.generated() + "/completions"
		w.write("../bin/hermes-sh", "#!/bin/sh\ncase $1 in __complete*) exec "+binary+" \"$@\" ;; esac\necho \"[$*]\"\n")
		w.write("../bin/some-agent", "")
		w.env = append(w.env, "PATH="+w.home+"/bin:/usr/bin:/bin")
		w.rcFiles(name, map[string]string{
			"bash": "source " + bashCompletion + "; source " + dir + "/hermes-sh.bash",
			"zsh":  "fpath=(" + dir + " $fpath); autoload -U compinit; compinit -u",
			"fish": "source " + dir + "/hermes-sh.fish",
		}[name])
		s := &shell{screen: w.open(name), name: name}
		s.prompt()
		for _, whole := range []string{
			"checkp|oints", "checkpoints pr|une", "--mode ma|nual", "--backe|nd", "log --verd|ict", "log --by pers|on", "init cla|ude-code",
			"run --sandb|ox", "run -- some-a|gent", "undo -- go.m|od",
		} {
			typed, rest, _ := strings.Cut(whole, "|")
			s.run("hermes-sh "+typed+"\t", "["+typed+rest+"]")
		}
	})
}
