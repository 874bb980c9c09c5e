package gitwork_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

func TestOnlyCommitsThatWereMadeHereAreListed(t *testing.T) {
	testenv.Need(t, "git")
	dir := t.TempDir()
	const script = `
commit() { echo "$1" > "$1"; git add "$1"; git commit -qm "$1"; }
git init -q -b main theirs; cd theirs; commit first; git clone -q . ../ours; commit fetched; cd ../ours
git pull -q; git checkout -qb side; commit typo; git commit -q --amend -m mended
git checkout -q main; commit more; git merge -q --no-edit -m merged side
echo change > first; git stash -q; git worktree add -q ../tree -b tree; cd ../tree; commit apart`
	setUp := exec.Command("sh", "-ec", script)
	setUp.Dir = dir
	setUp.Env = append(os.Environ(), "HOME="+dir, "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com")
	began := time.Now().Add(-time.Second)
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	commits, err := gitwork.MadeSince(dir+"/ours", began)
	var got []string
	for _, c := range commits {
		got = append(got, fmt.Sprint(c.Subject, " ", c.Branch, " ", c.IsLeftBehind))
	}
	slices.Sort(got)
	want := []string{"apart tree false", "mended side false", "merged main false", "more main false", "typo side true"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if later, err := gitwork.MadeSince(dir+"/ours", time.Now().Add(time.Minute)); len(later) > 0 || err != nil {
		t.Errorf("got %v, %v of the future", later, err)
	}
}
