package cli_test

import (
	"testing"

	"github.com/spf13/pflag"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
)

func TestEachHelpHasExamplesAndEveryOption(t *testing.T) {
	w := newWorld(t)
	root := cmdline.Tree()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "help" {
			continue
		}
		help := w.hermes(cmd.Name(), "--help").is(0, "\nExamples:").is(0, cmd.ValidArgs...)
		cmd.Flags().VisitAll(func(f *pflag.Flag) { help.is(0, "--"+f.Name) })
		w.hermes("help", cmd.Name()).is(0, help.stdout)
	}
	w.hermes("--help").is(0, "\nExamples:", "--yolo", "checkpoints")
	w.hermes("help", "nothing").is(2, "no help")
}
