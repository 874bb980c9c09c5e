package hosts_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/sandbox/hosts"
)

func parse(t *testing.T, entries, target string) (hosts.List, hosts.Target) {
	list, err := hosts.Parse(strings.Fields(entries))
	if err != nil {
		t.Fatal(err)
	}
	to, err := hosts.ParseTarget(target)
	if err != nil {
		t.Fatal(err)
	}
	return list, to
}

func TestWhatAListHas(t *testing.T) {
	for target, want := range map[string]bool{
		"a.b.example.com:443": true, "A.Example.COM.:80": true, "example.com:443": false, "evilexample.com:443": false,
		"a.example.com.evil.org:443": false, "localhost:5432": true, "127.0.0.1:5432": true, "[::1]:5432": true,
		"localhost:22": false, "10.1.2.3:1": true, "[::ffff:10.1.2.3]:1": true, "10.2.0.1:1": false, "pypi.org:443": true,
	} {
		if list, to := parse(t, "*.Example.com localhost:5432 10.1.0.0/16 preset:registries", target); list.Has(to) != want {
			t.Errorf("%s: want %v", target, want)
		}
	}
}

func TestWhereANameMayLead(t *testing.T) {
	list, to := parse(t, "a.example 10.1.0.0/16", "a.example:443")
	for address, want := range map[string]bool{
		"93.184.215.14": true, "2606:2800::1": true, "10.1.0.5": true, "64:ff9b::5db8:d70e": true,
		"10.2.0.5": false, "127.0.0.1": false, "::1": false, "::ffff:127.0.0.1": false, "169.254.1.1": false, "fe80::1": false,
		"0.0.0.0": false, "::": false, "100.64.0.1": false, "192.168.1.1": false, "fd00::1": false, "64:ff9b::a02:5": false,
	} {
		if list.MayLeadTo(to, netip.MustParseAddr(address)) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestWhatIsNoEntry(t *testing.T) {
	for _, text := range []string{"https://example.com", "*", "a.*.com", "example.com:0", "example.com/path", "preset:nope", "a b", ""} {
		if _, err := hosts.Parse([]string{text}); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
