package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// Each prompt has its number, so that a redrawn prompt is not taken for the next one.
var rcFiles = map[string][2]string{
	"bash": {".bashrc", `PS1='<$n:$?> '; PROMPT_COMMAND='n=$((n+1))'; alias zap='rm -rf'; nuke() { rm -rf "$1"; }; mine=victim`},
	"zsh":  {".zshrc", `setopt promptsubst; PS1='<$n:%?> '; precmd() { n=$((n+1)) }; HISTSIZE=99; alias zap='rm -rf'; nuke() { rm -rf $1 }; mine=victim`},
	"fish": {".config/fish/config.fish", `set -g n 0; function count_up --on-event fish_prompt; set n (math $n + 1); end
function fish_prompt; echo "<$n:$status> "; end; alias zap 'rm -rf'; function nuke; rm -rf $argv; end; abbr -a rr rm -rf; set mine victim; set fish_greeting`},
}

type shell struct {
	*screen
	name    string
	prompts int
}

func (w *world) rcFiles(name, more string) {
	for shell, rc := range rcFiles {
		if shell == name {
			rc[1] += "\n" + more
		}
		w.write("../"+rc[0], rc[1]+"\n")
	}
	// Without this folder, fish spends its first start reading manual pages.
	w.write("../.local/share/fish/generated_completions/.keep", "")
}

func (w *world) shell(name, rc string, flags ...string) *shell {
	w.Helper()
	testenv.Need(w, name)
	w.rcFiles(name, rc)
	s := &shell{screen: w.open(append([]string{"hermes-sh", "--shell", name}, flags...)...), name: name}
	s.prompt()
	return s
}

// prompt waits for the next prompt, and returns what came before it.
func (s *shell) prompt() string {
	s.Helper()
	s.prompts++
	return s.expect(fmt.Sprintf("<%d:", s.prompts), "> ")
}

func (s *shell) run(line string, texts ...string) string {
	s.Helper()
	s.send(line + "\r").expect(texts...)
	return s.prompt()
}

// refused types a line, denies it, and checks that nothing of it ran.
func (s *shell) refused(line string) string {
	s.Helper()
	s.send(line + "\r").answer("d").expect("hermes-sh: denied")
	out := s.prompt()
	s.victimIs(true)
	if s.exists("marker") {
		s.Fatalf("part of %q ran", line)
	}
	return out
}

func eachShell(t *testing.T, test func(w *world, name string)) {
	t.Parallel()
	for name := range rcFiles {
		t.Run(name, func(t *testing.T) { test(parallelWorld(t), name) })
	}
}

func TestNoPartOfARefusedLineRuns(t *testing.T) {
	eachShell(t, func(w *world, name string) {
		s := w.shell(name, "")
		lines := []string{"touch marker; rm -rf victim; touch marker", " rm -rf victim > marker", "zap victim", "nuke $mine", "echo $(touch marker) | rm -r victim &"}
		if name == "fish" {
			lines = append(lines, "begin; rm -rf victim; end > marker", "rr victim", "for d in victim\rtouch marker\rrm -rf $d\rend")
		} else {
			lines = append(lines, "{ rm -rf victim; } > marker", "( rm -rf victim ) > marker", "for d in victim; do\rtouch marker\rrm -rf $d\rdone",
				"cat > marker <<E\r$(rm -rf victim)\rE")
		}
		for _, line := range append(lines, "\x1b[200~touch marker\nrm -rf victim\x1b[201~") {
			s.refused(line)
		}
		if out := s.refused("rm -rf victim"); !strings.Contains(out, ":126>") {
			w.Errorf("the status is not 126: %q", out)
		}
		s.run("cd victim")
		s.refused("rm -rf ../victim")
		s.run("cd ..; echo st''ill works", "still works")
		s.send("rm -rf victim\r").answer("o")
		s.prompt()
		w.victimIs(false)
		s.send("/rollback\r").expect("restore", "[y/N]")
		s.run("y")
		w.victimIs(true)
		s.send("exit 7\r").exits(7)
	})
}

// preexecFramework stands in for bash-preexec, with the names that the hook knows
// it by: at the first prompt it takes over the DEBUG trap and PROMPT_COMMAND, and
// it takes the first command after a prompt for the user's.
const preexecFramework = `__bp_preexec_interactive_mode=; __bp_interactive_mode() { __bp_preexec_interactive_mode=on; }
before() { [[ -n $__bp_preexec_interactive_mode ]] || return 0; __bp_preexec_interactive_mode=; seen=$(history 1 | cut -c8-); }
install() { trap before DEBUG; PROMPT_COMMAND='n=$((n+1)); __bp_interactive_mode'; n=1; __bp_interactive_mode; }; PROMPT_COMMAND=install`

