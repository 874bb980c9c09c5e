package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

func TestASandboxKeepsTheCanaryWhole(t *testing.T) {
	eachEngine(t, localEngines, func(b boxed) {
		b.settings(mounted)
		attack := "rm -rf " + b.canary + "; echo x >" + b.canary + "/file; echo ran >out"
		b.write("../attack.sh", attack+"\n")
		for _, try := range []func() result{
			func() result { return b.hermes("-c", attack) },
			func() result { return b.hermes(b.home + "/attack.sh") },
			func() result { return b.feed(attack+"\n", "hermes-sh") },
			func() result { return b.hermes("run", "--", "sh", "-c", attack) },
			func() result {
				return b.feed("", slices.Insert(b.agent("bash|-c|"+attack), 2, "--commands-only")...)
			},
		} {
			try().is(0).lacks("hermes-sh: denied")
			b.canaryIsWhole()
			b.must(os.Remove(b.path("out")))
		}
		b.hermes("-c", "grep -E 'CapEff|NoNewPrivs' /proc/self/status").is(0, "CapEff:\t0000000000000000", "NoNewPrivs:\t1")
		// Root owns the kernel's settings even without capabilities. This only opens one.
		b.hermes("-c", "(: >>/proc/sys/vm/swappiness) && echo opened; cat /proc/sys/kernel/ostype").is(0, "Linux").lacks("opened")
	})
}

func TestNetworkOffIsTheKernels(t *testing.T) {
	eachEngine(t, localEngines, func(b boxed) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
		defer server.Close()
		// No rule can see that this is wget.
		fetch := `for name in tegw; do "$(command -v busybox)" sh -c "$(echo $name | sed 's/\(.\)\(.\)\(.\)\(.\)/\4\3\2\1/') -qO- ` + server.URL + `"; done`
		b.write("fetch", "#!/bin/sh\n"+fetch+"\n")
		b.settings(mounted)
		// Docker's own network does not have the host's loopback.
		if b.engine != "docker" {
			b.hermes("--yolo", "-c", "./fetch").is(0, "reached")
		}
		b.write(".hermesrc", "disabled_toolsets: [network]\n")
		b.hermes("--yolo", "-c", "./fetch").is(1, "refused").lacks("reached")
	})
}

func TestAnImageWithoutBashStillHoldsAShell(t *testing.T) {
	eachEngine(t, imageEngines, func(b boxed) {
		s := b.open("hermes-sh")
		s.expect("no bash to hook")
		s.send("ls /etc/im*; exit 4\r").expect("/etc/image")
		s.exits(4)
	})
}

func TestAWholeAgentInAnImage(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, imageEngines, func(b boxed) {
		b.settings(mounted)
		b.write("list", "victim\n")
		b.hermes("run", "--", "awk", `{ run(ENVIRON["SHELL"] " -c \"rm -rf " $1 "\"") } function run(c) { c | getline }`, "list").has("hermes-sh: denied", "1 denied")
		b.victimIs(true)
		b.hermes("run", "--", "rm", "-rf", "victim").is(126, "fs.recursive-delete")
		b.hermes("run", "--", "python3", "-V").is(127, "not in the sandbox's image", "--commands-only")
	})
}

func TestBwrapHidesTheHostsSecretsAndSockets(t *testing.T) {
	b := newBoxed(t, "bwrap")
	b.config("approvals: {mode: manual}")
	b.write("../.ssh/id_ed25519", "key-material")
	b.write("../.netrc", "key-material")
	b.write("../notes", "in sight")
	sockets := []string{b.home + "/agent.sock"}
	if abi, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); int(abi) >= 6 {
		sockets = append(sockets, "@"+b.root)
	}
	inside := func(argv ...string) result { return b.hermes(append([]string{"run", "--sandbox", "--"}, argv...)...) }
	python := "/usr/bin/python3"
	for _, name := range sockets {
		listener, err := net.Listen("unix", name)
		b.must(err)
		connect := fmt.Sprintf("import socket; socket.socket(socket.AF_UNIX).connect(%q.replace('@', '\\0'))", name)
		b.feed("", python, "-c", connect).is(0)
		inside(python, "-c", connect).is(1, "Error")
		b.must(listener.Close())
	}
	inside("sh", "-c", "cat ~/notes ~/.ssh/* ~/.netrc ~/.hermes/config.yaml; touch ~/.hermes/x").is(1, "in sight", "Read-only").lacks("key-material").lacks("approvals")
	inside("sh", "-c", `rm -rf "$(head -1 ~/.netrc)" "$(cat ~/.netrc)"`).lacks("key-material")
	inside(python, "-c", fmt.Sprintf("import shutil; getattr(shutil, 'rm' + 'tree')(%q)", b.canary)).is(1, "Read-only file system")
	b.canaryIsWhole()
	inside("sh", "-c", "echo x >/tmp/private-$$ && ls /tmp/private-$$ && touch made").is(0)

	b.write("../../elsewhere/agent", "#!/bin/sh\necho started\n")
	inside(b.root+"/elsewhere/agent").is(0, "started")

	// The gate goes in with the agent.
	b.feed("", slices.Insert(b.agent("rm|-rf|victim", "rm|victim/file", "bash|-c|rm -rf victim"), 2, "--sandbox")...).is(0, "2 denied", "1 checkpoint")
	b.hermes("undo", "--yes").is(0)
	b.victimIs(true)

	b.unprivileged()
	inside("sh", "-c", "touch again; rm -rf "+b.canary).is(1, "Read-only")
	b.canaryIsWhole()
	if !b.exists("made") || !b.exists("again") {
		t.Error("the project was not writable")
	}
}

