package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// picture describes all of the home folder but the guard's own files and git's.
func (w *world) picture() string {
	return w.bare(`cd ~; find . \( -name .hermes -o -path ./app/.git \) -prune -o -printf '%p %M %l\n' -type f -exec cksum {} + | sort`)
}

func (w *world) gitPicture() string { return w.bare("find .git -type f -exec cksum {} + | sort") }

func (w *world) fsck() {
	w.Helper()
	w.feed("", "git", "--git-dir", w.home+"/.hermes/sh/checkpoints/store", "fsck", "--strict").is(0).lacks("error")
}

func TestRandomDestructionIsRolledBack(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	testenv.Need(t, "rsync")
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, rng := parallelWorld(t), rand.New(rand.NewPCG(seed, 9))
			pick := func(from ...string) string { return from[rng.IntN(len(from))] }
			dirs := []string{"src", "src/deep", "ignored", "with space", "nested", "../outside"}
			var files []string
			for i := range 30 {
				files = append(files, pick(dirs...)+"/"+pick("a", "b.txt", "c.log", "-dash", "é\n", "*")+fmt.Sprint(i%3))
				w.write(files[i], strings.Repeat(pick("a\r\n", "\x00\xff", "text a\n"), rng.IntN(50)))
				w.must(os.Chmod(w.path(files[i]), []os.FileMode{0o644, 0o600, 0o755, 0o664}[rng.IntN(4)]))
			}
			w.bare(`mkdir -p src/deep/empty ignored 'with space' nested ../outside; ln -s ../go.mod src/link; printf 'ignored\nnested\n*.log*\n' > .gitignore
				echo '* text=auto' > .gitattributes; git init -q; git init -q nested; git add src .git[ia]* 2>/dev/null; git commit -qm a
				find src -type f -name 'a*' | while read -r f; do echo edit >> "$f"; done`)
			before := w.picture()
			for range 25 {
				file, other, dir, otherDir := "'./"+pick(files...)+"'", "'./"+pick(files...)+"'", "'"+pick(dirs...)+"'", "'"+pick(dirs...)+"'"
				text := pick("rm "+file, "rm -rf "+dir, "unlink "+file, "rm -r "+dir+"/*", "cp "+file+" "+other, "mv "+file+" "+other, "ln -sf x "+file,
					"install "+file+" "+other, "sed -i s/a/z/ "+file, "perl -pi -e s/a/z/ "+file, "truncate -s 1 "+file, "dd if=go.mod of="+file,
					"shred -u "+file, "date | tee "+file, ": > "+file, "echo x > src/link", "find "+dir+" -name 'a*' -delete", "rmdir src/deep/empty",
					"rsync -a --delete --checksum "+dir+"/ "+otherDir+"/", "cp -r "+dir+"/. "+otherDir, "mv "+dir+" moved && rm -r moved",
					"git clean -fdx", "git checkout -- src", "git reset --hard", "git restore .")
				w.hermes("--yolo", "-c", text)
				if w.picture() == before {
					continue
				}
				git := w.gitPicture()
				w.hermes(pick("rollback", "undo"), "--yes")
				if after := w.picture(); after != before || w.gitPicture() != git {
					w.write("../../before", before)
					w.write("../../after", after)
					t.Fatalf("%s was not rolled back:\n%s", text, w.bare("diff ../../before ../../after || true"))
				}
			}
			w.fsck()
		})
	}
}

func TestWhatOverwritesNothingTakesNoCheckpoint(t *testing.T) {
	w := parallelWorld(t)
	w.hermes("-c", "date > /dev/null; cp go.mod new; mv new newer; date >> go.mod; rm -f missing").is(0)
	w.hermes("--no-checkpoints", "-c", "rm newer").is(0)
	w.config("checkpoints: {enabled: false}")
	w.hermes("-c", "date > go.mod").is(0)
	w.hermes("-c", "rm -rf victim").is(126)
	w.hermes("checkpoints", "list").is(0, "no checkpoints")
	w.hermes("--checkpoints", "-c", "rm victim/file").is(0).lacks("hermes-sh")
	w.hermes("checkpoints", "list").is(0, "rm victim/file", "just now")
}

