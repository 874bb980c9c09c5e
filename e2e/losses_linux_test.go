package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// These tests show that an undo loses nothing unsaid, and that what could not be saved was asked about.

func TestAFileThatIsOnlyOpenedIsSavedOrAskedAbout(t *testing.T) {
	w := journalWorld(t)
	w.config("checkpoints: {max_total_size_mb: 8}")
	sums := w.bare("head -c 3000000 /dev/urandom > fits; head -c 9000000 /dev/urandom > ../large; cksum fits ../large")
	w.night(w.python("open('fits', 'r+').write('spoilt')"), w.python("open('../large', 'r+').write('spoilt')")).
		has("1 asked", "checkpoint.incomplete")
	w.hermes("undo", "--session", "--yes").is(0)
	w.feed("", "cksum", "fits", "../large").is(0, sums)
}

func TestWhatTheSessionMadeGoesUnaskedWhenTheStoreIsFull(t *testing.T) {
	w := journalWorld(t)
	w.config("checkpoints: {max_total_size_mb: 1}")
	const fill = "head -c 2000000 /dev/urandom > "
	w.bare(fill + "../older")
	w.night("mkdir dist; "+fill+"dist/a; "+fill+"b; "+fill+"c", "rm -rf dist", "rm b", w.python("os.remove('c')")).is(0, "0 asked")
	if w.exists("dist") || w.exists("b") || w.exists("c") {
		t.Error(w.bare("ls"))
	}
	w.night("mv ../older moved", w.python("os.remove('moved')")).has("1 asked")
}

func TestAFullStoreStillScansASmallProject(t *testing.T) {
	w := journalWorld(t)
	w.config("checkpoints: {max_total_size_mb: 1}")
	w.night("head -c 2000000 /dev/urandom > made").is(0)
	w.hermes("undo", "--yes").is(0)
	w.write("new", "not in the store")
	w.night("sleep 0.3").is(0)
	w.hermes("review").is(0).lacks("not scanned")
}

func TestAPersonsVersionThatACommandDeletedComesBack(t *testing.T) {
	for name, path := range map[string]string{"an older file": "go.mod", "a new file": "draft"} {
		for _, flag := range []string{"--yes", "--force"} {
			t.Run(name+flag, func(t *testing.T) {
				w := journalWorld(t)
				agent := func(line string) { w.feed("", "env", "OPENCODE=1", "hermes-sh", "-c", line).is(0) }
				agent("echo agent > " + path)
				w.write(path, "the person's")
				agent(w.python("os.remove('" + path + "')"))
				w.hermes("undo", "--session", "--yes", flag).is(1, path+" goes back only to their version").lacks("deleted since")
				w.holds(path, "the person's")
			})
		}
	}
}

func TestAnUndoThatMetAFullDiskIsFinishedLater(t *testing.T) {
	for name, setUp := range map[string]string{"the store's too": "export HERMES_HOME=$PWD/../store", "only the project's": ":"} {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.write("../disk/empty", "")
			w.feed("", "bwrap", "--dev-bind", "/", "/", "--size", "20000000", "--tmpfs", w.home+"/disk", "bash", "-ec", `
				mkdir ~/disk/app; cd ~/disk/app; touch go.mod; `+setUp+`
				mkdir d; for f in d/a edited; do head -c 1500000 /dev/urandom > $f; done; cksum d/a edited > ~/sums
				hermes-sh run -- sh -c 'rm -r d; head -c 1400000 /dev/urandom > edited; echo new > new; sleep 0.1'
				cp edited copy; hermes-sh -c 'rm copy'
				cat /dev/zero > ../filler || hermes-sh undo --session "$(hermes-sh sessions | awk '$2 == "sh" {print $1}')" --yes || echo failed
				rm ../filler
				hermes-sh undo --session "$(hermes-sh sessions | awk '$2 == "sh" {print $1}')" --yes
				cksum d/a edited | cmp - ~/sums; test ! -e new
				test "$(hermes-sh sessions --all | grep -c never)" = 0`).is(0, "failed")
		})
	}
}

