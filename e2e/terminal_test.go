package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// screen is a program on a real pseudo-terminal.
type screen struct {
	*world
	cmd           *exec.Cmd
	master, slave *os.File

	mu   sync.Mutex
	text strings.Builder
	// seen is how much of the text earlier expectations have used up.
	seen int
	// grew is signalled when there is more text.
	grew chan struct{}
}

func (w *world) open(argv ...string) *screen { return w.attach(w.command(argv...)) }

func (w *world) attach(cmd *exec.Cmd) *screen {
	w.Helper()
	master, slave, err := pty.Open()
	w.must(err)
	w.must(pty.Setsize(master, &pty.Winsize{Rows: 40, Cols: 160}))
	s := &screen{world: w, cmd: cmd, master: master, slave: slave, grew: make(chan struct{}, 1)}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setctty = slave, slave, slave, true
	w.must(cmd.Start())
	w.Cleanup(func() {
		hangUp(cmd)
		_, _ = slave.Close(), master.Close()
		if w.Failed() {
			w.Logf("the terminal ended with:\n%q", tail(s.all()))
		}
	})
	go func() {
		for buf := make([]byte, 4096); ; {
			n, err := master.Read(buf)
			s.mu.Lock()
			s.text.Write(buf[:n])
			s.mu.Unlock()
			select {
			case s.grew <- struct{}{}:
			default:
			}
			if err != nil {
				return
			}
		}
	}()
	return s
}

// hangUp ends a program on a terminal. It repeats the signal, since bash sleeps through
// one that comes between its prompt and its read.
func hangUp(cmd *exec.Cmd) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // It ends by the signal.
	}()
	for {
		_ = cmd.Process.Signal(syscall.SIGHUP)
		select {
		case <-ended:
			return
		case <-time.After(3 * time.Second):
		}
	}
}

var styling = regexp.MustCompile(`\x1b[\[(][0-9;?]*[a-zA-Z]|\x1b[=>]|\x1b].*?\a|  +`)

func tail(text string) string {
	text = styling.ReplaceAllString(text, "")
	return text[max(0, len(text)-500):]
}

func (s *screen) all() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s *screen) send(keys string) *screen {
	s.Helper()
	_, err := s.master.WriteString(keys)
	s.must(err)
	return s
}

// expect waits for each text in turn, and returns what came up to the last.
func (s *screen) expect(texts ...string) string {
	s.Helper()
	from := s.seen
	for _, text := range texts {
		for deadline := time.After(patience); !strings.Contains(s.all()[s.seen:], text); {
			select {
			case <-s.grew:
			case <-deadline:
				s.Fatalf("the terminal never showed %q", text)
			}
		}
		s.seen += strings.Index(s.all()[s.seen:], text) + len(text)
	}
	return s.all()[from:s.seen]
}

// answer waits for a question and replies to it.
func (s *screen) answer(keys string) *screen {
	s.Helper()
	s.expect("[o]nce")
	return s.send(keys + "\r")
}

func (s *screen) exits(status int) {
	s.Helper()
	_ = s.cmd.Wait()
	if s.cmd.ProcessState.ExitCode() != status {
		s.Fatalf("%v, want %d", s.cmd.ProcessState, status)
	}
}