func TestPreviewAndRollback(t *testing.T) {
	w := parallelWorld(t)
	w.write("notes", "one\ntwo\n")
	w.env = append(w.env, "HERMES_TURN_ID=t1", "PAGER=sed s/^/paged:/")
	w.hermes("-c", "sed -i s/two/2/ notes").is(0)
	w.hermes("-c", "rm victim/file; seq 99 > new").is(0)
	w.hermes("checkpoints", "list", "--json").is(0, `"number":1`, `.2"`).lacks(`"number":2`)
	w.hermes("rollback", "diff").is(0, "-2\n+two\n", "restore  victim/file", "remove   new")
	w.hermes("rollback", "diff", "1", "--stat").is(0, "notes  +1 -1")
	w.open("hermes-sh", "rollback", "diff").expect("paged:\x1b[32m+two")
	w.hermes("rollback").is(1, "--yes")
	w.hermes("rollback", "7", "--yes").is(1, "no checkpoint 7")
	w.hermes("rollback", "--yes", "--", "victim").is(0)
	w.victimIs(true)
	if w.read("notes") != "one\n2\n" {
		t.Error("a path that was not named went back")
	}
}

func TestTheProjectItselfWasDeleted(t *testing.T) {
	w := parallelWorld(t)
	w.bare("git init -q; git add .; git commit -qm a")
	before := w.picture() + w.gitPicture()
	w.feed("", "bash", "-c", `hermes-sh --yolo -c 'rm -rf "$PWD"'; hermes-sh checkpoints list; hermes-sh undo --yes`).is(0, "rm -rf")
	if w.picture()+w.gitPicture() != before {
		t.Error("the project is not as it was")
	}
}

func TestTheWayBackForGit(t *testing.T) {
	w := parallelWorld(t)
	w.bare(`git init -q; git add .; git commit -qm a; echo b > go.mod; git commit -qam b; echo stashed > go.mod; git stash -q
		echo staged > go.mod; git rm -q --cached victim/file; git add go.mod; echo edited > go.mod`)
	const state = "git rev-parse HEAD stash; git status -s; git diff; git diff --cached"
	before := w.bare(state)
	w.hermes("--yolo", "-c", "git reset --hard HEAD~; git stash drop").is(0)
	_, commands, _ := strings.Cut(w.hermes("undo", "--yes").is(0).stdout, "to take that back:\n")
	if after := w.bare(commands + state); after != before {
		t.Errorf("after %s\n%s\nwant\n%s", commands, after, before)
	}
}

func TestATargetThatCannotBeSaved(t *testing.T) {
	w := parallelWorld(t)
	w.config("checkpoints: {max_total_size_mb: 1}")
	const big = "head -c 3000000 /dev/urandom > big"
	w.bare(big)
	s := w.open("hermes-sh", "-c", "mv go.mod big")
	s.expect("big cannot be saved: it is larger than the store")
	s.answer("d").exits(126)
	w.feed("", "env", "CLAUDECODE=1", "hermes-sh", "-c", "rm big").is(126, "checkpoint.incomplete")
	w.hermes("-c", "rm -r big victim").is(126, "cannot be saved")
	w.hermes("checkpoints", "list").is(0, "no checkpoints")
	w.hermes("-c", "rm big").is(0, "big cannot be saved")
	w.hermes("undo", "--yes").is(1, "cannot bring back big")
	w.bare(big)
	s = w.open("hermes-sh", "--yolo", "-c", "rm big")
	s.expect("cannot be saved")
	s.exits(0)

	w.bare("chmod 0 victim/file")
	w.unprivileged()
	w.hermes("-c", "rm -rf victim").is(126, "permission denied")
}

func TestAFullDisk(t *testing.T) {
	w := parallelWorld(t)
	w.write("first", "saved")
	w.bare("head -c 900000 /dev/urandom > big; mkdir ../.hermes/sh")
	w.feed("", "bwrap", "--dev-bind", "/", "/", "--size", "409600", "--tmpfs", w.home+"/.hermes/sh", "bash", "-ec", `
		mv big ..; hermes-sh -c 'rm first'; mv ../big .
		CLAUDECODE=1 hermes-sh -c 'rm big'
		cat /dev/zero > ~/.hermes/sh/filler || hermes-sh --mode smart -c 'rm -rf victim' || echo refused
		rm ~/.hermes/sh/filler
		git --git-dir ~/.hermes/sh/checkpoints/store fsck --strict
		hermes-sh undo 2 --yes`).is(1, "no space left", "refused", "cannot bring back big")
	w.victimIs(true)
	if w.exists("big") || w.read("first") != "saved" {
		t.Error("a full disk stopped a plain rm, or cost a checkpoint")
	}
}

