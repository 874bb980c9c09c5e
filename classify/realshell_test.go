package classify_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// generator writes harmless programs that call only the stubs "one" and "two".
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) word() string {
	v := g.pick("a", "b", "c", "unset")
	return g.pick("plain", `'s q'`, `"d $`+v+`"`, "$"+v, `"${`+v+`:-x y}"`, "${"+v+":+alt}", "${"+v+"%.*}", "${"+v+"#?}", "${"+v+"//o/0}",
		"${#"+v+"}", "${"+v+":1:2}", "{x,y}$"+v, "{1..3}", "*.txt", "d/*", "no*match", `e\ f`, `$'t\tb'`, "~/h", `"$@"`, "$1", `"$*"`, "$#",
		`"${list[@]}"`, "${list[1]}", "$((n + 2))", `"$(echo "$`+v+`")"`, "$(printf '%s-' p q)", "$(basename /x/y.z .z)", "$(cat f.txt)",
		"$(two)", `"$PWD"`, `""`)
}

func (g generator) command(depth int) string {
	if depth == 0 {
		return g.pick("one ", "two ", "one x ") + g.word() + " " + g.word()
	}
	x, y, v := g.command(depth-1), g.command(g.IntN(depth)), g.pick("a", "b", "c")
	switch g.IntN(17) {
	case 0:
		return v + "=" + g.pick("foo.bar", `'two words'`, "", `"$a$b"`, "$(two)") + "; " + x
	case 1:
		return "{ " + x + "; } " + g.pick("&&", "||", "|", ";") + " { " + y + "; }"
	case 2:
		return "( " + x + " ); " + y
	case 3:
		return fmt.Sprintf("if %s; then %s; else %s; fi", g.pick("one", "two", `[ -n "$a" ]`, `[[ $b == f* ]]`, "[ -d d ]", "((n > 1))"), x, y)
	case 4:
		return fmt.Sprintf("for %s in %s %s; do %s; %s; done", v, g.word(), g.word(), x, g.pick(":", "two || break", "one && continue"))
	case 5:
		return fmt.Sprintf("case $%s in foo*) %s;; *) %s;; esac", v, x, y)
	case 6:
		return fmt.Sprintf("f%d() { local %s=in; %s; }; f%[1]d %[4]s; %s", depth, v, x, g.word(), y)
	case 7:
		return "eval " + singleQuote(x)
	case 8:
		return g.pick("", "export a; ", "b=env ") + "bash -c " + singleQuote(x) + " zero " + g.word()
	case 9:
		return "cd " + g.pick("d", "missing", "..") + " 2>/dev/null; " + x
	case 10:
		return "set -- " + g.word() + " " + g.word() + g.pick("; ", "; shift; ") + x
	case 11:
		return "list=(" + g.word() + " " + g.word() + "); " + x
	case 12:
		return "n=0; while ((n < 2)); do n=$((n + 1)); ( " + x + " ); done"
	case 13:
		return g.pick("env A=1 ", "nice -n 1 ", "timeout 9 ", "command ", "echo i j | xargs ") + g.command(0)
	case 14:
		return "two " + g.pick("&&", "||") + " " + v + "=maybe; " + x
	case 15:
		return "read -r " + v + " < ~/w/f.txt; " + x
	}
	return x + "; " + y
}

// foresees reports whether argv is an instance of what was predicted.
func foresees(predicted classify.Command, argv string) bool {
	text := strings.Join(predicted.Argv, "\x1f")
	if before, _, unknown := strings.Cut(text, "<unknown>"); unknown {
		return strings.HasPrefix(argv+"\x1f", before)
	}
	return text == argv
}

