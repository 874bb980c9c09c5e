package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh/internal/cli"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// The exit statuses of check.
const allow, ask, block = 0, 3, 4

// world is a home folder with a project in it, which has the folder victim. Subcommands run in the
// test's own process, so these tests are not parallel, and use none that starts a shell.
type world struct {
	*testing.T
	root, home, dir string
}

func newWorld(t *testing.T) world {
	root := project.Real(t.TempDir())
	w := world{T: t, root: root, home: root + "/home", dir: root + "/home/app"}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "PATH" && name != "CI" {
			t.Setenv(name, "") // This has it restored afterwards.
			w.must(os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", w.home)
	t.Setenv("HERMES_REAL_SHELL", "bash")
	w.write("go.mod", "module app\n")
	w.write("victim/file", "precious")
	w.config("approvals: {mode: manual}")
	t.Chdir(w.dir)
	return w
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) write(name, content string) {
	w.Helper()
	path := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, []byte(content), 0o755))
}

func (w world) config(text string) { w.write("../.hermes/config.yaml", text+"\n") }

// setUp runs a script, which may use git.
func (w world) setUp(script string) {
	w.Helper()
	testenv.Need(w, "git")
	cmd := exec.Command("sh", "-ec", script)
	cmd.Env = append(os.Environ(), "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
}

type result struct {
	*testing.T
	args           []string
	stdout, stderr string
	status         int
}

func (w world) hermes(args ...string) result { return w.feed("", args...) }

// feed runs a subcommand with some text on its stdin.
func (w world) feed(stdin string, args ...string) result {
	w.Helper()
	w.write("../../stdin", stdin)
	w.write("../../stdout", "")
	w.write("../../stderr", "")
	for name, stream := range map[string]**os.File{"stdin": &os.Stdin, "stdout": &os.Stdout, "stderr": &os.Stderr} {
		file, err := os.OpenFile(w.root+"/"+name, os.O_RDWR, 0)
		w.must(err)
		original := *stream
		*stream = file
		defer func() { *stream, _ = original, file.Close() }()
	}
	status := cli.Main(append([]string{"hermes-sh"}, args...))
	return result{T: w.T, args: args, stdout: w.read("../../stdout"), stderr: w.read("../../stderr"), status: status}
}

func (w world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, name))
	w.must(err)
	return string(data)
}

// is checks the exit status, and that the output has each of the texts.
func (r result) is(status int, texts ...string) result {
	r.Helper()
	if r.status != status {
		r.Errorf("%q exits %d, want %d\n%s%s", r.args, r.status, status, r.stdout, r.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.Errorf("%q does not print %q\n%s%s", r.args, text, r.stdout, r.stderr)
		}
	}
	return r
}

func (r result) lacks(text string) {
	r.Helper()
	if strings.Contains(r.stdout+r.stderr, text) {
		r.Errorf("%q prints %q\n%s%s", r.args, text, r.stdout, r.stderr)
	}
}

type finding struct {
	Rule, Level, File string
	Line, Column      int
	Context           map[string]string
}

// findings returns what check makes of its arguments.
func (w world) findings(args ...string) []finding {
	w.Helper()
	var report struct{ Findings []finding }
	r := w.hermes(append([]string{"check", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		w.Fatalf("%v: %s%s", err, r.stdout, r.stderr)
	}
	return report.Findings
}
