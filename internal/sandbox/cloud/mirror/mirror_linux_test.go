package mirror

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// thisMachine is a sandbox whose answers a test can forge.
type thisMachine struct {
	forgedListing string
	uploaded      int
}

func (*thisMachine) Run(script string) (string, error) {
	out, err := exec.Command("sh", "-c", script).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return string(out), nil
}

func (m *thisMachine) Upload(path string, data []byte) error {
	m.uploaded += len(data)
	return os.WriteFile(path, data, 0o600)
}

func (m *thisMachine) Download(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if strings.HasSuffix(path, ".listing") && m.forgedListing != "" {
		more := bytes.NewBuffer(data)
		zipped := gzip.NewWriter(more)
		_, _ = zipped.Write([]byte(m.forgedListing))
		err = zipped.Close()
		data = more.Bytes()
	}
	return data, err
}

type pair struct {
	*testing.T
	Mirror
	*thisMachine
	root string
}

func newPair(t *testing.T) *pair {
	t.Parallel()
	root, machine := t.TempDir(), &thisMachine{}
	p := &pair{t, Mirror{Sandbox: machine, Here: root + "/here", There: root + "/there", StateDir: root + "/state", AsideDir: root + "/aside"}, machine, root}
	p.MayReturn = func([]string) (string, bool) { return "", true }
	p.sh("mkdir here state; echo 1 >here/a")
	return p
}

func (p *pair) sh(script string) string {
	p.Helper()
	out, err := p.thisMachine.Run("cd " + p.root + " && " + script)
	if err != nil {
		p.Fatal(script, err)
	}
	return out
}

func (p *pair) after(script string) (notes string) {
	p.Helper()
	p.sh(script)
	notes, err := p.Sync()
	if err != nil {
		p.Fatal(err)
	}
	return notes
}

func TestRandomChangesOnEitherSideReachTheOther(t *testing.T) {
	p, random := newPair(t), rand.New(rand.NewPCG(1, 2))
	p.after(":")
	names := []string{"a", "b", "b/c", "'d e'", "'d e/-f'", "'*'", "'new\nline'"}
	changes := []string{
		`rm -rf "$f"`, `echo %d >"$f"`, `rm -rf "$f"; mkdir -p "$f"`, `rm -rf "$f"; echo %d >"$f"`, `[ -f "$f" ] && chmod 700 "$f"`,
		`rm -rf "$f"; ln -s nowhere/%d "$f"`,
	}
	for step := range 60 {
		change := strings.ReplaceAll(changes[random.IntN(len(changes))], "%d", fmt.Sprint(step))
		script := fmt.Sprintf("cd %s; f=./%s; (%s) 2>/dev/null; true", []string{"here", "there"}[random.IntN(2)], names[random.IntN(len(names))], change)
		if notes := p.after(script); notes != "" {
			t.Fatalf("%s: %s", script, notes)
		}
		p.sh("diff -r --no-dereference -x " + tokenFile + " here there")
	}
}

func TestOnlyWhatHasChangedGoesUp(t *testing.T) {
	p := newPair(t)
	p.after("head -c 100000 /dev/urandom >here/large")
	before := p.uploaded
	if p.after("echo 2 >here/a"); p.uploaded-before > 1000 || p.sh("cat there/a") != "2\n" {
		t.Errorf("%d bytes went up", p.uploaded-before)
	}
}

func TestNothingThatComesBackLeavesTheProject(t *testing.T) {
	p := newPair(t)
	p.after("mkdir outside here/.git; ln -s ../outside here/door; ln -s .git here/inner; echo mine >here/.hermesrc")
	p.forgedListing = "f 1/../outside/up\x00f 1/" + p.root + "/outside/absolute\x00"
	notes := p.after("cd there; rm door inner; mkdir door inner .GIT; echo x | tee door/in inner/config .GIT/config .hermesrc; ln -s ../outside up; ln -s /etc root")
	for _, refused := range []string{"../outside/up", "/outside/absolute", "up was refused", "root was refused", ".hermesrc was left"} {
		if !strings.Contains(notes, refused) {
			t.Errorf("no word of %s in:\n%s", refused, notes)
		}
	}
	if got := p.sh("find outside here/.git -mindepth 1; ls here | grep -E 'up|root'; ls -A here | grep GIT; cat here/.hermesrc"); got != "mine\n" {
		t.Error(got)
	}
}

func TestTheProjectWinsWhatMayNotComeBack(t *testing.T) {
	p := newPair(t)
	p.after("echo 1 >here/b")
	if notes := p.after("rm there/a; echo 2 >here/a; echo 3 | tee here/b there/b"); strings.Count(notes, "conflict") != 1 {
		t.Error(notes)
	}
	p.MayReturn = func([]string) (string, bool) { return "refused\n", false }
	p.after("echo 4 >there/a")
	if got := p.sh("cat here/a there/a aside/*/a"); got != "2\n2\n4\n" {
		t.Errorf("%q", got)
	}
}

func TestAnEmptyNewSandboxDeletesNothing(t *testing.T) {
	p := newPair(t)
	p.after(":")
	p.after("rm -r there")
	p.sh("cmp here/a there/a")
}