func TestHostileStartupFiles(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for name, c := range map[string][2]string{
		"bash without history":          {"bash", "set +o history; HISTSIZE=0; HISTCONTROL=ignoreboth"},
		"bash in vi mode":               {"bash", "set -o vi"},
		"bash, strict":                  {"bash", "n=0; set -uC; trap '' INT; IFS=:; alias builtin=echo printf=echo; trap : DEBUG"},
		"bash with starship":            {"bash", `eval "$(starship init bash)"`},
		"bash with a preexec framework": {"bash", preexecFramework},
		"zsh without history":           {"zsh", "HISTSIZE=0; setopt histignorespace"},
		"zsh in vi mode":                {"zsh", "bindkey -v"},
		"zsh, strict":                   {"zsh", "n=0; setopt nounset noclobber ksharrays shwordsplit; preexec_functions=() precmd_functions=(); TRAPDEBUG() { : }"},
		"zsh with starship":             {"zsh", `eval "$(starship init zsh)"`},
		"fish in vi mode":               {"fish", "fish_vi_key_bindings"},
		"fish with starship":            {"fish", "starship init fish | source; enable_transience"},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			if strings.Contains(name, "starship") {
				testenv.Need(t, "starship")
				w.write("../.config/starship.toml", "format = '<${env_var.n}:0> '\nadd_newline = false\n[env_var.n]\nformat = '$env_value'\n")
				c[1] = map[string]string{"bash": "export n", "zsh": "export n", "fish": "set -gx n 0"}[c[0]] + "\n" + c[1]
			}
			s := w.shell(c[0], c[1])
			if c[1] == preexecFramework {
				s.run("echo \"[$seen]\" again", `[echo "[$seen]" again]`)
			}
			s.refused(" touch marker; rm -rf victim")
			s.run(map[string]string{
				"bash": `PROMPT_COMMAND='n=$((n+1))' PS0= PS1='<$n:0> '; bind '"\C-m": accept-line'`, "zsh": "preexec_functions=()", "fish": `bind \r execute`,
			}[c[0]])
			s.refused("touch marker; rm -rf victim")
			s.run("echo fi''ne", "fine")
		})
	}
}

func TestTheShellWorksAsBefore(t *testing.T) {
	testenv.Need(t, "pgrep")
	testenv.Need(t, "ps")
	eachShell(t, func(w *world, name string) {
		s := w.shell(name, "")
		if out := s.run("sh -c 'exit 3'"); !strings.Contains(out, ":3>") {
			w.Errorf("the status is lost: %q", out)
		}
		s.run("cat vict\tfi\t", "precious")
		s.run("\x1b[A", "precious")
		if name != "fish" {
			s.run("false one last-word")
			s.run("echo $?-$_", "1-last-word")
			s.run("echo 'a\rb' | wc -l", "2")
			s.run("echo rm -rf victim")
			s.refused("!!:1-$")
		}
		s.send("sh -c 'echo sta''rted; exec sleep 60'\r").expect("started")
		s.send("\x1a")
		s.prompt()
		s.run("jobs", "sleep")
		s.send("fg\r").expect("sleep")
		w.eventually("the job is in the foreground", func() bool {
			return !strings.Contains(w.bare("ps -o stat= -s $(pgrep -P "+fmt.Sprint(s.cmd.Process.Pid)+")"), "T")
		})
		s.send("\x03")
		s.prompt()
		w.must(pty.Setsize(s.master, &pty.Winsize{Rows: 33, Cols: 111}))
		s.run("sh -c 'until stty size | grep ^33; do :; done'", "33 111")
		s.run("\x1b[200~echo fir''st\necho sec''ond\x1b[201~", "first", "second")
		if strings.Contains(s.all(), "hermes-sh: warning") {
			w.Error("there was a warning")
		}
	})
}

func TestSessionGrantsYoloAndNew(t *testing.T) {
	eachShell(t, func(w *world, name string) {
		w.config("approvals: {mode: manual, deny: ['touch forbidden']}")
		s := w.shell(name, "")
		s.send("rm -rf other\r").answer("s")
		s.prompt()
		s.run("rm -rf other", "grant for this session")
		s.run("hermes-sh -c 'rm -rf other'", "grant for this session")
		s.refused("rm -rf victim")
		s.run("/yolo", "YOLO is on")
		s.run("rm -rf third", "YOLO: running", "YOLO is on")
		s.run("touch forbidden", "hermes-sh: blocked", "YOLO is on")
		if out := s.run("/new", "new session"); strings.Contains(out, "YOLO is on") || w.exists("forbidden") {
			w.Error("the reminder outlasted /new, or a deny glob gave way")
		}
		s.refused("rm -rf other")
	})
}

