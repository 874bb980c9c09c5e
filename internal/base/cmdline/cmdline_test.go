package cmdline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
)

func parse(line string) (cmdline.Invocation, error) { return cmdline.Parse(strings.Fields(line)) }

func TestParse(t *testing.T) {
	type in = cmdline.Invocation
	for line, want := range map[string]in{
		"hermes-sh":                             {},
		"hermes-sh -eo pipefail --yolo -c x -y": {Flags: cmdline.Flags{Yolo: true}, Operands: []string{"-eo", "pipefail", "-c", "x", "-y"}},
		"hermes-sh --mode OFF s.sh --yolo":      {Flags: cmdline.Flags{Mode: mode.Off}, Operands: []string{"s.sh", "--yolo"}},
		"hermes-sh -o --yolo":                   {Operands: []string{"-o", "--yolo"}},
		"hermes-sh -- check":                    {Operands: []string{"--", "check"}},
		"-bash --quiet check":                   {Flags: cmdline.Flags{Quiet: true}, Operands: []string{"check"}},
		"hermes-sh --cron run --sandbox a --yolo": {
			Command: cmdline.Run, Flags: cmdline.Flags{Cron: true}, Options: cmdline.Options{Sandbox: true}, Operands: []string{"a", "--yolo"},
		},
		"hermes-sh check ls --backend=Docker": {Command: cmdline.Check, Flags: cmdline.Flags{Backend: "docker"}, Operands: []string{"ls"}},
		"hermes-sh approvals":                 {Command: cmdline.Approvals, Verb: cmdline.List},
		"hermes-sh approvals --reason ok approve a1": {
			Command: cmdline.Approvals, Verb: cmdline.Approve, Options: cmdline.Options{Reason: "ok"}, Operands: []string{"a1"},
		},
		"hermes-sh rollback diff 2 -y -- diff": {
			Command: cmdline.Rollback, Verb: cmdline.Diff, Options: cmdline.Options{Yes: true}, Operands: []string{"2"}, Paths: []string{"diff"},
		},
		"hermes-sh log -fn5":     {Command: cmdline.Log, Options: cmdline.Options{Follow: true, Limit: 5}},
		"hermes-sh trust --help": {Command: cmdline.Help, Operands: []string{"trust"}},
		"hermes-sh --help run":   {Command: cmdline.Help, Operands: []string{"run"}},
		"hermes-sh --version":    {Command: cmdline.Version},
	} {
		got, err := parse(line)
		got.Args = nil
		if err != nil || fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) {
			t.Errorf("%s\n got %+v, %v\nwant %+v", line, got, err, want)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for line, want := range map[string]string{
		"--mode wild -c x":    "not a mode",
		"--mode":              "--mode needs a value",
		"--yolo=false":        "takes no value",
		"check --platform= x": "--platform needs a value",
		"check rm -rf x":      "-rf",
		"check ls --help":     "in quotes",
		"run --sandbox":       "run needs a program",
		"run --sandbx a":      "--sandbx",
		"approvals aprove a":  `no command "aprove"`,
		"approvals approve":   "approve needs an id",
		"rollback 1 src":      "paths go after --",
		"doctor now":          `unexpected argument "now"`,
		"log -n 0":            "above 0",
	} {
		if _, err := parse("hermes-sh " + line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func rulesOf(text string) (ids []classify.RuleID) {
	for _, f := range classify.Classify(text, classify.Surroundings{Dir: "/srv/app"}).Findings {
		ids = append(ids, f.Rule)
	}
	return ids
}

func TestWhatLoosens(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"run --no-exec-gate ls", "run --yolo claude", "--mode OFF -c ls", "run --mode=Off a", "--backend LOCAL", "run --cron a",
			"approvals --reason ok approve ID", "approvals --watch pending", "checkpoints -y clear", "--quiet trust", "init --remove codex",
			"tools --summary=false", `--mode "$(pick)" -c ls`, `approvals "$(pick)" ID`, `run --backend "$(pick)" a`, `"$(pick)"`,
		},
		false: {
			"run claude --yolo", "run -- a --no-exec-gate", "-c ls --yolo", "--mode manual -c ls", "check --yolo ls", "trust --help",
			"approvals deny ID approve", "approvals --reason approve", "tools --json", `log --since "$(date)"`, `check "$(pick)"`,
		},
	} {
		for _, line := range lines {
			if got := slices.Contains(rulesOf("hermes-sh "+line), "guard.loosen"); got != want {
				t.Errorf("%s loosens: %v", line, got)
			}
		}
	}
}

// randomLine draws from every option that the command line has, so a new one joins by itself.
func randomLine(rng *rand.Rand, root *cobra.Command) []string {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	options := func(cmd *cobra.Command) (words []string) {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			value := pick("off", "OFF", "manual", "local", "approve", "3", "dropdb")
			switch {
			case rng.IntN(8) > 0:
			case f.NoOptDefVal != "":
				words = append(words, "--"+f.Name+pick("", "", "", "=true", "=false"))
			case rng.IntN(2) == 0:
				words = append(words, "--"+f.Name, value)
			default:
				words = append(words, "--"+f.Name+"="+value)
			}
		})
		return words
	}
	line := append([]string{"hermes-sh"}, options(root)...)
	if rng.IntN(5) == 0 {
		return slices.Concat(line, []string{"-c"}, options(root), []string{"dropdb shop"})
	}
	cmd := root.Commands()[rng.IntN(len(root.Commands()))]
	if rng.IntN(3) == 0 {
		cmd, _, _ = root.Find([]string{"run"})
	}
	verb := strings.Fields(pick(append([]string{""}, cmd.ValidArgs...)...))
	operands := strings.Fields(pick("", "a1", "dropdb shop", "-- dropdb shop"))
	return slices.Concat(line, []string{cmd.Name()}, options(cmd), verb, options(cmd), operands)
}

// Whatever the command line accepts, the classifier must read alike: it finds a loosening
// exactly when there is one, and follows exactly what would be run.
func TestTheClassifierReadsWhatTheCommandLineAccepts(t *testing.T) {
	rng, root := rand.New(rand.NewPCG(3, 4)), cmdline.Tree()
	var loosening, running int
	for range 20_000 {
		argv := randomLine(rng, root)
		in, err := cmdline.Parse(argv)
		if err != nil {
			continue
		}
		runsIt := in.Command == cmdline.Run && in.Operand(0) == "dropdb" ||
			in.Command == cmdline.Shell && shellargs.Parse("bash", in.Operands).Text == "dropdb shop"
		wantsHelp := slices.Contains(in.Operands, "--help") || slices.Contains(in.Operands, "--version")
		found := rulesOf(display.Words(argv))
		if slices.Contains(found, "guard.loosen") != in.Loosens() || !wantsHelp && slices.Contains(found, "sql.drop") != runsIt {
			t.Fatalf("%q is %+v, but the classifier finds %v", argv, in, found)
		}
		if in.Loosens() {
			loosening++
		}
		if runsIt {
			running++
		}
	}
	if loosening < 500 || running < 500 {
		t.Errorf("only %d lines loosened, and %d ran a command", loosening, running)
	}
}
