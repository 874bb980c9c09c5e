package main

import (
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
	// toolsEnv is added to that of each job.
	toolsEnv []string
}

func (l *lab) bin(name string) string { return l.root + "/bin/" + name }

// setUp installs the programs by copying, as a package does. A file that the
// linker has just written is cached in smaller pieces, and starts more slowly.
func (l *lab) setUp() error {
	cmd := exec.Command("sh", "-ec", `
		CGO_ENABLED=0 go build -o "$0/built/" ./cmd/hermes-sh ./bench/minimal ./bench/floor
		mkdir -p "$0/bin" "$0/home/.hermes" "$0/home/app/src" "$0/home/plain/.git"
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
	return cmd
}

// trial does something once, and says how long it took.
type trial func() (time.Duration, error)

func (l *lab) running(stdin string, argv ...string) trial {
	return l.timing(func() *exec.Cmd {
		cmd := l.command(argv...)
		if stdin != "" {
			cmd.Stdin = strings.NewReader(stdin)
		}
		return cmd
	})
}

func (l *lab) timing(newCommand func() *exec.Cmd) trial {
	return func() (time.Duration, error) {
		cmd, began := newCommand(), time.Now()
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("%s: %w", cmd.Path, err)
		}
		return time.Since(began), nil
	}
}

// defaultSettings is the variable that leads hermes-sh past the lab's config.yaml.
func (l *lab) defaultSettings() string { return "HERMES_HOME=" + l.root + "/home/default-settings" }

// medians runs some trials in turn, in any order, so that all meet the same noise.
func medians(rounds int, trials ...trial) (ofEach []time.Duration, err error) {
	times := make([][]time.Duration, len(trials))
	for range rounds {
		for _, i := range rand.Perm(len(trials)) {
			took, err := trials[i]()
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	for _, all := range times {
		slices.Sort(all)
		ofEach = append(ofEach, all[rounds/2])
	}
	return ofEach, nil
}

// bothMedians is medians for two trials.
func bothMedians(rounds int, a, b trial) (ofA, ofB time.Duration, err error) {
	ofEach, err := medians(rounds, a, b)
	if err != nil {
		return 0, 0, err
	}
	return ofEach[0], ofEach[1], nil
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// timesAsLong returns the row for two times. A target of zero is none.
func timesAsLong(work string, ours time.Duration, beside string, theirs time.Duration, target float64) row {
	ratio := ours.Seconds() / theirs.Seconds()
	r := row{
		work:   work,
		ours:   ms(ours),
		theirs: beside + ", " + ms(theirs),
		result: fmt.Sprintf("%.2f times as long", ratio),
	}
	if target != 0 {
		r.target, r.met = fmt.Sprint("at most ", target), ratio <= target
	}
	return r
}

// withFloor adds how many times as long the floor takes.
func (r row) withFloor(floor, theirs time.Duration) row {
	r.floor = fmt.Sprintf("%.2f", floor.Seconds()/theirs.Seconds())
	return r
}