func TestEveryCommandThatBashRunsWasForeseen(t *testing.T) {
	bash, home := testenv.Need(t, "bash"), t.TempDir()
	const stub = "#!/bin/sh\nIFS=\"$(printf '\\037')\"; set -- \"${0##*/}\" \"$@\"; printf '%%s\\036' \"$*\" >> \"$HOME/log\"; %s\n"
	for name, content := range map[string]string{
		"shims/one": fmt.Sprintf(stub, "exit 0"), "shims/two": fmt.Sprintf(stub, "echo out put; exit 1"),
		"w/f.txt": "from file\n", "w/g.txt": "", "w/d/e": "",
	} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"HOME": home, "PATH": home + "/shims:/usr/bin:/bin", "PWD": home + "/w", "LC_ALL": "C"}
	in := classify.Surroundings{Dir: env["PWD"], Home: home, Disk: classify.OSDisk{}, Var: func(name string) (classify.Variable, bool) {
		text, ok := env[name]
		return classify.Variable{Values: []string{text}}, ok
	}}
	g := generator{rand.New(rand.NewPCG(3, 4))}
	ran, exact := 0, 0
	for range 600 {
		text := g.command(3)
		if err := os.WriteFile(home+"/log", nil, 0o644); err != nil {
			t.Fatal(err)
		}
		predicted := classify.Classify(text, in).Commands
		cmd := exec.Command(bash, "-c", text)
		cmd.Dir = in.Dir
		for name, text := range env {
			cmd.Env = append(cmd.Env, name+"="+text)
		}
		_ = cmd.Run() // The stubs fail on purpose.
		log, err := os.ReadFile(home + "/log")
		if err != nil {
			t.Fatal(err)
		}
		for argv := range strings.FieldsFuncSeq(string(log), func(r rune) bool { return r == '\x1e' }) {
			ran++
			if slices.ContainsFunc(predicted, func(c classify.Command) bool { return strings.Join(c.Argv, "\x1f") == argv }) {
				exact++
			} else if !slices.ContainsFunc(predicted, func(c classify.Command) bool { return foresees(c, argv) }) {
				t.Errorf("%s\nran %q", text, strings.Split(argv, "\x1f"))
				break
			}
		}
	}
	t.Logf("bash ran %d commands, %d of them foreseen exactly", ran, exact)
	if exact < ran*3/4 || ran < 1000 {
		t.Error("too few were foreseen exactly")
	}
}

// The labelled cases are only parsed by the real shells, never run.
func TestCasesAreValidShell(t *testing.T) {
	for _, c := range labelledCases(t) {
		if c.dialect == classify.Bash || strings.Contains(c.command, "unterminated") {
			continue
		}
		if out, err := exec.Command(testenv.Need(t, string(c.dialect)), "-n", "-c", c.command).CombinedOutput(); bytes.Contains(out, []byte("parse error")) || err != nil && c.dialect == classify.Fish {
			t.Errorf("%s rejects %q: %s", c.dialect, c.command, out)
		}
	}
}

func TestNoScriptOfTheSystemIsBlocked(t *testing.T) {
	testenv.Long(t)
	bash := testenv.Need(t, "bash")
	if _, err := os.Stat("/var/lib/dpkg/info"); err != nil {
		testenv.Missing(t, "dpkg")
	}
	in := sample()
	in.Disk = classify.OSDisk{}
	shebang := regexp.MustCompile(`^#! ?(/usr)?/bin/(env )?(ba|da)?sh\b`)
	verdicts, reasons := map[string]int{}, map[classify.RuleID]int{}
	for _, dir := range []string{"/usr/bin", "/usr/sbin", "/var/lib/dpkg/info"} {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			path := filepath.Join(dir, e.Name())
			if e.Type()&fs.ModeType != 0 {
				continue
			}
			if head, _ := in.Disk.ReadFile(path, 64); !shebang.Match(head) || exec.Command(bash, "-n", path).Run() != nil {
				continue
			}
			text, _ := os.ReadFile(path)
			for _, form := range []string{string(text), "bash " + path, "bash " + path + " purge", "bash " + path + ` "$(pick)"`} {
				r := classify.Classify(form, in)
				if form == "bash "+path {
					verdicts[verdict(r)]++
				}
				for _, f := range r.Findings {
					if f.Level == classify.Block || strings.Contains(f.Reason, "internal error") {
						t.Errorf("%.60q: %s in %q: %s %q", form, f.Rule, f.Command, f.Reason, f.Targets)
					}
					if f.Rule == "code.limit" || f.Rule == "code.unparsed" {
						reasons[f.Rule]++
						t.Logf("%s: %s: %.60q", path, f.Reason, f.Command)
					}
				}
			}
		}
	}
	t.Log(verdicts, reasons)
	if verdicts["allow"] == 0 {
		t.Error("no script was found")
	}
}
