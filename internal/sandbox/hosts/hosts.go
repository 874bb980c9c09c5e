// Package hosts is the list of those that a sandbox may reach unasked.
package hosts

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Target is where a connection goes.
type Target struct {
	// Host is a name in lower case, or an address.
	Host string
	Port uint16
}

func (t Target) String() string { return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))) }

// ParseTarget reads HOST:PORT.
func ParseTarget(text string) (Target, error) {
	host, port, err := net.SplitHostPort(text)
	number, numberErr := strconv.ParseUint(port, 10, 16)
	t := Target{normal(host), uint16(number)}
	if _, isAddress := t.Address(); err != nil || numberErr != nil || number == 0 || !isAddress && !isName(t.Host) {
		return t, fmt.Errorf("%q is not a host and a port", text)
	}
	return t, nil
}

func normal(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

func isName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	isBad := func(label string) bool { return label == "" || strings.Trim(label, letters) != "" }
	return len(name) <= 253 && !slices.ContainsFunc(strings.Split(name, "."), isBad)
}

// Address returns the host, if that is one.
func (t Target) Address() (netip.Addr, bool) {
	address, err := netip.ParseAddr(t.Host)
	return address.Unmap(), err == nil && address.Zone() == ""
}

// IsLoopback reports whether the target plainly says "this machine".
func (t Target) IsLoopback() bool {
	address, isAddress := t.Address()
	return t.Host == "localhost" || isAddress && address.IsLoopback()
}

// Entry is one of the list. It has a name or a range of addresses.
type Entry struct {
	// Name may start with "*.", for every name beneath it.
	Name  string
	Range netip.Prefix
	// Port is zero for any.
	Port uint16
}

// List is nil when none is set. An empty one allows nothing unasked.
type List []Entry

// Parse reads the entries of the settings.
func Parse(texts []string) (List, error) {
	list := List{}
	for _, text := range texts {
		text = strings.ToLower(strings.TrimSpace(text))
		if name, isPreset := strings.CutPrefix(text, presetPrefix); isPreset {
			names, err := preset(name)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				list = append(list, Entry{Name: name})
			}
			continue
		}
		entry, isSound := parseEntry(text)
		if !isSound {
			return nil, fmt.Errorf("%q is not a host; write example.com, "+
				"*.example.com, localhost:5432, 10.0.0.0/8 or preset:npm", text)
		}
		list = append(list, entry)
	}
	return list, nil
}

func preset(name string) ([]string, error) {
	all := presets()
	if names, isKnown := all[name]; isKnown {
		return names, nil
	}
	return nil, fmt.Errorf("there is no preset %q; the presets are %s",
		name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
}

func parseEntry(text string) (e Entry, isSound bool) {
	if host, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return e, false
		}
		text, e.Port = host, uint16(number)
	}
	if address, isAddress := (Target{Host: strings.Trim(text, "[]")}).Address(); isAddress {
		e.Range = netip.PrefixFrom(address, address.BitLen())
	} else if prefix, err := netip.ParsePrefix(text); err == nil {
		e.Range = prefix
	} else {
		e.Name = normal(text)
	}
	return e, e.Range.IsValid() || isName(strings.TrimPrefix(e.Name, "*."))
}

// IsLoopback reports whether the entry is this machine.
func (e Entry) IsLoopback() bool { return e.Name == "localhost" || e.Range.Addr().IsLoopback() }

func (e Entry) has(t Target) bool {
	address, isAddress := t.Address()
	switch suffix, isWild := strings.CutPrefix(e.Name, "*"); {
	case e.Port != 0 && e.Port != t.Port:
		return false
	case isAddress:
		return e.Range.Contains(address) || e.Name == "localhost" && isUsualLoopback(address)
	case isWild:
		return strings.HasSuffix(t.Host, suffix)
	}
	return e.Name == t.Host || t.Host == "localhost" && isUsualLoopback(e.Range.Addr())
}

func isUsualLoopback(address netip.Addr) bool {
	return address == netip.IPv6Loopback() || address == netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// Has reports whether a target is listed.
func (l List) Has(t Target) bool {
	return slices.ContainsFunc(l, func(e Entry) bool { return e.has(t) })
}

// MayLeadTo reports whether an allowed target may be reached at an address that its name
// resolves to. One that is not public must have been named itself.
func (l List) MayLeadTo(t Target, address netip.Addr) bool {
	address = address.Unmap()
	_, isAddress := t.Address()
	return isAddress || isPublic(address) || t.IsLoopback() && address.IsLoopback() ||
		l.Has(Target{address.String(), t.Port})
}

func isPublic(address netip.Addr) bool {
	// This network, the range that carriers and VPNs share, and IPv6 forms of IPv4 addresses.
	for _, reserved := range []string{"0.0.0.0/8", "100.64.0.0/10", "64:ff9b:1::/48", "2002::/16", "::/96"} {
		if netip.MustParsePrefix(reserved).Contains(address) {
			return false
		}
	}
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		return isPublic(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate()
}
