package databases

import (
	"net"
	"net/netip"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// tunnels are programs whose ports on this machine lead to another.
var tunnels = wild.Set{
	"ssh", "sshd*", "autossh", "kubectl", "oc", "k9s", "kubefwd",
	"telepresence*", "cloud?sql?proxy", "alloydb-auth-pr*", "fly", "flyctl",
	"session-manager*", "gcloud", "az", "tsh", "cloudflared",
	"boundary", "pscale", "ngrok", "railway", "heroku", "aptible", "chisel",
	"tailscale*", "sdm",
}

// TunnelAt returns the program that forwards a port of this machine's to another, or "".
func TunnelAt(port int) string {
	for _, p := range running.list() {
		if p.isTunnel && slices.Contains(procstat.Ports(p.pid), port) {
			return p.name
		}
	}
	return ""
}

// containerBridges are the interfaces behind which this machine's containers are.
var containerBridges = wild.Set{"docker*", "br-*", "podman*", "cni*", "lxcbr*", "lxdbr*"}

// IsOwnIP reports whether an address is this machine's, or that of one of its containers.
func IsOwnIP(ip netip.Addr) bool {
	if ip.IsLoopback() || ip.IsUnspecified() {
		return true
	}
	interfaces, _ := net.Interfaces() // Then every other address counts as remote.
	for _, own := range interfaces {
		addresses, _ := own.Addrs()
		for _, address := range addresses {
			network, err := netip.ParsePrefix(address.String())
			if err == nil && (network.Addr() == ip || containerBridges.Has(own.Name) && network.Contains(ip)) {
				return true
			}
		}
	}
	return false
}

// WhyRemote says why a database does not count as this machine's, or returns "". It looks up no name.
func WhyRemote(a database.Address, production config.Production) string {
	ip, parseErr := netip.ParseAddr(a.Host)
	switch {
	case a.Kind == database.SQLite:
		return ""
	case !a.IsLoopback() && (parseErr != nil || !IsOwnIP(ip)):
		return "it is on another machine"
	case production.Has(a.Name):
		return "its name is production's"
	case a.IsSocket() || a.Container != "":
		return ""
	}
	if program := TunnelAt(a.Port); program != "" {
		return program + " forwards its port to another machine"
	}
	return ""
}
