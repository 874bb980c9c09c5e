package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/hosts"
)

// A program opens many connections for one thing, so an answer holds for a while.
const (
	yesHolds = time.Minute
	noHolds  = 2 * time.Second
)

// refusal is a connection that was not allowed, with what the overseer said.
type refusal string

func (r refusal) Error() string { return string(r) }

// hostFilter decides connections and makes them.
type hostFilter struct {
	list     hosts.List
	overseer sandbox.Overseer
	// answers has an *answer for each target.
	answers sync.Map
}

type answer struct {
	sync.Mutex
	isGiven bool
	refusal refusal
	until   time.Time
}

// decide asks once for the connections that come together.
func (g *hostFilter) decide(ctx context.Context, to hosts.Target) refusal {
	stored, _ := g.answers.LoadOrStore(to, &answer{})
	a := stored.(*answer)
	a.Lock()
	defer a.Unlock()
	isListed := g.list.Has(to)
	if a.isGiven && (isListed && a.refusal == "" || time.Now().Before(a.until)) {
		return a.refusal
	}
	a.isGiven = true
	a.refusal = ""
	if message, isAllowed := g.overseer.MayReach(ctx, to, isListed); !isAllowed {
		a.refusal = refusal(cmp.Or(message, "hermes-sh: denied: "+to.String()+"\n"))
	}
	a.until = time.Now().Add(yesHolds)
	if a.refusal != "" {
		a.until = time.Now().Add(noHolds)
	}
	return a.refusal
}

// dial looks a name up only once it is allowed, since the lookup itself could carry data out.
// It connects to the very address that it has checked.
func (g *hostFilter) dial(ctx context.Context, to hosts.Target) (net.Conn, error) {
	// A command that waits for its own server to come up is no question.
	if to.IsLoopback() && !g.list.Has(to) && !listensOn(to.Port) {
		return nil, fmt.Errorf("nothing listens on %s", to)
	}
	if refused := g.decide(ctx, to); refused != "" {
		return nil, refused
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", to.Host)
	for _, address := range addresses {
		if !g.list.MayLeadTo(to, address) {
			return nil, refusal(fmt.Sprintf("hermes-sh: blocked: %s resolves to %s, which is not a public address\n"+
				"  A person can add that address to terminal.allowed_hosts.\n", to.Host, address.Unmap()))
		}
	}
	for _, address := range addresses {
		dialer := net.Dialer{Timeout: 15 * time.Second}
		conn, failure := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address.Unmap(), to.Port).String())
		if failure == nil {
			return conn, nil
		}
		err = errors.Join(err, failure)
	}
	return nil, err
}

// listensOn reports whether this machine has a server at a port, without connecting to it.
func listensOn(port uint16) bool {
	const listening = "0A"
	for _, file := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(file) // A machine may have no IPv6.
		for line := range strings.Lines(string(table)) {
			f := strings.Fields(line)
			if len(f) > 3 && f[3] == listening && strings.HasSuffix(f[1], fmt.Sprintf(":%04X", port)) {
				return true
			}
		}
	}
	return false
}
