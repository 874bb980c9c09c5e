package e2e

import (
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// These tests show that an undo exits 0 only if it is exact.

func TestAnUndoKnowsThatAFolderWhichIsNoProjectWasNotScanned(t *testing.T) {
	w := journalWorld(t)
	w.bare("rm go.mod; echo named > named")
	w.withoutGate().asAgent("rm named; " + w.python("os.remove('victim/file')")).is(0)
	w.hermes("undo", "--yes").is(1, "ran unwatched")
	w.holds("named", "named\n")
}

func TestAScanKnowsOtherContentWithTheSameSizeAndTime(t *testing.T) {
	w := journalWorld(t)
	w.withoutGate().asAgent("head -c 300000 /dev/urandom | tee changed > same").is(0)
	w.bare("head -c 300000 /dev/urandom > ../next; touch -r changed ../next; cp -p ../next changed; touch -r same same")
	w.hermes("undo", "--yes").is(1, "conflict: changed", "remove   same")
}

func TestAnExtensionComesBackWithItsOwnerOrThatIsSaid(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).postgres().asAdministrator()
	s.url = strings.Replace(s.url, "ann:", "admin:", 1)
	s.named()
	// Only an administrator may install the second one.
	s.bare(s.sql(`create role once superuser; set role once; create extension tsm_system_rows; create extension dblink;
		reset role; alter role once nosuperuser; grant create on database shop to once`))
	const owners = "select extname || ' of ' || extowner::regrole from pg_extension"

	s.night(s.sql("drop extension tsm_system_rows")).is(0, "0 asked")
	s.hermes("undo", "--session", "--yes").is(0)
	s.feed("", "sh", "-c", s.sql(owners)).is(0, "tsm_system_rows of once")

	s.night(s.sql("drop extension dblink")).is(0, "0 asked")
	s.hermes("undo", "--session", "--yes").is(1, "extension dblink")
	s.feed("", "sh", "-c", s.sql(owners)).is(0, "dblink of admin")
}
