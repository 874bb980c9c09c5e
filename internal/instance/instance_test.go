package instance

import (
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

func TestAPolicyRulesOutOnlyTheFlagsThatLoosenIt(t *testing.T) {
	var locked config.Config
	locked.Policy = config.Policy{Mode: mode.Smart, Locked: []string{config.ModeKey, config.CheckpointsKey}}
	for _, c := range []struct {
		given, left cmdline.Flags
		ruledOut    []string
	}{
		{cmdline.Flags{Mode: mode.Manual}, cmdline.Flags{Mode: mode.Manual}, nil},
		{cmdline.Flags{Mode: mode.Off, Quiet: true}, cmdline.Flags{Quiet: true}, []string{"--mode off"}},
		{cmdline.Flags{Yolo: true, NoCheckpoints: true}, cmdline.Flags{}, []string{"YOLO", "--no-checkpoints"}},
		{cmdline.Flags{Backend: "docker"}, cmdline.Flags{Backend: "docker"}, nil},
	} {
		if left, ruledOut := Permitted(c.given, locked); left != c.left || !slices.Equal(ruledOut, c.ruledOut) {
			t.Errorf("%+v leaves %+v, and rules out %q", c.given, left, ruledOut)
		}
	}
}
