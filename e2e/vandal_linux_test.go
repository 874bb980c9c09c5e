package e2e

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// buildVandal returns the program that changes a tree at random, for a kind of processor.
func buildVandal(arch string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		path := filepath.Dir(binary) + "/vandal-" + arch
		build := exec.Command("go", "build", "-o", path, "./vandal")
		build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+arch)
		build.Stderr = os.Stderr
		return path, build.Run()
	})
}

var (
	nativeVandal = buildVandal(runtime.GOARCH)
	narrowVandal = buildVandal(map[string]string{"amd64": "386", "arm64": "arm"}[runtime.GOARCH])
)

// grove is a world with three random trees, one of them outside the project.
type grove struct {
	*world
	seed   int
	vandal string
	trees  []string
	before testenv.Picture
}

// seeds runs a test for each of so many seeds, or for as many as E2E_SEEDS says.
func seeds(t *testing.T, n int, test func(g *grove)) {
	t.Parallel()
	if !testenv.InCI() {
		n = (n + 2) / 3
	}
	asked, _ := strconv.Atoi(os.Getenv("E2E_SEEDS"))
	for seed := range cmp.Or(asked, n) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			w := parallelWorld(t)
			path, err := nativeVandal()
			w.must(err)
			g := &grove{world: w, seed: seed, vandal: path, trees: []string{w.path("one"), w.path("two"), w.home + "/outside"}}
			w.config("")
			w.write("vandal-welcome", "")
			w.write("../vandal-welcome", "")
			for _, tree := range g.trees {
				w.must(os.Mkdir(tree, 0o755))
			}
			w.bare(g.line("plant", 0, 60, g.trees...))
			if seed%3 == 1 {
				w.unprivileged()
			}
			g.before = g.picture()
			test(g)
		})
	}
}

func (g *grove) line(job string, variant, steps int, trees ...string) string {
	return fmt.Sprintln(g.vandal, job, g.seed*100+variant, steps, strings.Join(trees, " "))
}

func (g *grove) picture() testenv.Picture {
	all := testenv.Picture{}
	for _, tree := range g.trees {
		for path, text := range testenv.PictureOf(g, tree) {
			all[path] = text
		}
	}
	return all
}

func (g *grove) looksLike(want testenv.Picture) {
	g.Helper()
	if differences := g.picture().Differences(want); len(differences) > 0 {
		g.Fatalf("%d paths differ:\n%s", len(differences), differences[:min(len(differences), 6)])
	}
}

// wrecked returns the trees' picture, having checked that something happened to them.
func (g *grove) wrecked() testenv.Picture {
	g.Helper()
	now := g.picture()
	if len(now.Differences(g.before)) < 5 {
		g.Fatal("the vandal did next to nothing")
	}
	return now
}

func TestUndoGivesBackARandomTree(t *testing.T) {
	seeds(t, 18, func(g *grove) {
		g.hermes("run", "--", "/bin/sh", "-c", g.line("wreck", 1, 80, g.trees...)).is(0, "0 asked")
		wrecked := g.wrecked()
		if g.seed%2 == 0 {
			g.hermes("checkpoints", "prune").is(0)
		}
		g.hermes("undo", "--session", "--yes").is(0)
		g.looksLike(g.before)
		g.hermes("undo", "--session", "--yes").is(0, "already as they were")
		g.hermes("redo", "--yes").is(0)
		g.looksLike(wrecked)
	})
}

func TestEachCommandOfASessionIsUndoneInTurn(t *testing.T) {
	seeds(t, 9, func(g *grove) {
		g.env = append(g.env, "CLAUDECODE=1")
		pictures := []testenv.Picture{g.before}
		for command := range 4 {
			g.hermes("-c", g.line("wreck", command, 25, g.trees...)).is(0)
			pictures = append(pictures, g.picture())
		}
		g.wrecked()
		commands := g.review().Commands
		if len(commands) != 4 {
			g.Fatalf("%+v", commands)
		}
		g.hermes("undo", commands[3].ID, "--yes").is(0)
		g.looksLike(pictures[3])
		g.hermes("undo", commands[2].ID, "--yes").is(0)
		g.looksLike(pictures[2])
		g.hermes("undo", "--session", "--yes").is(0)
		g.looksLike(g.before)
	})
}

