package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// job is some work that is timed bare, and under `hermes-sh run`. Its scripts run in a project of its own.
type job struct {
	// name picks it on the command line, and title is its row's.
	name, title string
	// target is the most times as long that it may take, or zero if there is none.
	target float64
	rounds int
	// setUp runs once, and prepare before each timing of the command.
	setUp, prepare, command string
}

const (
	// copyGoSource makes a real tree of about 11,000 files.
	copyGoSource = `cp -r "$GO_SOURCE" src; chmod -R u+w src; `
	twoCommits   = copyGoSource + `git config gc.auto 0; git add .; git commit -qm one; git tag one
		git ls-files '*.go' | head -2000 | xargs sed -i '1i// two'; git commit -qam two; git tag two; git gc -q`
	// packages have about 11,000 files.
	packages = `echo '{"dependencies": {"core-js": "3.38.1", "date-fns": "3.6.0", "express": "4.21.1", "rxjs": "7.8.1"}}' > package.json
		echo node_modules > .gitignore; `
	// asFirstSession empties the store, and asLaterSession then lets a session save the project.
	asFirstSession = "; hermes-sh checkpoints clear --yes"
	asLaterSession = asFirstSession + "; hermes-sh run -- sleep 2"
	// setAside is for a large folder. To delete it would slow down the making of files for a while.
	setAside = `aside() { mkdir -p "$1"; mv "$1" "$(mktemp -d "$HOME/used.XXXXXX")"; }; aside `
)

var jobs = []job{
	{
		"npm", "`npm ci` of 11,000 files, from its cache", 1.15, 7,
		packages + "npm install --silent --ignore-scripts",
		setAside + "node_modules" + asFirstSession,
		"npm ci --silent --offline --no-audit --ignore-scripts",
	},
	{
		"pnpm", "`pnpm install` of the same, from its store", 0, 5,
		packages + "pnpm install --silent --ignore-scripts",
		setAside + "node_modules" + asFirstSession,
		"pnpm install --silent --offline --frozen-lockfile --ignore-scripts",
	},
	{
		"make", "`make -j2` of 80 small C files", 1.05, 11,
		`for n in $(seq 80); do
			printf '#include <stdio.h>\nint f%s(int n) { return printf("%%d", n * %s); }\n' $n $n > $n.c
		done
		printf 'CFLAGS = -O2\nall: $(patsubst %%.c,%%.o,$(wildcard *.c))\n' > Makefile`,
		"rm -f *.o" + asFirstSession,
		"make -s -j2",
	},
	{
		"cargo", "a Cargo build of 12 small crates", 0, 5,
		`printf '[workspace]\nresolver = "2"\nmembers = ["c*"]\n' > Cargo.toml; echo target > .gitignore
		for n in $(seq 12); do cargo new -q --vcs none c$n; done; cargo generate-lockfile -q --offline`,
		"rm -rf target" + asFirstSession,
		"cargo build -q --offline",
	},
	{
		"go", "a cold `go build`", 1.05, 3,
		`printf 'package main\nimport "encoding/json"\nfunc main() { json.Valid(nil) }\n' > main.go; go mod init app`,
		"go clean -cache; rm -f app" + asFirstSession,
		"go build",
	},
	{
		"python", "a Python suite of 600 tests with temporary files and SQLite", 0, 5,
		`for n in $(seq 200); do cp ../suite.py test_$n.py; done`,
		"rm -rf __pycache__" + asFirstSession,
		"/usr/bin/python3 -m unittest -q",
	},
	{
		"grep", "`grep -r` over 11,000 files", 1.05, 11,
		"", ":" + asFirstSession,
		`! grep -r 'no such text' "$GO_SOURCE"`,
	},
	{
		"checkout", "a checkout that changes 2,000 of 11,000 files, in a project's first session", 2, 7,
		twoCommits, "git checkout -q one" + asFirstSession,
		"git checkout -q two",
	},
	{
		"checkout-later", "the same in a later session", 2, 7,
		twoCommits, "git checkout -q one" + asLaterSession,
		"git checkout -q two",
	},
	{
		"unpack", "unpacking 11,000 files", 2, 7,
		`tar -cf ../src.tar -C "$GO_SOURCE" .`,
		setAside + "out; mkdir out" + asFirstSession,
		"tar -xf ../src.tar -C out",
	},
	{
		"delete", "`rm -rf` of 11,000 files, in a project's first session", 3, 5,
		"", copyGoSource + ":" + asFirstSession,
		"rm -rf src",
	},
	{
		"delete-later", "the same in a later session", 3, 5,
		"", copyGoSource + ":" + asLaterSession,
		"rm -rf src",
	},
	{
		"exec", "2,000 starts of `/bin/true`", 0, 3,
		"", ":",
		`i=0; while [ $i -lt 2000 ]; do /bin/true; i=$((i + 1)); done`,
	},
}

// measure returns the job's row.
func (j job) measure(l *lab) ([]row, error) {
	dir := l.root + "/home/" + j.name
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	setUp := l.script(dir, "git init -q\n"+j.setUp)
	// It may need the network, and so the variables that lead there.
	setUp.Env = append(os.Environ(), setUp.Env...)
	if err := run(setUp); err != nil {
		return nil, err
	}
	timed := func(prefix ...string) trial {
		return func() (time.Duration, error) {
			// With the sync, no timing pays for the writes that came before it.
			if err := run(l.script(dir, j.prepare+"; sync")); err != nil {
				return 0, err
			}
			began := time.Now()
			err := run(l.script(dir, j.command, prefix...))
			return time.Since(began), err
		}
	}
	times, err := medians(j.rounds, timed(l.bin("hermes-sh"), "run", "--"), timed(), timed(l.bin("floor")))
	if err != nil {
		return nil, err
	}
	ours, bare, floor := times[0], times[1], times[2]
	return []row{timesAsLong(j.title, ours, "bare", bare, j.target).withFloor(floor, bare)}, nil
}

// script returns the command that runs one in a folder, by way of a prefix if there is one.
func (l *lab) script(dir, text string, prefix ...string) *exec.Cmd {
	cmd := l.command(append(prefix, "/bin/sh", "-ec", text)...)
	cmd.Dir = dir
	cmd.Env = append(append(cmd.Env, l.toolsEnv...), l.defaultSettings(), "PWD="+dir)
	return cmd
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// findTools gives the jobs what their programs need to work in the lab's home folder.
func (l *lab) findTools() error {
	out, err := exec.Command("sh", "-ec", `
		echo "GO_SOURCE=$(go env GOROOT)/src"
		echo "npm_config_registry=$(npm config get registry)"
		echo "RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}"
		echo "PATH=$0/bin:$0/tools/node_modules/.bin:$PATH"
		printf '%s\n' EMAIL=b@example.com GIT_AUTHOR_NAME=b GIT_COMMITTER_NAME=b`, l.root).Output()
	l.toolsEnv = strings.Split(strings.TrimSpace(string(out)), "\n")
	return err
}
