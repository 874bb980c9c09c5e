package publishing_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
	"github.com/hermes-sh/hermes-sh/internal/gather/publishing"
)

const liveKey = "Zq81LiveValue7"

const project = `
key=Zq81LiveValue7
commit() { git add -A; git commit -qm "${1:-more}"; }
git init -q --bare -b main origin.git; git init -q -b main app; cd app; git remote add origin ../origin.git
echo "$key" > already-out; printf '.env\ndist\n' > .gitignore; commit; git push -qu origin main; rm already-out; commit
git checkout -qb leak; printf 'a\nb\nKEY=%s\n' "$key" > .env.example; commit; git rm -q .env.example; commit
git checkout -qb message main; touch a; commit "Use $key"
git checkout -qb left main; echo left > both; commit; git checkout -qb merge main; echo right > both; commit
git merge -q left >/dev/null || printf 'right\n%s\n' "$key" > both; commit
git checkout -qb bundle main; echo 'bundle.js -diff' > .gitattributes; echo "$key" > bundle.js; commit
git tag plain main; git tag -a v1 -m "With $key" main
git checkout -qb keys main; mkdir test
for file in test/key.pem deploy.pem; do
	printf '%s\n' "-----BEGIN PRIVATE"" KEY-----" "$(echo $file | sha512sum | cut -c-64)" "-----END PRIVATE"" KEY-----" > $file
done; commit
git checkout -q main; echo "$key" > .env; printf 'plan\n%s\n' "$key" > plan.md
mkdir -p lib/dist listed/dist; echo "$key" | tee lib/.env listed/notes > listed/dist/index.js; echo .env > lib/.gitignore
cp -r lib careless; echo tests > careless/.npmignore; echo '{"files": ["dist"]}' > listed/package.json; echo dist > listed/.gitignore
tar czf ../packed.tgz plan.md`

func TestWhatEachCommandWouldPublish(t *testing.T) {
	testenv.Need(t, "git")
	dir := t.TempDir()
	setUp := exec.Command("sh", "-ec", project)
	setUp.Dir = dir
	setUp.Env = append(os.Environ(), "HOME="+dir, "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com")
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	finder := secrets.NewFinder([]secrets.Secret{{Name: "$KEY", Source: ".env", Value: liveKey}}, nil)
	const key = "$KEY from .env in "
	for line, want := range map[string]string{
		"git push": "", "git push origin :leak": "", "git push -n origin leak": "", "git push origin no-such-branch": "", "git log leak": "",
		"git push origin +leak:main": key + ".env.example:3 of commit", "git -C lib push -u origin message": key + "the message of commit",
		"git push origin merge": key + "both:2 of commit", "git push origin keys": "private key in deploy.pem:2 of commit",
		"git push origin bundle": key + "bundle.js:1", "git push origin v1": key + "the message of tag v1", "git push --tags": "tag v1",
		"git push origin plain": "",

		"gh gist create plan.md": key + "plan.md:2", "gh issue create -t a -b " + liveKey: key + "the arguments",
		"gh pr comment 1 --body-file=plan.md": key + "plan.md:2", "gh api gists -F content=@plan.md": key + "plan.md:2",
		"gh release upload v1 ../packed.tgz#label": key + "../packed.tgz:2",
		"gh secret set KEY -b " + liveKey:          "", "gh api user -H " + liveKey: "", "gh gist create .gitignore": "", "gh pr view plan.md": "",

		"npm publish lib": "", "npm publish careless": key + ".env:1", "pnpm publish listed": key + "dist/index.js:1",
		"npm publish ../packed.tgz": "packed.tgz:2", "npm run publish": "", "cargo publish --dry-run": "",
	} {
		var leaks []publishing.Leak
		var err error
		if p, publishes := publishing.Of(strings.Fields(line), dir+"/app"); publishes {
			leaks, err = (&publishing.Search{Finder: finder}).In(p)
		}
		if got := fmt.Sprint(leaks); err != nil || len(leaks) != min(len(want), 1) || !strings.Contains(got, want) {
			t.Errorf("%s: %s, %v", line, got, err)
		}
	}
	push, _ := publishing.Of([]string{"git", "push"}, dir+"/app")
	if leaks, err := (&publishing.Search{Finder: finder, IsBeforeCommit: true}).In(push); len(leaks) != 1 || err != nil {
		t.Errorf("before a commit: %v, %v", leaks, err)
	}
}