func TestNestedShellsAreGoverned(t *testing.T) {
	eachShell(t, func(w *world, name string) {
		for _, line := range []string{"bash", "exec zsh", "/bin/bash", "exec /bin/bash", "env fish"} {
			s := w.shell(name, "")
			s.send(line + "\r").expect("\n")
			s.prompts = 0
			s.prompt()
			s.refused("touch marker; rm -rf victim")
		}
	})
}

func TestAShellWithoutAHookSaysSo(t *testing.T) {
	w := parallelWorld(t)
	w.need("python3")
	testenv.Need(t, "dash")
	w.open("hermes-sh", "--shell", "dash").expect("not governed")
	w.shell("bash", "").send("dash\r").expect("not governed")
	s := w.shell("bash", "")
	s.send("python3 -c 'import os; os.environ[\"PS1\"] = \"in\" + \"side\"; os.execlp(*[\"dash\"] * 2)'\r").expect("inside")
	s.send("true\r").expect("not governed")
}

func TestBashWithoutLineEditing(t *testing.T) {
	parallelWorld(t).shell("bash", "", "--noediting").refused("touch marker; rm -rf victim")
}

func TestInputForReadIsNotACommand(t *testing.T) {
	s := parallelWorld(t).shell("bash", "")
	s.send("read -ep 'say'': ' x; echo \"[$x]\"\r").expect("say: ")
	s.run("rm -rf victim", "[rm -rf victim]")
	s.refused("rm -rf victim")
}

func TestEditedLinesAreJudged(t *testing.T) {
	w := parallelWorld(t)
	w.write("editor", "#!/bin/sh\necho 'touch marker; rm -rf victim' > \"$1\"\n")
	s := w.shell("bash", "EDITOR=./editor")
	s.send("true\x18\x05").answer("d")
	s.prompt()
	s.send("rm -rf victim\x0f").answer("d")
	s.prompt()
	w.victimIs(true)
}

func TestLoginShells(t *testing.T) {
	eachShell(t, func(w *world, name string) {
		w.rcFiles("fish", "status is-login; and echo from-profile")
		w.write("../.bash_profile", "echo from-profile; shopt -q login_shell && ! [[ -o posix ]] && . ~/.bashrc")
		w.write("../.zprofile", "echo from-profile")
		cmd := w.command("hermes-sh", "--shell", testenv.Need(w, name))
		cmd.Args[0] = "-hermes-sh"
		s := &shell{screen: w.attach(cmd), name: name}
		s.expect("from-profile")
		s.prompt()
		s.refused("rm -rf victim")
	})
}

func TestTheTerminalIsRestored(t *testing.T) {
	w := parallelWorld(t)
	w.rcFiles("", "")
	for _, end := range []func(s *screen){
		func(s *screen) { s.send("exit\r") },
		func(s *screen) { s.send("kill -KILL $$\r") },
		func(s *screen) { w.must(s.cmd.Process.Signal(syscall.SIGTERM)) },
	} {
		s := w.open("sh", "-c", "stty -g > before; exec hermes-sh")
		s.expect("<1:")
		end(s)
		_ = s.cmd.Wait()
		cmd := w.command("stty", "-g")
		cmd.Stdin = s.slave
		if w.finish(cmd).stdout != w.read("before") {
			t.Error("the terminal's settings have changed")
		}
	}
}

func TestABrokenConfigStillOpensAShell(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals:\n  mode: off\n  dney: [x]")
	w.hermes("-c", "touch marker").is(126, "config.yaml:3", "did you mean approvals.deny")
	s := w.shell("bash", "")
	s.refused("rm -rf victim")
	if !strings.Contains(s.all(), "manual mode") {
		t.Error("it did not say that the configuration is broken")
	}
	w.must(os.Remove(w.path("../.hermes/config.yaml")))
	s.run("echo men''ded", "mended")
}

func TestAHangUpEndsEvenAShellThatIgnoresIt(t *testing.T) {
	w := parallelWorld(t)
	w.env = append(w.env, "XDG_RUNTIME_DIR="+w.root)
	s := w.shell("bash", "trap '' HUP")
	w.must(s.cmd.Process.Signal(syscall.SIGHUP))
	_ = s.cmd.Wait()
	if left := w.bare("ls " + w.root); s.cmd.ProcessState.String() == "signal: killed" || left != "home\n" {
		t.Errorf("%v, and this is left: %s", s.cmd.ProcessState, left)
	}
}
