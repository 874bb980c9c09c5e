package interceptor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/sys/terminal"
	"github.com/hermes-sh/hermes-sh/internal/sys/wire"
)

// session is the supervisor of an interactive shell or a run.
type session struct {
	guard *guard.Guard
	// dir is private, and holds the socket, the hooks and the links. The session's
	// program knows it as inside.
	dir, inside string
	// box is the sandbox that the program is in, and lent one that only its shells use.
	box      *box
	lent     *sandbox.Reach
	listener net.Listener
	// relay is nil when there is no terminal.
	relay *terminal.Relay
	isRun bool
	// line is the interactive line that is running.
	line atomic.Pointer[guard.Line]
	// allowed, if not nil, tells the exec gate what a client has been allowed.
	allowed func(client net.Conn, line *guard.Line)
}

// maxSocketDir keeps the socket's path within what the kernel accepts.
const maxSocketDir = 60

func openSession(g *guard.Guard, isRun bool, b *box) (*session, error) {
	s := &session{guard: g, isRun: isRun, box: b}
	if b != nil {
		return s, s.share()
	}
	var errs error
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), os.TempDir(), "/tmp", "/dev/shm"} {
		if parent == "" || len(parent) > maxSocketDir {
			continue
		}
		var err error
		if s.dir, err = os.MkdirTemp(parent, "hermes-sh-"); err == nil {
			if s.listener, err = net.Listen("unix", s.dir+"/socket"); err == nil {
				s.inside = s.dir
				return s, nil
			}
			_ = os.Remove(s.dir)
		}
		errs = errors.Join(errs, err)
	}
	return nil, errs
}

// share puts the session's folder where its sandbox sees it.
func (s *session) share() (err error) {
	if s.dir, s.inside, err = s.box.Share(); err != nil {
		return err
	}
	// The folder's own path may be too long for a socket's.
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/socket", dir.Fd())})
	if err == nil {
		listener.SetUnlinkOnClose(false)
		s.listener = listener
	}
	return err
}

// expose opens the session's files to an image's user, who need not be ours.
func (s *session) expose() error {
	if !s.box.hasImage() {
		return nil
	}
	return filepath.WalkDir(s.dir, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || e.Type() == fs.ModeSymlink:
			return err
		case e.IsDir() || e.Type().IsRegular():
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o666)
	})
}

// reach returns what the session's program can touch, or nil on the host and
// where there is no session.
func (s *session) reach() *sandbox.Reach {
	if s == nil || s.box == nil {
		return nil
	}
	return s.box.reach
}

func (s *session) close() {
	s.relay.Close()
	_ = s.listener.Close()
	_ = os.RemoveAll(s.dir)
}

func (s *session) serve() {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		go s.converse(conn)
	}
}

// converse decides one client's commands. A client can only ask: no message
// answers a question or changes the session.
func (s *session) converse(conn net.Conn) {
	defer conn.Close()
	limited := &io.LimitedReader{R: conn, N: 2 * classify.MaxSize}
	in, out := wire.NewDecoder(limited), wire.NewEncoder(conn)
	var o origin
	if in.Decode(&o) != nil {
		return
	}
	sameScreen := s.relay != nil && o.Terminal == s.relay.Device()
	hello := greeting{Platform: s.guard.Platform, Lent: s.lent, Decides: s.isRun || s.box != nil || o.Way != audit.Interactive && (sameScreen || o.Terminal == "")}
	if sameScreen || s.isRun {
		hello.Mode, hello.Yolo, hello.Grants = s.guard.Session.Mode, s.guard.Yolo(), s.guard.Session.Grants()
	}
	if out.Encode(hello) != nil || !hello.Decides {
		return
	}
	// A question is withdrawn when the process that it is about has gone.
	ctx, cancel := context.WithCancel(context.Background())
	submissions := make(chan submission)
	go func() {
		defer close(submissions)
		defer cancel()
		for {
			var next submission
			if limited.N = 2 * classify.MaxSize; in.Decode(&next) != nil {
				return
			}
			submissions <- next
		}
	}()
	o.Agent = o.Agent || s.isRun
	if o.Way == audit.Interactive {
		o.Way = audit.Stdin
	}
	o.Sandbox = cmp.Or(s.reach(), o.Sandbox)
	j := newLocalJudge(ctx, s.guard, o, s.guard.PlaceIn(o.Sandbox, o.Dir))
	var lines *guard.Line
	for next := range submissions {
		j.within = s.line.Load()
		v := j.decide(next)
		if v.Allowed && s.allowed != nil && o.Way == audit.Stdin {
			lines = v.Line.After(lines)
			s.allowed(conn, lines)
		}
		_ = out.Encode(verdictMessage{v.Allowed, v.Message}) // If the client has gone, the next read ends this.
	}
}

// environ returns the environment of the session's program.
func (s *session) environ(env []string, more ...string) []string {
	return environ.With(env, append(more, sessionVar+"="+s.inside+"/socket")...)
}
