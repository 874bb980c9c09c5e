package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/bench/internal/week"
)

// printWeek compares the named jobs, or all, and fails if one differs or cannot be done.
func printWeek(names []string) error {
	dir, err := os.MkdirTemp("", "hermes-sh-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	jobs, err := week.Jobs()
	if err = errors.Join(err, buildHermes(".", dir+"/hermes-sh")); err != nil {
		return err
	}
	fmt.Println("| Job | Compared | Differences |\n|---|---|---|")
	var faults error
	for _, job := range jobs {
		if len(names) > 0 && !slices.Contains(names, job.Name) {
			continue
		}
		if missing := job.Missing(); len(missing) > 0 {
			faults = errors.Join(faults,
				fmt.Errorf("%s was not done: it needs %s", job.Name, strings.Join(missing, ", ")))
			continue
		}
		result, err := job.Compare(dir + "/hermes-sh")
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("%s: %w", job.Name, err))
			continue
		}
		fmt.Printf("| %s | %d | %d |\n", job.Name, result.Compared, len(result.Differences))
		for _, difference := range result.Differences {
			faults = errors.Join(faults, fmt.Errorf("%s: %s", job.Name, difference))
		}
	}
	return faults
}

// buildHermes builds the program of the repository at a root.
func buildHermes(root, program string) error {
	build := exec.Command("go", "build", "-o", program, root+"/cmd/hermes-sh")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	return build.Run()
}
