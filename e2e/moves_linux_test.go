package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

func TestAFolderThatIsMovedOverAnotherIsUndoneWithoutTheGate(t *testing.T) {
	w := journalWorld(t).withoutGate()
	w.write("src/both", "old")
	w.write("new/both", "new")
	w.write("new/deep/only", "only")
	w.bare("sleep 0.05")
	before := testenv.PictureOf(w, w.dir)
	w.asAgent("rm -rf src; mv new src").is(0)
	w.hermes("undo", "--session", "--yes").is(0)
	w.samePicture(w.dir, before)
}

func TestAFileThatWasMovedUnseenComesBackAsNoHardLink(t *testing.T) {
	w := journalWorld(t).withoutGate()
	w.write("file", "first")
	w.night("mv file ../out", "echo second > file", "mv file ../out").is(0)
	w.hermes("undo", "--session", "--yes").is(0)
	w.bare("echo mine > ../out")
	w.holds("file", "first")
}

func TestWhatHasTakenAMovedFilesPlaceIsNotRemoved(t *testing.T) {
	w := journalWorld(t)
	w.night("mv victim moved").is(0)
	w.hermes("undo", "--session", "--yes").is(0)
	w.bare("cp -p victim/file ../copy; mv ../copy victim/file")
	w.hermes("redo", "--yes", "--force").is(1, "cannot go back")
	w.holds("victim/file", "precious")
}

func TestAChangeThroughABindMountIsUndone(t *testing.T) {
	w := journalWorld(t)
	w.need("bwrap")
	w.write("other", "other")
	before := testenv.PictureOf(w, w.dir)
	w.write("../change.py", "import os\nos.remove('/mnt/victim/file')\nopen('/mnt/other', 'w').write('new')\n")
	w.night("bwrap --dev-bind / / --bind . /mnt /usr/bin/python3 " + w.home + "/change.py").is(0)
	w.holds("other", "new")
	w.hermes("undo", "--session", "--yes").is(0)
	w.samePicture(w.dir, before)
}

func TestAProjectsFilesThatAreMountedElsewhereTooAreUndone(t *testing.T) {
	for name, point := range map[string]string{"in a cache": "../.cache/data", "beside the project": "../data"} {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.need("bwrap")
			w.write("victim/other", "other")
			w.must(os.MkdirAll(w.path(point), 0o755))
			before := testenv.PictureOf(w, w.dir)
			line := fmt.Sprintf("echo 1 >>victim/file; echo 2 >>%s/file; mv %[1]s/other %[1]s/moved; echo 3 >%[1]s/new", point)
			w.feed("", "bwrap", "--dev-bind", "/", "/", "--bind", "victim", w.path(point),
				"hermes-sh", "run", "--", "sh", "-c", line).is(0)
			w.holds("victim/file", "precious1\n2\n")
			w.hermes("undo", "--session", "--yes").is(0)
			w.samePicture(w.dir, before)
		})
	}
}

// withPackage returns a world in which npm has installed one.
func withPackage(t *testing.T) *world {
	w := journalWorld(t)
	w.need("npm")
	w.env = append(w.env, "npm_config_offline=true", "npm_config_update_notifier=false")
	w.write("package.json", "{}")
	w.write("../package/package.json", `{"name": "dep", "version": "1.0.0"}`)
	w.write("../package/index.js", "first\n")
	w.bare("tar -C .. -czf ../dep.tgz package; npm install --silent ../dep.tgz; sleep 0.05")
	return w
}

func TestAPackagesFileThatIsReplacedComesBack(t *testing.T) {
	testenv.Long(t)
	w := withPackage(t)
	w.night("sed -i s/first/bad/ node_modules/dep/index.js").is(0)
	w.hermes("undo", "--yes").is(0, "revert")
	w.holds("node_modules/dep/index.js", "first\n")
}

func TestAPatchBetweenTwoCommandsOutlastsAnInstallWithoutTheGate(t *testing.T) {
	testenv.Long(t)
	w := withPackage(t).withoutGate()
	w.asAgent("echo a > a").is(0)
	w.write("node_modules/dep/index.js", "patched\n")
	w.asAgent("npm ci --silent").is(0)
	w.hermes("undo", "--yes").is(0)
	w.holds("node_modules/dep/index.js", "patched\n")
}

func TestAPackageThatIsTrackedOrPatchedComesBackAfterAnUpgrade(t *testing.T) {
	testenv.Long(t)
	for name, prepare := range map[string]string{
		"tracked": "git init -q; git add -f node_modules",
		"patched": "sleep 0.05; echo patch >> node_modules/dep/1.js",
	} {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.need("npm")
			w.env = append(w.env, "npm_config_offline=true", "npm_config_update_notifier=false")
			w.write("package.json", "{}")
			w.bare(`mkdir ../package; cd ..; for v in 1 2; do
				echo '{"name": "dep", "version": "'$v'.0.0"}' > package/package.json; echo $v > package/$v.js; tar -czf $v.tgz package
			done; cd app; npm install --silent ../1.tgz; ` + prepare)
			before := testenv.PictureOf(w, w.path("node_modules/dep"))
			w.night("npm install --silent ../2.tgz").is(0)
			w.holds("node_modules/dep/2.js", "2\n")
			w.hermes("undo", "--session", "--yes").is(0)
			w.samePicture(w.path("node_modules/dep"), before)
		})
	}
}
