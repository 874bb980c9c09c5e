// Package proxy is the only way out of a sandbox that has a list of allowed hosts.
//
// The sandbox has no network but its own loopback. Each job starts with [Helper], which
// opens a port there and hands the listener out. This process then serves it.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/accept"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Around returns an opener whose sandbox gets the proxy, if the spec asks for one.
func Around(s *sandbox.Spec, open sandbox.Opener) sandbox.Opener {
	if s.AllowedHosts == nil {
		return open
	}
	return func(warn func(string)) (sandbox.Backend, error) {
		inner, err := open(warn)
		if err != nil {
			return nil, err
		}
		b := &backend{Backend: inner, hostFilter: &hostFilter{list: s.AllowedHosts, overseer: s.Site.Overseer}}
		if err := b.share(s.Reach.Image); err != nil {
			inner.Close()
			return nil, fmt.Errorf("the proxy for terminal.allowed_hosts could not be set up: %w", err)
		}
		return b, nil
	}
}

// backend starts each job through the helper.
type backend struct {
	sandbox.Backend
	hostFilter *hostFilter
	// dir is shared with the sandbox, which knows it as inside. Program is hermes-sh there.
	dir, inside, program string

	mu   sync.Mutex
	jobs int
}

func (b *backend) share(hasImage bool) (err error) {
	if b.dir, b.inside, err = b.Share(); err != nil {
		return err
	}
	if b.program, err = os.Executable(); err != nil || !hasImage {
		return err
	}
	content, err := os.ReadFile(b.program)
	b.program = b.inside + "/hermes-sh"
	return errors.Join(err, os.WriteFile(b.dir+"/hermes-sh", content, 0o755), os.Chmod(b.dir+"/hermes-sh", 0o755))
}

// listen makes the socket at which a job's helper calls.
func (b *backend) listen() (listener *net.UnixListener, name string, err error) {
	b.mu.Lock()
	b.jobs++
	name = fmt.Sprint("proxy", b.jobs)
	b.mu.Unlock()
	// The folder's own path may be too long for a socket's.
	dir, err := os.Open(b.dir)
	if err != nil {
		return nil, "", err
	}
	defer dir.Close()
	listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name)})
	if err != nil {
		return nil, "", err
	}
	listener.SetUnlinkOnClose(false)
	// The image's user need not be ours.
	return listener, name, os.Chmod(b.dir+"/"+name, 0o666)
}

// forwardedPorts are those of this machine that are listed. They are opened inside too,
// for the clients that know nothing of proxies.
func (b *backend) forwardedPorts() string {
	var ports []string
	for _, entry := range b.hostFilter.list {
		if entry.IsLoopback() && entry.Port != 0 {
			ports = append(ports, strconv.Itoa(int(entry.Port)))
		}
	}
	return strings.Join(ports, ",")
}

// Start implements [sandbox.Backend].
func (b *backend) Start(j sandbox.Job) (sandbox.Process, error) {
	listener, name, err := b.listen()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	// The folder goes at the end.
	context.AfterFunc(ctx, func() { _ = errors.Join(listener.Close(), os.Remove(b.dir+"/"+name)) })
	s := &server{hostFilter: b.hostFilter, ctx: ctx}
	// On a terminal a person has seen the question, and a program may be drawing the screen.
	if !j.Terminal {
		if s.stderr, err = sandbox.Duplicate(j.Stdio()[2]); err != nil {
			cancel()
			return nil, err
		}
	}
	p := &job{end: func() {
		cancel()
		_ = s.stderr.Close()
	}}
	go func() { s.report(accept.Each(listener, accept.Patience, s.meet)) }()
	j.Args = slices.Concat([]string{"hermes-sh", helperFlag, b.inside + "/" + name, b.forwardedPorts(), j.Path}, j.Args)
	j.Path = b.program
	if p.Process, err = b.Backend.Start(j); err != nil {
		p.end()
		return nil, err
	}
	return p, nil
}

// job has a way out for as long as it runs.
type job struct {
	sandbox.Process
	end func()
}

func (p *job) Wait() (int, error) {
	defer p.end()
	return p.Process.Wait()
}
