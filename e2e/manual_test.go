package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/cli"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
)

func TestEachHelpHasExamplesAndEveryOption(t *testing.T) {
	w := parallelWorld(t)
	d := cli.Describe()
	var names []string
	for _, c := range d.Commands {
		names = append(names, c.Name)
		w.hermes(c.Name, "--help").is(0, "\nExample").has(c.Options[:len(c.Options)-1]...).has(c.Verbs...)
	}
	w.hermes("--help").is(0, "\nExample").has(d.Shell.Options...)
	if !slices.Equal(names, shellargs.Subcommands) {
		t.Errorf("the commands are %v, but the classifier knows %v", names, shellargs.Subcommands)
	}
}

func (w *world) generated() string {
	out, err := exec.Command("go", "run", "../packaging", w.root+"/generated").CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	return w.root + "/generated"
}

func TestTheManPage(t *testing.T) {
	w := parallelWorld(t)
	r := w.feed("", "man", "--warnings", "--local-file", w.generated()+"/hermes-sh.1").is(0, "hermes-sh run --sandbox -- claude", "check 'git push --force'", "EXIT STATUS")
	if r.stderr != "" {
		t.Error(r.stderr)
	}
}

func TestCompletions(t *testing.T) {
	eachShell(t, func(w *world, name string) {
		dir := w.generated() + "/completions"
		w.write("../bin/hermes-sh", "#!/bin/sh\necho \"[$*]\"\n")
		w.write("../bin/some-agent", "")
		w.env = append(w.env, "PATH="+w.home+"/bin:/usr/bin:/bin")
		w.rcFiles(name, map[string]string{
			"bash": "source " + dir + "/hermes-sh.bash",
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
