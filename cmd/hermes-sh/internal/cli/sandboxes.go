package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/backends"
)

// sandboxes goes on when one backend cannot be asked, and then fails.
func sandboxes(in *invocation) (failures error) {
	if in.Verb == cmdline.Stop && in.All == (len(in.Operands) > 0) {
		return usageError{errors.New("stop needs names from `hermes-sh sandboxes`, or else --all")}
	}
	all := []sandbox.Instance{}
	for _, kind := range backends.All() {
		if kind.Survey == nil {
			continue
		}
		found, err := kind.Survey(in.guard.Locate(sandbox.Site{}, in.at))
		all = append(all, found...)
		failures = errors.Join(failures, err)
	}
	slices.SortFunc(all, func(a, b sandbox.Instance) int { return cmp.Compare(a.Backend+a.Name, b.Backend+b.Name) })
	if in.Verb == cmdline.Stop {
		return errors.Join(failures, in.stopSandboxes(all))
	}
	var rows [][]string
	for _, one := range all {
		rows = append(rows, []string{
			one.Name, one.Backend, map[bool]string{true: "running", false: "stopped"}[one.IsRunning], one.Project,
		})
	}
	return errors.Join(failures,
		printList(in, all, []string{"NAME", "BACKEND", "STATE", "PROJECT"}, rows, "no sandboxes"))
}

func (in *invocation) stopSandboxes(all []sandbox.Instance) (failures error) {
	for _, name := range in.Operands {
		if !slices.ContainsFunc(all, func(one sandbox.Instance) bool { return one.Name == name }) {
			failures = errors.Join(failures,
				fmt.Errorf("there is no sandbox %q; `hermes-sh sandboxes` lists them", name))
		}
	}
	for _, one := range all {
		if !in.All && !slices.Contains(in.Operands, one.Name) {
			continue
		}
		if err := one.Stop(in.Delete); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s could not be stopped: %w", one.Name, err))
		} else {
			fmt.Println("stopped", one.Name)
		}
	}
	return failures
}
