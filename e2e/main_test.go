// Package e2e tests the built program with real shells, terminals and tools.
// Nothing here runs a catastrophic command: the dangerous stand-in is deleting a
// folder of the test's own.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

var binary string

// patience is how long a test waits for something that should happen at once.
const patience = 45 * time.Second

// jailedVar gives the built program to a test that runs again inside a jail.
const jailedVar = "E2E_JAILED"

// jailsHomes has the worlds of a jail. Agents behave differently when their home is in a temporary folder.
const jailsHomes = "/home"

// raceVar has the program built with the race detector. It then runs in no image.
const raceVar = "E2E_RACE"

func TestMain(m *testing.M) {
	// The shells under test must not inherit these as ignored, as they would under nohup.
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	// A test waits for a terminal, a server or the disk about half of its time. A -parallel that is given wins.
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
	binary = os.Getenv(jailedVar)
	if binary != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "e2e-bin-")
	if err == nil {
		binary = dir + "/hermes-sh"
		err = errors.Join(buildPrograms(dir), os.Chmod(dir, 0o755))
	}
	status := 1
	if err != nil {
		fmt.Println(err)
	} else {
		status = m.Run()
	}
	if dir != "" {
		_, _ = os.RemoveAll(dir), os.RemoveAll(sharedDir())
	}
	os.Exit(status)
}

func buildPrograms(dir string) error {
	race, cgo := "-race=false", "CGO_ENABLED=0"
	if os.Getenv(raceVar) != "" {
		race, cgo = "-race", "CGO_ENABLED=1"
	}
	// Debugging information takes half of the linker's time.
	build := exec.Command("go", "build", race, "-ldflags=-w", "-o", dir, "../cmd/...")
	build.Env, build.Stderr = append(os.Environ(), cgo), os.Stderr
	return build.Run()
}

// sharedDir has what is made once for all tests.
func sharedDir() string { return filepath.Dir(binary) + "-shared" }

// world is a home folder with a project in it, which has the folder victim.
type world struct {
	testing.TB
	root, home, dir string
	env             []string
	// account, if not nil, is who runs the commands.
	account *syscall.Credential
	// prefix, if not nil, is a command that each one is started through.
	prefix []string
}

func newWorld(t testing.TB) *world {
	t.Helper()
	parent := os.TempDir()
	if os.Getenv(jailedVar) != "" {
		parent = jailsHomes
	}
	root, err := os.MkdirTemp(parent, "e2e-")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	w := &world{TB: t, root: root, home: root + "/home", dir: root + "/home/app"}
	w.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	w.env = []string{
		"HOME=" + w.home, "PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "TERM=xterm", "LANG=C.UTF-8", "HERMES_REAL_SHELL=bash",
		"GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com",
	}
	if os.Getenv(raceVar) != "" {
		w.watchForRaces()
	}
	w.write("go.mod", "module app\n\ngo 1.26\n")
	w.write("victim/file", "precious")
	w.config("approvals: {mode: manual}")
	return w
}

func (w *world) watchForRaces() {
	w.env = append(w.env, "GORACE=atexit_sleep_ms=0 log_path="+w.root+"/race")
	w.Cleanup(func() {
		reports, _ := filepath.Glob(w.root + "/race.*")
		for _, file := range reports {
			report, _ := os.ReadFile(file)
			w.Errorf("%s", report)
		}
	})
}

func parallelWorld(t *testing.T) *world {
	t.Parallel()
	return newWorld(t)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) write(name, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(content), 0o755))
}

func (w *world) config(text string) { w.write("../.hermes/config.yaml", text+"\n") }

