package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// rcFile returns the .hermesrc of the named folder, or else the nearest one.
func (in *invocation) rcFile() string {
	if dir := in.Operand(0); dir != "" {
		dir = in.path(dir)
		if filepath.Base(dir) == config.RCName {
			return dir
		}
		return filepath.Join(project.Real(dir), config.RCName)
	}
	for _, file := range slices.Backward(config.RCFiles(in.at.Dir, in.at.Project)) {
		if _, err := os.Lstat(file); err == nil {
			return file
		}
	}
	return filepath.Join(in.at.Dir, config.RCName)
}

func trust(in *invocation) error {
	loosened, err := in.guard.Loader.Home.Trust(in.rcFile(),
		in.guard.Config(in.guard.PlaceOf(filepath.Dir(in.rcFile()))).Rules...)
	if err != nil {
		return err
	}
	fmt.Println("trusted, until it is edited:", display.Text(in.rcFile()))
	for _, o := range loosened {
		fmt.Printf("  now in force: %s (line %d)\n", o.Key, o.Line)
	}
	return nil
}

func untrust(in *invocation) error {
	was, err := in.guard.Loader.Home.Untrust(in.rcFile())
	if err == nil {
		fmt.Println(map[bool]string{true: "no longer trusted:", false: "was not trusted:"}[was],
			display.Text(in.rcFile()))
	}
	return err
}
