package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// site serves a folder on loopback, and counts its visits.
type site struct {
	*httptest.Server
	address string
	visits  atomic.Int32
}

func (w *world) newSite(start func(http.Handler) *httptest.Server) *site {
	s := &site{}
	w.write("../../site/index.html", "reached")
	s.Server = start(http.HandlerFunc(func(to http.ResponseWriter, r *http.Request) {
		s.visits.Add(1)
		http.FileServer(http.Dir(w.root+"/site")).ServeHTTP(to, r)
	}))
	s.address = s.Listener.Addr().String()
	w.Cleanup(s.Close)
	return s
}

func TestOnlyListedHostsAreInReach(t *testing.T) {
	eachEngine(t, localEngines, func(b boxed) {
		listed, other := b.newSite(httptest.NewServer), b.newSite(httptest.NewServer)
		b.settings("allowed_hosts: ['" + listed.address + "']")
		b.hermes("-c", "busybox wget -qO- "+listed.URL).is(0, "reached")
		b.hermes("-c", "busybox wget -qO- "+other.URL).is(1, "403", "network.host")
		b.hermes("-c", "busybox wget -Y off -qO- "+other.URL).is(1, "refused")
		if interfaces := b.hermes("-c", "grep -c : /proc/net/dev").is(0).stdout; interfaces != "1\n" || other.visits.Load() > 0 {
			b.Errorf("there is another way out: %s interfaces", interfaces)
		}
	})
}

func TestRealClientsThroughTheProxy(t *testing.T) {
	b := newBoxed(t, "bwrap")
	b.need("curl", "git", "npm")
	plain, secure, other := b.newSite(httptest.NewServer), b.newSite(httptest.NewTLSServer), b.newSite(httptest.NewServer)
	b.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	b.write("../../site/package/package.json", `{"name": "thing", "version": "1.0.0"}`)
	b.write("../../site/thing", `{"name": "thing", "dist-tags": {"latest": "1.0.0"},
		"versions": {"1.0.0": {"name": "thing", "version": "1.0.0", "dist": {"tarball": "`+plain.URL+`/thing.tgz"}}}}`)
	b.bare("cd ../../site; tar czf thing.tgz package; cd package; git init -q; git add .; git commit -qm a; git update-server-info")
	b.settings(fmt.Sprintf("allowed_hosts: ['%s', '%s']", plain.address, secure.address))

	curl := "curl -sSfv --cacert ca.pem "
	b.hermes("-c", curl+plain.URL).is(0, "reached", "GET "+plain.URL)
	b.hermes("-c", curl+secure.URL).is(0, "reached", "CONNECT "+secure.address)
	b.hermes("-c", curl+`-x "$ALL_PROXY" `+secure.URL).is(0, "reached", "SOCKS5")
	b.hermes("-c", "git -c http.sslCAInfo=$PWD/ca.pem clone -q "+secure.URL+"/package/.git cloned").is(0)
	b.write("package.json", "{}")
	b.hermes("-c", "npm install --no-audit --registry "+plain.URL+" thing").is(0)
	if !b.exists("cloned/package.json") || !b.exists("node_modules/thing/package.json") {
		t.Error("git or npm fetched nothing")
	}
	for _, client := range []string{curl, curl + "-p ", curl + `-x "$ALL_PROXY" `, "git ls-remote ", "npm view thing --fetch-retries 0 --registry "} {
		if r := b.hermes("-c", client+other.URL).has("network.host"); r.status == 0 || other.visits.Load() > 0 {
			t.Errorf("%s got through", client)
		}
	}
}

func TestANewHostIsAQuestion(t *testing.T) {
	b := newBoxed(t, "bwrap")
	b.need("curl")
	first, second := b.newSite(httptest.NewServer), b.newSite(httptest.NewServer)
	b.settings("allowed_hosts: [preset:npm]")
	s := b.open("hermes-sh", "-c", "curl -s "+first.URL)
	s.expect("connect to " + first.address)
	s.answer("o").expect("reached")
	s.exits(0)
	b.hermes("-c", "curl -sf "+first.URL).is(22)

	s = b.open("hermes-sh", "run", "--", "sh", "-c", "curl -s "+first.URL+"; curl -s "+second.URL+"; curl -s "+first.URL)
	s.answer("s").expect("reached")
	s.answer("a").expect("reached", "reached")
	s.exits(0)
	b.hermes("review").is(0, first.address, second.address)
	b.hermes("review", "--json").is(0, `"hosts"`)
	b.hermes("-c", "curl -sf "+second.URL).is(0, "reached")
	b.hermes("-c", "curl -sf "+first.URL).is(22)
}

