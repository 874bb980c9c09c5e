package main

import (
	"errors"
	"testing"

	"github.com/hermes-sh/hermes-sh/bench/internal/week"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

func TestOrdinaryWorkCannotTellThatItIsGoverned(t *testing.T) {
	testenv.Long(t)
	testenv.Need(t, "bwrap")
	hermes := t.TempDir() + "/hermes-sh"
	jobs, err := week.Jobs()
	if err = errors.Join(err, buildHermes("..", hermes)); err != nil {
		t.Fatal(err)
	}
	for _, job := range jobs {
		if job.IsSlow {
			continue
		}
		t.Run(job.Name, func(t *testing.T) {
			for _, program := range job.Needs {
				testenv.Need(t, program)
			}
			result, err := job.Compare(hermes)
			if err != nil || result.Compared == 0 {
				t.Fatalf("%d commands were compared: %v", result.Compared, err)
			}
			for _, difference := range result.Differences {
				t.Error(difference)
			}
		})
	}
}