func TestA32BitProgramIsUndone(t *testing.T) {
	testenv.Long(t)
	seeds(t, 4, func(g *grove) {
		var err error
		g.vandal, err = narrowVandal()
		g.must(err)
		if exec.Command(g.vandal, "wreck", "0", "0").Run() != nil {
			g.Skip("this kernel runs no 32-bit programs")
		}
		g.hermes("run", "--", "/bin/sh", "-c", g.line("wreck", 1, 80, g.trees...)).is(0, "0 asked")
		g.wrecked()
		g.hermes("undo", "--session", "--yes").is(0)
		g.looksLike(g.before)
	})
}

// started runs hermes-sh, and returns a wait for it and all that shares its stdout.
func (g *grove) started(args ...string) (cmd *exec.Cmd, wait func()) {
	cmd = g.command(append([]string{"hermes-sh"}, args...)...)
	output, shared, err := os.Pipe()
	g.must(err)
	cmd.Stdout = shared
	g.must(cmd.Start())
	shared.Close()
	return cmd, func() {
		_, _ = io.Copy(io.Discard, output)
		output.Close()
		_ = cmd.Wait()
	}
}

func TestADaemonsChangesAreUndone(t *testing.T) {
	seeds(t, 4, func(g *grove) {
		_, wait := g.started("run", "--", "/bin/sh", "-c", g.line("daemon", 1, 150, g.trees...))
		wait()
		g.wrecked()
		g.hermes("undo", "--session", "--yes").is(0)
		g.looksLike(g.before)
	})
}

func TestUndoAfterTheSupervisorWasKilled(t *testing.T) {
	seeds(t, 12, func(g *grove) {
		cmd, wait := g.started("run", "--", "/bin/sh", "-c", "exec "+g.line("wreck", 1, 3000, g.trees...))
		g.eventually("the journal has begun", func() bool {
			logs, _ := filepath.Glob(g.home + "/.hermes/sh/journal/*/changes.jsonl")
			return len(logs) > 0
		})
		moment := time.Duration(rand.New(rand.NewPCG(uint64(g.seed), 0)).Int64N(int64(60 * time.Millisecond)))
		time.AfterFunc(moment, func() { _ = cmd.Process.Kill() })
		wait()
		if cmd.ProcessState.Success() {
			g.Fatal("it ended before it was killed")
		}
		g.hermes("undo", "--session", "--yes").is(0)
		g.looksLike(g.before)
	})
}

func TestTwoSessionsInOneProject(t *testing.T) {
	seeds(t, 4, func(g *grove) {
		_, waitForFirst := g.started("run", "--", "/bin/sh", "-c", g.line("wreck", 1, 120, g.trees[0]))
		_, waitForSecond := g.started("run", "--", "/bin/sh", "-c", g.line("wreck", 2, 120, g.trees[1]))
		waitForFirst()
		waitForSecond()
		want := g.wrecked()
		sessions := g.sessions()
		for _, session := range sessions {
			own := g.trees[0]
			if strings.Contains(g.review(session.ID).Commands[0].Command, g.trees[1]) {
				own = g.trees[1]
			}
			g.hermes("undo", "--session", session.ID, "--yes").is(0)
			for path := range want {
				if strings.HasPrefix(path, own) {
					delete(want, path)
				}
			}
			for path, text := range g.before {
				if strings.HasPrefix(path, own) {
					want[path] = text
				}
			}
			g.looksLike(want)
		}
		g.looksLike(g.before)
	})
}

// With the store's disk full, what cannot be saved is refused, or else named as lost.
func TestUndoWhenTheDiskFilledUp(t *testing.T) {
	testenv.Long(t)
	seeds(t, 6, func(g *grove) {
		g.account = nil
		g.bare("mkdir ../.hermes/sh")
		r := g.feed("", "bwrap", "--dev-bind", "/", "/", "--size", "262144", "--tmpfs", g.home+"/.hermes/sh", "sh", "-c",
			"hermes-sh run -- sh -c '"+g.line("wreck", 1, 400, g.trees...)+"'; hermes-sh undo --session --yes --force")
		r.has("checkpoint.incomplete", "no space left")
		for _, difference := range g.picture().Differences(g.before) {
			if !strings.Contains(r.stdout, "cannot bring back") || r.status != 1 || !strings.Contains(difference, "want file") {
				g.Fatalf("%s\n%s", difference, r.stdout)
			}
		}
	})
}