func TestAListedNameCannotLeadHome(t *testing.T) {
	b := newBoxed(t, "bwrap")
	b.need("curl", "unshare")
	inner := b.newSite(httptest.NewServer)
	b.write("../hosts", "127.0.0.1 public.example\n")
	fetch := func() result {
		return b.feed("", "unshare", "-rm", "sh", "-c", `mount --bind ~/hosts /etc/hosts && hermes-sh -c "curl -sf $0"`,
			strings.Replace(inner.URL, "127.0.0.1", "public.example", 1))
	}
	b.settings("allowed_hosts: [public.example]")
	fetch().is(22, "not a public address")
	b.settings("allowed_hosts: [public.example, '" + inner.address + "']")
	fetch().is(0, "reached")
}

func TestBwrapDropsSecretVariables(t *testing.T) {
	b := newBoxed(t, "bwrap")
	b.env = append(b.env, "AWS_SECRET_ACCESS_KEY=aws-key", "NPM_TOKEN=npm-key", "ANTHROPIC_API_KEY=own-key", "DB=postgres://u:db-key@h/d", "PLAIN=plain")
	b.write("../bin/claude", "#!/bin/sh\nenv; cat /proc/*/environ\n")
	b.hermes("-c", "env").is(0, "PLAIN=plain").lacks("aws-key")
	b.settings("scrub_env: false")
	b.hermes("-c", "env").is(0, "aws-key")
	for _, setting := range []string{"scrub_env: true", "scrub_env: false, allowed_hosts: []"} {
		b.settings(setting, "env_passthrough: [NPM_TOKEN]")
		b.hermes("-c", "env").is(0, "PLAIN=plain", "npm-key").lacks("aws-key").lacks("db-key").lacks("own-key")
		b.hermes("run", "--", b.home+"/bin/claude").has("own-key").lacks("aws-key")
	}
}

func TestBwrapHasLimitsOrSaysSo(t *testing.T) {
	b := newBoxed(t, "bwrap")
	b.settings("container_memory: 64, container_cpu: 0.5")
	if r := b.hermes("-c", "cat /proc/self/cgroup").is(0); !strings.Contains(r.stderr, "container_memory is not in force") {
		b.hermes("-c", "head -c 200m /dev/zero | tail").is(137)
	}
	if os.Geteuid() == 0 {
		b.unprivileged()
		b.hermes("-c", "echo ran").is(0, "ran", "container_memory is not in force", "container_cpu is not in force")
	}
}

func TestBwrapInALinkedWorkTree(t *testing.T) {
	b := newBoxed(t, "bwrap")
	b.bare("git init -q; git add .; git commit -qm first; git worktree add -q ../linked")
	b.feed("", "sh", "-c", "cd ../linked; hermes-sh -c 'git commit -q --allow-empty -m second; touch ../app/made'").is(1, "Read-only")
	b.feed("", "git", "log", "linked").is(0, "second")
}

func TestBwrapWhereProcIsMasked(t *testing.T) {
	b := newBoxed(t, "bwrap")
	b.need("unshare", "setpriv")
	if os.Geteuid() != 0 {
		t.Skip("only root can mask /proc")
	}
	b.bare("chown -R 65534:65534 " + b.root)
	masked := func(argv ...string) result {
		return b.feed("", append([]string{"unshare", "-m", "sh", "-c",
			`mount --bind /dev/null /proc/cmdline && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"`, "sh"}, argv...)...)
	}
	masked("bwrap", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true").is(1)
	masked("hermes-sh", "-c", "touch made; rm -f /proc/*/root"+b.canary+"/file "+b.canary+"/file; echo ran").is(0, "ran")
	b.canaryIsWhole()
}
