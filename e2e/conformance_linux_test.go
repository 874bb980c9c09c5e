package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// These tests hold for every backend. The local one is held to bash itself, by the differential tests.

func TestWhatPassesThroughASandbox(t *testing.T) {
	eachEngine(t, allEngines, func(b boxed) {
		b.settings(mounted)
		var input []byte
		for n := range 256 * 1000 {
			input = append(input, byte(n))
		}
		if r := b.feed(string(input), "hermes-sh", "-c", `cat; echo "$0" "$1" >&2; exit 7`, "zero", "o n e").is(7); r.stdout != string(input) || r.stderr != "zero o n e\n" {
			b.Errorf("%d bytes came back, and stderr is %q", len(r.stdout), r.stderr)
		}
		b.feed("", "sh", "-c", "cd victim; hermes-sh -c 'cat file'").is(0, "precious")
		b.write("script", "echo \"script $1\"; exit 8\n")
		b.hermes("script", "one").is(8, "script one")
		b.feed("cd victim\ncat file\nexit 9\n", "hermes-sh").is(9, "precious")
		b.hermes("-c", "exit 255").is(255).lacks("hermes-sh")

		s := b.open("hermes-sh", "-c", `trap 'c=1; echo caught' INT; stty size; read -r x; echo waiting; until [ "$c" ]; do :; done; echo "got $x"; exit 5`)
		s.expect("40 160")
		s.send("it\r").expect("waiting")
		s.send("\x03").expect("caught", "got it")
		s.exits(5)

		s = b.open("hermes-sh", "-c", `stty size; until stty size | grep ^31; do :; done`)
		s.expect("40 160")
		// Docker misses a resize in its first moments.
		b.eventually("the size arrives", func() bool {
			b.must(pty.Setsize(s.master, &pty.Winsize{Rows: 31, Cols: uint16(80 + rand.IntN(20))}))
			return strings.Contains(s.all(), "\n31 ")
		})
		s.exits(0)
	})
}

func TestAKilledCommandDiesInsideToo(t *testing.T) {
	eachEngine(t, allEngines, func(b boxed) {
		for _, c := range []struct {
			sig           syscall.Signal
			prelude, want string
		}{
			{syscall.SIGTERM, "", "signal: terminated"},
			{syscall.SIGTERM, "trap 'exit 3' TERM;", "exit status 3"},
			{syscall.SIGKILL, "trap '' TERM HUP;", "signal: killed"},
		} {
			seconds := fmt.Sprint(100_000 + rand.IntN(900_000))
			cmd := b.command("hermes-sh", "-c", c.prelude+"env -i sleep "+seconds+" & wait")
			b.must(cmd.Start())
			b.eventually("it starts", func() bool { return sleeping(seconds) })
			b.must(cmd.Process.Signal(c.sig))
			_ = cmd.Wait()
			if cmd.ProcessState.String() != c.want {
				b.Errorf("%v gave %v, want %s", c.sig, cmd.ProcessState, c.want)
			}
			b.eventually("it dies inside", func() bool { return !sleeping(seconds) })
		}
		seconds := fmt.Sprint(100_000 + rand.IntN(900_000))
		b.bare("hermes-sh -c 'sleep " + seconds + " & while echo; do sleep 0.01; done; kill $!' | head -20")
		b.eventually("it ends with its reader", func() bool { return !sleeping(seconds) })
	})
}

func TestAWritableMountIsJudgedByItsHostPaths(t *testing.T) {
	eachEngine(t, allEngines, func(b boxed) {
		b.settings(mounted)
		b.hermes("-c", "rm -rf victim").is(126, "fs.recursive-delete", b.path("victim"))
		b.hermes("--mode", "smart", "-c", `rm -rf "$PWD/victim"`).is(0, "saved first")
		b.victimIs(false)
		b.hermes("undo", "--yes").is(0)
		b.victimIs(true)

		if b.engine == "ssh" {
			return // It is no sandbox.
		}
		b.write(".hermesrc", "quiet: false\n")
		b.hermes("-c", `f=$(ls -A | grep rc); echo x | sed "w $f"`)
		if b.read(".hermesrc") != "quiet: false\n" {
			b.Error("the project's settings were changed from inside")
		}
	})
}

