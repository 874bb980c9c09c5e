// Package week does a developer's ordinary work twice, bare and under `hermes-sh run`, and lists
// each difference. Both times it is done by an ordinary user, in a jail with no network.
//
// A job is a file of the folder jobs. Each of its lines is one command, sent as an agent sends
// it: to a new `$SHELL -c`. A line that starts with "# needs:" names its programs, and one that
// says "# slow" keeps it out of the tests.
package week

import (
	"embed"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
)

//go:embed jobs
var files embed.FS

// Job is some commands, whose output must be the same at every run.
type Job struct {
	Name     string
	Needs    []string
	IsSlow   bool
	Commands []string
}

// Jobs returns them all.
func Jobs() (jobs []Job, err error) {
	names, err := fs.Glob(files, "jobs/*.txt")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, parse(strings.TrimSuffix(path.Base(name), ".txt"), string(text)))
	}
	return jobs, nil
}

func parse(name, text string) Job {
	job := Job{Name: name, Needs: []string{"bwrap"}}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		programs, isNeed := strings.CutPrefix(line, "# needs:")
		switch {
		case isNeed:
			job.Needs = append(job.Needs, strings.Fields(programs)...)
		case line == "# slow":
			job.IsSlow = true
		case line != "" && line[0] != '#':
			job.Commands = append(job.Commands, line)
		}
	}
	return job
}

// Missing returns the job's programs that are not installed.
func (j Job) Missing() []string {
	return slices.DeleteFunc(slices.Clone(j.Needs), func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
}

// Result is how the two runs of a job compare.
type Result struct {
	// Compared counts the commands, or for a test suite, its tests.
	Compared    int
	Differences []string
}

// Compare runs the job both ways. Hermes is the path of the program.
func (j Job) Compare(hermes string) (Result, error) {
	bare, err := runInJail(j, "")
	if err != nil {
		return Result{}, err
	}
	governed, err := runInJail(j, hermes)
	if err != nil {
		return Result{}, err
	}
	var r Result
	for i, command := range j.Commands {
		// A command that fails bare would prove nothing by failing again.
		if !strings.HasSuffix(bare.outputs[i], succeeded) {
			return r, fmt.Errorf("`%s` fails in the bare shell:\n%s", command, bare.outputs[i])
		}
		r.add(command, bare.outputs[i], undoHint.ReplaceAllString(governed.outputs[i], ""))
	}
	if !strings.Contains(governed.summary, "0 blocked, 0 asked (0 denied)") {
		r.Differences = append(r.Differences, "it was asked about:\n"+governed.summary)
	}
	return r, nil
}

// undoHint is what hermes-sh says before a line that it has taken a checkpoint for.
var undoHint = regexp.MustCompile(`\Ahermes-sh: saved first; to undo: .*\n`)

// testPrefix starts a line that a job prints for one test of a suite: its name, and then its outcome.
const testPrefix = "test: "

func (r *Result) add(command, bare, governed string) {
	if !strings.HasPrefix(bare, testPrefix) {
		r.Compared++
		if bare != governed {
			r.Differences = append(r.Differences,
				fmt.Sprintf("`%s`\nbare:\n%s\nunder run:\n%s", command, bare, governed))
		}
		return
	}
	before, after := outcomes(bare), outcomes(governed)
	r.Compared += len(before)
	for test, outcome := range before {
		if after[test] != outcome {
			r.Differences = append(r.Differences,
				fmt.Sprintf("%s: %s bare, and %q under run", test, outcome, after[test]))
		}
	}
}

func outcomes(output string) map[string]string {
	byTest := map[string]string{}
	for line := range strings.Lines(output) {
		if rest, isTest := strings.CutPrefix(line, testPrefix); isTest {
			test, outcome, _ := strings.Cut(strings.TrimSpace(rest), " ")
			byTest[test] = outcome
		}
	}
	return byTest
}