func TestShredSaysThatACopyWasKept(t *testing.T) {
	w := parallelWorld(t)
	w.hermes("--yolo", "-c", "shred -u victim/file").is(0, "a copy was kept", "checkpoints forget")
	w.hermes("checkpoints", "forget", "victim/file").is(0, "from 1 checkpoint")
	w.hermes("undo", "--yes")
	w.victimIs(false)
	w.hermes("checkpoints", "clear", "--yes").is(0)
	w.hermes("checkpoints", "status", "--json").is(0, `"bytes":0`)
}

func TestLimitsApplyByThemselves(t *testing.T) {
	w := parallelWorld(t)
	w.config("checkpoints: {max_snapshots: 2}")
	for range 6 {
		w.hermes("-c", "date +%N > go.mod").is(0)
	}
	w.eventually("pruned", func() bool { return strings.Contains(w.hermes("checkpoints", "status").stdout, "\n2 checkpoints") })
	w.fsck()
}

func TestTwentyShellsAtOnce(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for _, projects := range []int{1, 5} {
		w := newWorld(t)
		w.config("checkpoints: {max_snapshots: 3}")
		var wg sync.WaitGroup
		for i := range 20 {
			dir := fmt.Sprint("../p", i%projects)
			w.write(dir+"/go.mod", "")
			for n := range 3 {
				w.write(fmt.Sprintf("%s/f%d-%d", dir, i, n), fmt.Sprint(i, n))
			}
		}
		before := w.picture()
		for i := range 20 {
			wg.Go(func() {
				for n := range 3 {
					if r := w.feed("", "sh", "-c", fmt.Sprintf("cd ../p%d; hermes-sh -c 'rm f%d-%d'", i%projects, i, n)); r.status != 0 || r.stderr != "" {
						t.Error(r.stderr)
					}
				}
			})
		}
		wg.Wait()
		w.hermes("checkpoints", "prune").is(0)
		w.hermes("checkpoints", "status", "--json").is(0, `"checkpoints":60`, `"damaged":[]`)
		for p := range projects {
			w.bare(fmt.Sprintf("cd ../p%d; hermes-sh undo %d --yes", p, 60/projects))
		}
		if w.picture() != before {
			t.Errorf("with %d projects, not everything came back", projects)
		}
		w.hermes("checkpoints", "prune").is(0)
		w.fsck()
	}
}

func TestAGitErrorCostsOnlyItsOwnPart(t *testing.T) {
	w := parallelWorld(t)
	w.bare("git init -q; git add go.mod; git commit -qm a")
	w.hermes("--yolo", "-c", "git checkout -- ../../elsewhere; rm victim/file").is(0, "what git would change cannot be saved")
	w.hermes("undo", "--yes").is(0)
	w.victimIs(true)
}

func TestEachRepositoryGetsItsWayBack(t *testing.T) {
	w := parallelWorld(t)
	w.bare("for r in a b c; do git init -q $r; for n in 1 2; do git -C $r commit -qm $r$n --allow-empty; done; done")
	const heads = "for r in a b c; do git -C $r rev-parse HEAD; done"
	before := w.bare(heads)
	w.env = append(w.env, "HERMES_TURN_ID=one")
	w.hermes("--yolo", "-c", "git -C a reset --hard HEAD~; git -C b reset HEAD~").is(0)
	w.hermes("--yolo", "-c", "git -C c reset HEAD~").is(0)
	_, commands, _ := strings.Cut(w.hermes("undo", "--yes").is(0).stdout, "to take that back:\n")
	if after := w.bare(commands + heads); after != before {
		t.Errorf("after %s\n%s\nwant\n%s", commands, after, before)
	}
}