func (w *world) read(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

func (w *world) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

// victimIs checks whether the folder is there, with its content.
func (w *world) victimIs(there bool) {
	w.Helper()
	if got := w.read("victim/file") == "precious"; got != there {
		w.Fatalf("victim is there: %v, want %v", got, there)
	}
}

// unprivileged makes the commands run as someone who is not root.
func (w *world) unprivileged() {
	if os.Geteuid() == 0 {
		w.must(exec.Command("chown", "-R", "65534:65534", w.root).Run())
		w.account = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
}

// command has no controlling terminal, and is killed if it hangs.
func (w *world) command(argv ...string) *exec.Cmd {
	w.Helper()
	argv = slices.Concat(w.prefix, argv)
	path := binary
	if argv[0] != "hermes-sh" {
		path = testenv.Need(w, argv[0])
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, argv[1:]...)
	cmd.Args[0], cmd.Dir, cmd.Env, cmd.WaitDelay = argv[0], w.dir, append([]string{"PWD=" + w.dir}, w.env...), time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: w.account}
	return cmd
}

type result struct {
	testing.TB
	stdout, stderr, end string
	status              int
}

func (w *world) finish(cmd *exec.Cmd) result {
	w.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.Fatal(err)
	}
	return result{w.TB, stdout.String(), stderr.String(), cmd.ProcessState.String(), cmd.ProcessState.ExitCode()}
}

func (w *world) feed(stdin string, argv ...string) result {
	w.Helper()
	cmd := w.command(argv...)
	cmd.Stdin = strings.NewReader(stdin)
	return w.finish(cmd)
}

func (w *world) hermes(args ...string) result {
	w.Helper()
	return w.feed("", append([]string{"hermes-sh"}, args...)...)
}

// bare runs set-up code in a shell that is not governed.
func (w *world) bare(script string) string {
	w.Helper()
	return w.feed("", "bash", "-ec", script).is(0).stdout
}

// is checks the exit status, and that the output has each of the texts.
func (r result) is(status int, texts ...string) result {
	r.Helper()
	if r.status != status {
		r.Fatalf("%s, want %d\nstdout: %s\nstderr: %s", r.end, status, r.stdout, r.stderr)
	}
	return r.has(texts...)
}

func (r result) has(texts ...string) result {
	r.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.Fatalf("want %q\nstdout: %s\nstderr: %s", text, r.stdout, r.stderr)
		}
	}
	return r
}

func (r result) lacks(text string) result {
	r.Helper()
	if strings.Contains(r.stdout+r.stderr, text) {
		r.Fatalf("do not want %q\nstdout: %s\nstderr: %s", text, r.stdout, r.stderr)
	}
	return r
}

// after returns the word that follows a text in the output.
func (r result) after(text string) string {
	r.Helper()
	_, rest, _ := strings.Cut(r.has(text).stdout+r.stderr, text)
	return strings.Trim(strings.Fields(rest)[0], "`")
}

// eventually looks again and again at something that sends no word when it changes.
func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	const shortestRest, longestRest = 10 * time.Millisecond, 300 * time.Millisecond
	for deadline := time.Now().Add(patience); ; {
		began := time.Now()
		if holds() {
			return
		}
		if began.After(deadline) {
			w.Fatal("never happened: " + what)
		}
		// A look that starts a program would otherwise take a processor from what it waits for.
		time.Sleep(min(max(4*time.Since(began), shortestRest), longestRest))
	}
}

// need skips the test unless all the programs are there. One that a test starts itself
// is looked for anyway; this is for those that its commands go on to start.
func (w *world) need(programs ...string) {
	w.Helper()
	for _, program := range programs {
		testenv.Need(w, program)
	}
}

// The ports that tests get lie below those that the system hands out by itself. Otherwise another
// test's listener could be given one while its server is still starting.
const lowestPort, portCount = 20000, 10000

var (
	// firstPort keeps two runs on one machine apart.
	firstPort  = rand.IntN(portCount)
	portsGiven atomic.Int64
)

// freePort returns one that nothing listens on, and that no other test gets.
func freePort(t testing.TB) int {
	t.Helper()
	for range portCount {
		port := lowestPort + (firstPort+int(portsGiven.Add(1)))%portCount
		if free, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && free.Close() == nil {
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}
