package cli

import (
	"embed"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

// command is a subcommand. Its lists are separated by spaces.
type command struct {
	name, summary string
	// switches and values are its options, without and with a value, and verbs the
	// words that can follow its name.
	switches, values, verbs string
	// run is nil for those that read their own arguments.
	run func(*invocation) error
}

const ownSwitches, ownValues = "--yolo --cron --checkpoints --no-checkpoints --quiet", "--mode --shell --backend"

var commands = []command{
	{"run", "govern an agent and all that it starts", "--sandbox --no-network --commands-only --no-exec-gate " + ownSwitches, ownValues, "", nil},
	{"check", "say what would happen to a command", "--json --yolo --cron --checkpoints --no-checkpoints", ownValues + " --platform", "", check},
	{"rollback", "take the project back to a checkpoint", "--yes -y --stat --json", "", "diff", rollback},
	{"undo", "take back what the last commands hit", "--yes -y", "", "", undo},
	{"checkpoints", "list and manage what was saved", "--json --all --yes -y --background --quick", "", "list status prune forget clear", checkpoints},
	{"approvals", "standing grants and waiting requests", "--json --all --watch", "--reason", "list revoke suggest pending approve deny", approvals},
	{"trust", "let a .hermesrc loosen policy", "", "", "", trust},
	{"untrust", "withdraw that trust", "", "", "", untrust},
	{"log", "show the record of decisions", "--json --follow -f --summary", "--verdict --by --rule --session --dir --since -n --limit", "", showLog},
	{"rules", "list the rules", "--json --markdown", "", "", listRules},
	{"tools", "switch groups of commands off", "--summary --json", "", "", tools},
	{"doctor", "test each way in", "--json", "", "", doctor},
	{"init", "install the hook of an agent", "--remove", "", "", initAgent},
	{"hook", "answer the hook of an agent", "", "", "", nil},
	{"help", "show the help of a command", "", "", "", nil},
}

// commandNamed must be given one of [shellargs.Subcommands].
func commandNamed(name string) command {
	return commands[slices.IndexFunc(commands, func(c command) bool { return c.name == name })]
}

//go:embed help
var help embed.FS

func helpOn(name string) string {
	text, _ := help.ReadFile("help/" + name + ".txt")
	return string(text)
}

func showHelp(name string) int {
	text := helpOn(strings.NewReplacer("untrust", "trust", "undo", "rollback", "--help", "hermes-sh", "help", "hermes-sh").Replace(name))
	if text == "" {
		return report("help", usagef("there is no help on %q", name))
	}
	fmt.Print(text)
	return 0
}

// release is set by the linker in a packaged build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok {
		return info.Main.Version
	}
	return release
}

// Topic describes a command to the man page and the completions.
type Topic struct {
	Name, Summary string
	// Help is empty for a command that another's help covers.
	Help           string
	Options, Verbs []string
}

// Description is the whole command line.
type Description struct {
	Shell    Topic
	Commands []Topic
	// Choices holds the values of the options that have only a few.
	Choices map[string][]string
}

// Describe returns the command line as this program takes it.
func Describe() Description {
	long := func(options string) []string {
		return slices.DeleteFunc(strings.Fields(options+" --help"), func(o string) bool { return !strings.HasPrefix(o, "--") })
	}
	d := Description{
		Shell: Topic{Help: helpOn("hermes-sh"), Options: long(ownSwitches + " " + ownValues + " --version")},
		Choices: map[string][]string{
			"--mode": {"manual", "smart", "off"}, "--backend": {"local", "bwrap", "docker", "podman", "singularity"}, "--shell": {"bash", "zsh", "fish", "sh"},
			"--verdict": verdicts, "--by": deciders,
		},
	}
	for _, p := range toolset.Platforms {
		d.Choices["--platform"] = append(d.Choices["--platform"], string(p))
	}
	for _, c := range commands {
		t := Topic{c.name, c.summary, helpOn(c.name), long(c.switches + " " + c.values), strings.Fields(c.verbs)}
		switch c.name {
		case "help":
			t.Verbs = shellargs.Subcommands
		case "init", "hook":
			for _, a := range agents.All {
				t.Verbs = append(t.Verbs, a.Name)
			}
		}
		d.Commands = append(d.Commands, t)
	}
	return d
}
