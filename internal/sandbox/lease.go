package sandbox

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sys/durable"
)

// oncePrefix starts the name of a sandbox that serves one process.
const oncePrefix = "hermes-sh-once-"

func onceName() string { return oncePrefix + strings.ToLower(rand.Text()[:12]) }

// lease marks a sandbox as in use for as long as this process lives, and has the
// folder that is shared with it.
type lease struct {
	name, dir string
	release   func()
	shares    []string
}

// leases is the folder with one lease for each sandbox.
type leases string

func (s *Spec) leases() leases { return leases(s.site.Home.Own("sandboxes")) }

// exclusively keeps other processes from making or removing sandboxes meanwhile.
func (all leases) exclusively(f func() error) error {
	unlock, err := durable.Lock(string(all)+"/lock", durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	return f()
}

func (all leases) take(name string) (l *lease, err error) {
	l = &lease{name: name, dir: filepath.Join(string(all), name)}
	if l.release, err = durable.Lock(l.dir+"/used", durable.Shared); err != nil {
		return nil, err
	}
	// The sandbox's user need not be ours, and the folders above keep all others out.
	return l, errors.Join(os.Chtimes(l.dir+"/used", time.Now(), time.Now()), os.MkdirAll(l.shared(), 0o755), os.Chmod(l.shared(), 0o755))
}

// idle reports whether no process uses a sandbox, and when one last began to.
func (all leases) idle(name string) (since time.Time, idle bool) {
	file := filepath.Join(string(all), name, "used")
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}, true
	}
	unlock, err := durable.Lock(file, durable.IfFree)
	if err != nil {
		return time.Time{}, false
	}
	unlock()
	return info.ModTime(), true
}

func (all leases) remove(name string) { _ = os.RemoveAll(filepath.Join(string(all), name)) }

// sweep removes the folders of killed processes that had a sandbox to themselves.
func (all leases) sweep() {
	entries, _ := os.ReadDir(string(all))
	for _, e := range entries {
		if _, idle := all.idle(e.Name()); idle && strings.HasPrefix(e.Name(), oncePrefix) {
			all.remove(e.Name())
		}
	}
}

func (l *lease) shared() string { return l.dir + "/shared" }

func (l *lease) bind() string { return l.shared() + ":" + sharedDir + ":ro" }

// Share implements [Backend].
func (l *lease) Share() (host, inside string, err error) {
	if runtime.GOOS != "linux" {
		return "", "", errors.New("an interactive shell or a whole agent in a container needs a Linux host; use -c, or run --commands-only")
	}
	if host, err = os.MkdirTemp(l.shared(), ""); err != nil {
		return "", "", err
	}
	l.shares = append(l.shares, host)
	return host, sharedDir + "/" + filepath.Base(host), os.Chmod(host, 0o755)
}

func (l *lease) isOnce() bool { return strings.HasPrefix(l.name, oncePrefix) }

// Close implements [Backend].
func (l *lease) Close() {
	if l.isOnce() {
		l.shares = []string{l.dir}
	}
	for _, dir := range l.shares {
		_ = os.RemoveAll(dir)
	}
	l.release()
}