func TestAHalfDoneUndoIsFinishedAfterTheAgentHasGoneOn(t *testing.T) {
	w := journalWorld(t)
	w.write("../disk/empty", "")
	w.feed("", "bwrap", "--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", w.home+"/disk", "bash", "-ec", `
		mkdir ~/disk/app; cd ~/disk/app; touch go.mod; head -c 1500000 /dev/urandom > big
		hermes-sh run -- rm big
		cat /dev/zero > ../filler || hermes-sh undo --yes || echo failed
		rm ../filler
		hermes-sh run -- touch later
		hermes-sh undo --yes
		test -s big; test -e later`).is(0, "failed", "the rest of the undo")
}

func TestAnUndoOfSomePathsShowsAsPartlyUndone(t *testing.T) {
	w := journalWorld(t)
	w.night("touch a b").is(0)
	w.hermes("undo", "--yes", "--", "a").is(0)
	w.hermes("review").is(0, "partly undone")
}

func TestAReadOnlyFolderIsUndoneByARootWithoutCapabilities(t *testing.T) {
	w := journalWorld(t)
	w.need("bwrap")
	w.night("mkdir -p new/in; touch new/in/file; chmod -R a-w new").is(0)
	w.feed("", "bwrap", "--dev-bind", "/", "/", "--cap-drop", "ALL", "hermes-sh", "undo", "--yes").is(0, "made 3 changes")
}

func TestAForcedUndoThatCannotSaveOffersNoRedo(t *testing.T) {
	w := journalWorld(t)
	w.bare("mkdir ../.hermes/sh")
	w.feed("", "bwrap", "--dev-bind", "/", "/", "--size", "1000000", "--tmpfs", w.home+"/.hermes/sh", "bash", "-ec", `
		hermes-sh run -- sh -c 'head -c 2000000 /dev/urandom > go.mod'
		hermes-sh undo --session --yes --force`).is(0, "redo may not take it back").lacks("to take that back")
	w.holds("go.mod", "module app\n\ngo 1.26\n")
}

func TestMissingPackagesAreNamedAndPatchedOnesComeBack(t *testing.T) {
	w := journalWorld(t)
	for _, name := range []string{"", "node_modules/plain/", "node_modules/patched/", "node_modules/edited/"} {
		w.write(name+"package.json", "{}")
		w.write(name+"index.js", "as installed")
	}
	w.bare("echo {} > node_modules/.package-lock.json; sleep 0.05; echo patch > node_modules/patched/index.js")
	w.night(w.python(`for name in 'plain', 'patched':
    os.rename(f'node_modules/{name}', f'node_modules/.{name}-1'); shutil.rmtree(f'node_modules/.{name}-1')
open('node_modules/edited/index.js', 'w').write('by the agent'); open('package.json', 'w').write('[]')`)).is(0)
	w.hermes("undo", "--yes").is(0, "`npm install` brings back what is missing").lacks("plain")
	w.holds("node_modules/patched/index.js", "patch\n")
	w.holds("node_modules/patched/package.json", "{}")
	w.holds("node_modules/edited/index.js", "as installed")
}

func TestALogWhoseMiddleHasChangedIsNotCut(t *testing.T) {
	w := journalWorld(t)
	w.config("checkpoints: {max_total_size_mb: 1}")
	w.bare("head -c 3000000 /dev/urandom > big.log")
	w.night("echo one >> big.log").is(0)
	sum := w.bare("echo changed | dd of=big.log bs=1 seek=1500000 conv=notrunc status=none; cksum big.log")
	w.hermes("undo", "--session", "--yes", "--force").is(1, "changed other than at its end")
	w.feed("", "cksum", "big.log").is(0, sum)
}

func TestDamageToAHugeSparseCopyIsFound(t *testing.T) {
	w := journalWorld(t)
	w.bare("truncate -s 3G ../image; echo data | dd of=../image bs=1M seek=2000 conv=notrunc status=none")
	w.night(w.python("os.remove('../image')")).is(0)
	w.hermes("checkpoints", "verify").is(0)
	w.bare("for f in ~/.hermes/sh/journal/*/staged/*; do echo dada | dd of=$f bs=1M seek=2000 conv=notrunc status=none; done")
	w.hermes("undo", "--session", "--yes").is(1, "damaged")
	if w.exists("../image") {
		t.Error("the damaged copy came back")
	}
}

