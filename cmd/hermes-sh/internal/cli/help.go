package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/backends"
)

func showHelp(in *invocation) error {
	root := cmdline.Tree()
	topic := in.Operand(0)
	if wild.OneOf(topic, "", "hermes-sh", "help", "--help", "-h") {
		return root.Help()
	}
	cmd, _, err := root.Find([]string{topic})
	if err != nil || cmd == root {
		return usagef("there is no help on %q", topic)
	}
	return cmd.Help()
}

// release is set by the linker in a packaged build.
var release string

func showVersion(*invocation) error {
	version := release
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		version = info.Main.Version
	}
	_, err := fmt.Println("hermes-sh", version)
	return err
}

// complete answers a completion script.
func complete(in *invocation) error {
	root := cmdline.Tree()
	var errs []error
	for _, cmd := range append(root.Commands(), root) {
		for name, values := range optionValues() {
			if _, done := cmd.GetFlagCompletionFunc(name); !done && cmd.Flags().Lookup(name) != nil {
				choices := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
				errs = append(errs, cmd.RegisterFlagCompletionFunc(name, choices))
			}
		}
		switch cmdline.Command(cmd.Name()) {
		case cmdline.Run:
			cmd.ValidArgsFunction = completeProgram
		case cmdline.Init, cmdline.Hook:
			cmd.ValidArgs = agents.Names()
		default:
			completeVerbsThenFiles(cmd)
		}
	}
	root.SetArgs(in.Args)
	return errors.Join(append(errs, root.Execute())...)
}

// optionValues holds the values of the options that have only a few.
func optionValues() map[string][]string {
	var platforms []string
	for _, p := range slices.Concat(toolset.Platforms, toolset.MoreAgents) {
		platforms = append(platforms, string(p))
	}
	return map[string][]string{
		"mode":     {string(mode.Manual), string(mode.Smart), string(mode.Off)},
		"backend":  backends.All().Names(),
		"shell":    {"bash", "zsh", "fish", "sh"},
		"platform": platforms,
		"verdict":  verdicts,
		"by":       deciders,
	}
}

// completeVerbsThenFiles offers files after a verb, where cobra would offer nothing.
func completeVerbsThenFiles(cmd *cobra.Command) {
	verbs := cmd.ValidArgs
	if verbs == nil {
		return
	}
	cmd.ValidArgs = nil
	cmd.ValidArgsFunction = func(_ *cobra.Command, before []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(before) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return slices.DeleteFunc(verbs, func(v string) bool {
			return !strings.HasPrefix(v, typed)
		}), cobra.ShellCompDirectiveDefault
	}
}

// completeProgram offers the programs on PATH, and files after that.
func completeProgram(_ *cobra.Command, before []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(before) > 0 || strings.Contains(typed, "/") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // A folder that cannot be read offers nothing.
		for _, e := range entries {
			if strings.HasPrefix(e.Name(), typed) {
				names = append(names, e.Name())
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