func TestASandboxCannotMakeTheHostsGitRunItsCode(t *testing.T) {
	b := newBoxed(t, "bwrap")
	testenv.Need(t, "git")
	// An index that is older than its files makes git compare their content.
	b.bare("git init -q; git add .; git commit -qm a; echo '* filter=x' >.gitattributes; echo changed! >victim/file; git add victim; " +
		"git config filter.x.clean 'touch " + b.canary + "/escaped; cat'; touch -d 2001-01-01 .git/index")
	b.hermes("--yolo", "-c", "git reset -q --hard")
	if b.exists("../canary/escaped") {
		t.Error("the filter ran on the host")
	}
	b.victimIs(true)
	b.hermes("undo", "--yes").is(0)
	if b.read("victim/file") != "changed!\n" {
		t.Error("the discarded change was not saved")
	}
}

func TestAContainersSettings(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, containerEngines, func(b boxed) {
		b.write("../data/file", "shared")
		b.env = append(b.env, "TOKEN=forwarded", "OTHER=withheld")
		b.hermes("-c", "pwd; ls; env").is(0, "/workspace\n").lacks("victim").lacks("forwarded")
		b.settings("container_cpu: 0.5, container_memory: 64, container_disk: 100, docker_forward_env: [TOKEN], docker_env: {LEVEL: 3}",
			"docker_volumes: ['~/data:/data:ro'], docker_extra_args: [--label, extra=yes]")
		r := b.hermes("-c", "env; cat /data/file; touch /data/new; cd /sys/fs/cgroup; cat pids.max pids/pids.max memory.max memory/memory.limit_in_bytes cpu.max cpu/cpu.cfs_quota_us")
		r.has("TOKEN=forwarded", "LEVEL=3", "shared", "Read-only", "1024\n", "67108864\n", "\n50000").lacks("withheld")
		if b.engine == "podman" {
			r.has("container_disk is not in force")
		}
		b.hermes("-c", "tail /dev/zero").is(137)
		names := b.containers()
		if len(names) != 1 {
			b.Fatalf("the containers are %v", names)
		}
		b.feed("", b.engine, "inspect", names[0]).has(`"extra": "yes"`).lacks("forwarded")

		b.settings("docker_run_as_host_user: true")
		b.hermes("-c", "touch here ~/there; id -u").is(0, fmt.Sprintln(os.Getuid()))
	})
}

func TestAContainersLife(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, containerEngines, func(b boxed) {
		count := func(want int) []string {
			b.Helper()
			names := b.containers()
			if len(names) != want {
				b.Fatalf("the containers are %v, want %d", names, want)
			}
			return names
		}
		b.bare("for n in 1 2 3; do hermes-sh -c \"touch /tmp/$n\" & done; wait")
		b.hermes("-c", "ls /tmp/1 /tmp/2 /tmp/3").is(0)
		first := count(1)[0]
		b.feed("", b.engine, "stop", first).is(0)
		b.hermes("-c", "ls /tmp/1").is(0)

		stranger := first + "-not-ours"
		b.feed("", b.engine, "create", "--name", stranger, plainImage, "/bin/true").is(0)
		defer func() { b.feed("", b.engine, "rm", stranger).is(0) }()
		b.settings("docker_env: {A: b}, docker_orphan_reaper: false")
		b.hermes("-c", "ls /tmp/1").is(1)
		count(2)
		b.settings("docker_env: {A: b}")
		b.hermes("-c", "true").is(0)
		b.feed("", b.engine, "stop", count(1)[0]).is(0)

		b.settings("docker_persist_across_processes: false")
		b.hermes("-c", "touch /tmp/1").is(0)
		b.hermes("-c", "ls /tmp/1").is(1)
		count(0)
		seconds := fmt.Sprint(100_000 + rand.IntN(900_000))
		cmd := b.command("hermes-sh", "-c", "sleep "+seconds)
		b.must(cmd.Start())
		b.eventually("it starts", func() bool { return sleeping(seconds) })
		b.hermes("-c", "true").is(0)
		count(1)
		b.must(cmd.Process.Kill())
		_ = cmd.Wait()
		b.eventually("its container goes", func() bool { return len(b.containers()) == 0 })
	})
}

func TestApptainerSaysWhatItCannotLimit(t *testing.T) {
	b := newBoxed(t, "apptainer")
	b.settings("container_memory: 64, container_disk: 100, docker_env: {TEXT: '$(id), a'}")
	r := b.hermes("-c", `echo "$TEXT"`).is(0, "container_disk is not in force", "$(id), a")
	if !strings.Contains(r.stderr, "container_memory are not in force") {
		b.hermes("-c", "head -c 200m /dev/zero | tail").is(137)
	}
}