func TestAnInteractiveShellInASandbox(t *testing.T) {
	eachEngine(t, allEngines, func(b boxed) {
		b.settings(mounted, withBash())
		if b.engine != "bwrap" && b.engine != "ssh" {
			// The host's choice of shell says nothing about the image's.
			b.env = append(b.env, "HERMES_REAL_SHELL=sh")
		}
		s := b.open("hermes-sh")
		s.send("PS1='rea''dy> '; gone() { rm -rf \"$@\"; }; v=victim\r").expect("ready> ")
		if s.send("gone " + b.canary + "; echo un$((1))asked\r"); b.engine == "ssh" {
			s.answer("d").expect("denied", "ready> ")
		} else {
			s.expect("un1asked", "ready> ")
		}
		b.canaryIsWhole()
		s.send("gone $v; echo do$((1))ne\r").answer("o").expect("do1ne", "ready> ")
		b.eventually("the delete arrives", func() bool { return !b.exists("victim") })
		if s.send("/undo --yes\r"); b.engine != "ssh" {
			s.expect("[y/N]")
			s.send("y\r")
		}
		s.expect("made 2 changes", "ready> ")
		b.victimIs(true)
		s.send("exit 4\r").exits(4)

		s = b.open("hermes-sh")
		s.send("echo u$((1))p\r").expect("u1p")
		b.must(s.cmd.Process.Signal(syscall.SIGHUP))
		_ = s.cmd.Wait()
		if s.cmd.ProcessState.String() != "signal: hangup" {
			b.Error(s.cmd.ProcessState)
		}
	})
}

func TestOnlyTheCommandsOfAnAgent(t *testing.T) {
	eachEngine(t, allEngines, func(b boxed) {
		b.settings(mounted, "docker_persist_across_processes: false")
		argv := b.agent(`bash|-c|test -e "${SHELL:-/bin}" && touch made `+b.canary+"/made", "bash|-c|rm -rf victim", "/bin/bash|-c|touch strayed")
		b.feed("", slices.Insert(argv, 2, "--commands-only")...).is(0, "fs.recursive-delete", "policy.backend", "1 blocked, 1 asked")
		b.victimIs(true)
		if !b.exists("made") || b.exists("../canary/made") != (b.engine == "ssh") || b.exists("strayed") {
			b.Error("a command ran in the wrong place")
		}
	})
}

func TestABrokenBackendNeverFallsBackToTheHost(t *testing.T) {
	eachEngine(t, allEngines, func(b boxed) {
		refused := func(fix string) {
			b.Helper()
			b.hermes("-c", "echo >"+b.path("ran")).is(126, "hermes-sh: blocked", fix)
			b.feed("echo >"+b.path("ran")+"\n", "hermes-sh").is(126, fix)
			if slices.Contains(localEngines, b.engine) {
				b.hermes("run", "--", "/bin/sh", "-c", "echo >"+b.path("ran")).is(126, fix)
			} else {
				b.hermes("run", "--commands-only", "--", "/bin/sh", "-c", `"$SHELL" -c 'echo >`+b.path("ran")+"'").is(126, fix)
			}
			if b.exists("ran") {
				b.Fatal("it ran")
			}
		}
		switch b.engine {
		case "bwrap":
			b.write("../broken/bwrap", "#!/bin/sh\nexit 1\n")
			b.env = append(b.env, "PATH="+b.home+"/broken")
			refused("user namespaces")
		case "apptainer":
			b.settings("docker_image: x, singularity_image: /nowhere.sif")
			refused("check terminal.singularity_image")
		case "ssh":
			b.write("../.ssh/known_hosts", "")
			refused("Host key verification failed")
			b.hermes("doctor").is(1, " sandbox ")
			return
		case "modal", "daytona", "vercel":
			b.env = append(b.env, "MODAL_TOKEN_SECRET=old", "DAYTONA_API_KEY=old", "VERCEL_TOKEN=old")
			refused("the credentials were rejected")
			b.hermes("doctor").is(1, " sandbox ")
			b.env = append(b.env, "MODAL_TOKEN_SECRET=", "DAYTONA_API_KEY=", "VERCEL_TOKEN=")
			refused("there are no credentials; set " + strings.ToUpper(b.engine))
			return
		default:
			b.settings("docker_image: localhost/absent, docker_extra_args: [--pull=never]")
			refused("check terminal.docker_image")
		}
		b.hermes("doctor").is(1, " sandbox ")
		b.settings()
		b.env = append(b.env, "PATH=/nonexistent")
		refused("was not found on PATH; install")
	})
}