func TestAHardLinkThatCannotBeMadeAgainIsSaid(t *testing.T) {
	w := journalWorld(t)
	w.bare("mkdir ../../far; ln victim/file ../../far/other")
	w.night(w.python("os.remove('victim/file')")).is(0)
	w.hermes("undo", "--yes").is(1, "victim/file comes back as a copy")
	w.victimIs(true)
}

func TestADataFolderIsNeverRewoundBeneathItsServer(t *testing.T) {
	testenv.Long(t)
	w := journalWorld(t)
	dir, asOwner := w.dataDir("postgres")
	programs := strings.Join(asOwner, " ") + " " + postgresPrograms(w)
	start := fmt.Sprintf("%s/pg_ctl -s -w -D %s -l %[2]s/log -o '-F -k %[2]s -h \"\"' start", programs, dir)
	stop := fmt.Sprintf("%s/pg_ctl -s -w -D %s stop", programs, dir)
	sql := "psql -qAt -h " + dir + " -U admin postgres -c "
	t.Cleanup(func() { w.feed("", "sh", "-c", stop) })
	w.bare(fmt.Sprintf("%s/initdb --no-sync --auth=trust -U admin %s; %s; %s 'create table orders as select 7'; %s",
		programs, dir, start, sql, stop))
	w.config("approvals: {mode: off}")
	w.night(start, sql+"'drop table orders' -c checkpoint").is(0)

	w.hermes("undo", "--session", "--yes", "--force").has("runs on").lacks("pg_wal")
	w.bare(sql + "checkpoint; " + stop)
	w.eventually("the session's last process has ended", func() bool { return !strings.Contains(w.hermes("sessions").stdout, "running") })
	w.hermes("undo", "--session", "--yes", "--force").has("pg_wal")
	w.feed("", "sh", "-ec", start+"; "+sql+"'table orders'").is(0, "7")
}

func TestAPartOfADataFolderDoesNotGoBackAlone(t *testing.T) {
	w := journalWorld(t)
	for _, name := range []string{"ibdata1", "shop/orders.ibd", "ib_logfile0"} {
		w.write("../data/"+name, "first")
	}
	w.night("echo second | tee ../data/ibdata1 ../data/shop/orders.ibd").is(0)
	w.bare("sleep 0.05; echo third > ../data/ib_logfile0")
	w.hermes("undo", "--session", "--yes", "--force").is(1, "this database has been written since")
	w.holds("../data/ibdata1", "second\n")
}

// ignoringCase moves the project to a real file system that ignores case.
func (w *world) ignoringCase() {
	w.need("mkfs.exfat", "mount.exfat-fuse", "losetup")
	if os.Geteuid() != 0 {
		testenv.Missing(w, "root, to mount a file system")
	}
	w.bare(`truncate -s 32M ../../image; mkfs.exfat ../../image; mkdir ../volume; device=$(losetup --find --show ../../image)
		trap 'losetup --detach $device' EXIT; mount.exfat-fuse $device ../volume; cp -r . ../volume/app`)
	w.Cleanup(func() { w.must(exec.Command("umount", "--lazy", w.home+"/volume").Run()) })
	w.dir = w.home + "/volume/app"
}

func TestAChangeOfCaseIsTakenBackWhereCaseIsIgnored(t *testing.T) {
	testenv.Long(t) // It mounts a file system.
	for _, form := range []string{"rollback", "undo"} {
		t.Run(form, func(t *testing.T) {
			w := journalWorld(t)
			w.ignoringCase()
			w.write("Button.tsx", "the only copy")
			w.write("Parts/a", "a")
			const listing = "find . | sort; cat Button.tsx Parts/a go.mod"
			before := w.bare(listing)
			const renames = "mv Button.tsx x; mv x button.tsx; mv Parts y; mv y parts; echo new > GO.MOD; sleep 1.1"
			w.feed("", "env", "AI_AGENT=1", "hermes-sh", "-c", renames).is(0)
			w.bare("sleep 1.1") // The kernel remembers for a second what FUSE has said of a name.
			w.hermes(form, "--yes").is(0)
			if after := w.bare(listing); after != before {
				t.Errorf("got %s, want %s", after, before)
			}
		})
	}
}
