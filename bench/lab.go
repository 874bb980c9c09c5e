package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const rival = "cc-safety-net@2.4.5"

// lab has the programs, and a home folder with a configured project in it.
type lab struct {
	root string
	// goStart is how long the minimal program takes, once startUp has measured it.
	goStart time.Duration
	// extraEnv is added to that of each command.
	extraEnv []string
	// toolsEnv is added to that of each job.
	toolsEnv []string
}

func (l *lab) bin(name string) string { return l.root + "/bin/" + name }

// setUp installs both programs by copying, as a package does. A file that the
// linker has just written is cached in smaller pieces, and starts more slowly.
func (l *lab) setUp() error {
	cmd := exec.Command("sh", "-ec", `
		CGO_ENABLED=0 go build -o "$0/built/" ./cmd/hermes-sh ./bench/minimal
		mkdir -p "$0/bin" "$0/home/.hermes" "$0/home/app/src"
		cp bench/testdata/suite.py "$0/home"
		cd "$0"
		install built/* bin
		npm install --silent --prefix tools "$1" pnpm@10.18.0
		cd home
		echo 'approvals: {mode: smart, timeout: 60, deny: ["git push --force*"]}' >.hermes/config.yaml
		echo 'approvals: {deny: ["terraform destroy*"]}' >app/.hermesrc
		echo "PS1='rea''dy> '" | tee .bashrc >.zshrc
		mkdir -p .config/fish .local/share/fish/generated_completions
		echo 'function fish_prompt; echo -n rea""dy\>\ ; end' >.config/fish/config.fish
		git init -q app
		cp -r "$(go env GOROOT)/src/net" app/src
		yes "$(printf %079d 0)" | head -c 200000000 >text
		sync`, l.root, rival)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("setting up failed (%w); run this from the repository's root", err)
	}
	return l.findTools()
}

func (l *lab) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = l.root + "/home/app"
	cmd.Env = []string{
		"HOME=" + l.root + "/home", "PWD=" + cmd.Dir, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash",
		"HERMES_REAL_SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm",
	}
	cmd.Env = append(cmd.Env, l.extraEnv...)
	return cmd
}

// trial does something once, and says how long it took.
type trial func() (time.Duration, error)

func (l *lab) running(stdin string, argv ...string) trial {
	return func() (time.Duration, error) {
		cmd := l.command(argv...)
		if stdin != "" {
			cmd.Stdin = strings.NewReader(stdin)
		}
		began := time.Now()
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("%s: %w", argv[0], err)
		}
		return time.Since(began), nil
	}
}

// medians runs two trials in turn, in either order, so that both meet the same noise.
func medians(rounds int, a, b trial) (ofA, ofB time.Duration, err error) {
	var times [2][]time.Duration
	for range rounds {
		for _, i := range rand.Perm(2) {
			took, failed := []trial{a, b}[i]()
			times[i] = append(times[i], took)
			err = errors.Join(err, failed)
			if err != nil {
				return 0, 0, err
			}
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][rounds/2], times[1][rounds/2], nil
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// timesAsLong returns the row for two times. A target of zero is none.
func timesAsLong(work string, ours time.Duration, beside string, theirs time.Duration, target float64) row {
	ratio := ours.Seconds() / theirs.Seconds()
	r := row{work: work, ours: ms(ours), theirs: beside + ", " + ms(theirs), result: fmt.Sprintf("%.2f times as long", ratio)}
	if target != 0 {
		r.target, r.met = fmt.Sprint("at most ", target), ratio <= target
	}
	return r
}
