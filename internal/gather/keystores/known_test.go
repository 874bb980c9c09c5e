package keystores_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/keystores"
)

func TestSecretsAreFoundInFilesAsPeopleSaveThem(t *testing.T) {
	home := t.TempDir()
	line := strings.Repeat("Qk9v7", 13)
	for name, content := range map[string]string{
		"shop/.env":                "\ufeffexport API_KEY=Zq81env0001\r\nDB_PASSWORD=postgres\r\n# OLD_TOKEN=Zq81old0002\r\nSHOWN_KEY=Zq81shown03\r\n",
		"shop/apps/web/.ENV.local": `DATABASE_URL="postgres://app:Zq81url0004@db/shop" # note` + "\nJWT_SECRET = 'Zq81#quoted5'\n",
		"shop/.env.example":        "API_KEY=Zq81template\n",
		"shop/node_modules/.env":   "API_KEY=Zq81package0\n",
		"shop/config/master.key":   "0a1b2c3d4e5f6071\n",
		"shop/deploy/more.yml":     "service:\n  client_secret: Zq81listed06\n",
		".aws/credentials":         "[default]\naws_secret_access_key = Zq81/aws+007\nregion = eu-west-1\n",
		".npmrc":                   "registry=https://npm.shop.org/\n//npm.shop.org/:_authToken=Zq81npm0008\n",
		".docker/config.json":      `{"auths":{"shop.org":{"auth":"Zq81docker9=","email":"dev@shop.org"}}}`,
		".netrc":                   "machine shop.org login dev password Zq81netrc10\n",
		".pgpass":                  "*:*:*:app:Zq81pgpass11\n",
		".git-credentials":         "https://dev:Zq81git0012@shop.org\n",
		".ssh/work":                "-----BEGIN " + "PRIVATE KEY-----\n" + line + "\n-----END " + "PRIVATE KEY-----\n",
		".ssh/work.pub":            "ssh-ed25519 Zq81public0 key=Zq81public0\n",
	} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	known := keystores.Find(keystores.Places{
		Home: home, At: project.Place{Dir: home + "/shop/config", Project: home + "/shop"},
		Env: []string{"CI_TOKEN=Zq81ci00013", "AGAIN_KEY=Zq81env0001", "HOME=" + home}, Files: []string{"deploy/*.yml"}, Show: []string{"SHOWN_KEY"},
	})
	got := map[string]string{}
	for _, s := range known.Secrets {
		got[s.Value] = s.Name
	}
	want := map[string]string{
		"Zq81env0001": "$API_KEY", "Zq81old0002": "$OLD_TOKEN", "Zq81url0004": "$DATABASE_URL", "Zq81#quoted5": "$JWT_SECRET",
		"0a1b2c3d4e5f6071": "config/master.key", "Zq81listed06": "deploy/more.yml", "Zq81/aws+007": "~/.aws/credentials",
		"Zq81npm0008": "~/.npmrc", "Zq81docker9=": "~/.docker/config.json", "Zq81netrc10": "~/.netrc", "Zq81pgpass11": "~/.pgpass",
		"Zq81git0012": "~/.git-credentials", line: "~/.ssh/work", "Zq81ci00013": "$CI_TOKEN",
	}
	if !maps.Equal(got, want) || !slices.Equal(known.Shown, []string{"Zq81shown03"}) || known.Unread != nil {
		t.Errorf("got %v\nshown %v, unread %v", got, known.Shown, known.Unread)
	}
	if shown := "Zq81shown03"; known.ForModel().Hide(shown) != shown || known.ForOthers().Hide(shown) != "***" {
		t.Error("a secret that a model may see is not kept from everyone else alone")
	}
}

func TestAStoresOwnersAreKnownBehindAnInterpreter(t *testing.T) {
	store := keystores.Store{Owners: wild.Set{"npm", "npm-cli.js"}}
	for line, want := range map[string]bool{
		"/usr/bin/npm,install": true, "npm install": true, "node,--no-warnings,/lib/npm-cli.js,ci": true,
		"node,steal.js,npm": false, "cat,npm": false, "sh,-c,npm": false,
	} {
		if got := store.IsOwnedBy(strings.Split(line, ",")); got != want {
			t.Errorf("%s is an owner: %v", line, got)
		}
	}
}

func TestAFileThatIsGoneStillGivesItsSecrets(t *testing.T) {
	at := project.Place{Dir: "/home/shop", Project: "/home/shop"}
	holders := keystores.HoldersIn(keystores.Places{Home: "/home", At: at, Files: []string{"keys/*"}})
	for path, want := range map[string]string{
		"/home/shop/.env": "$API_KEY", "/home/shop/apps/web/.env.local": "$API_KEY", "/home/shop/keys/a": "keys/a",
		"/home/.aws/credentials": "~/.aws/credentials", "/home/.ssh/work": "~/.ssh/work",
		"/home/shop/.env.example": "", "/home/shop/testdata/.env": "", "/home/shop/a/b/c/.env": "",
		"/home/other/.env": "", "/home/.ssh/work.pub": "", "/home/shop/main.go": "",
	} {
		got := ""
		if holders.Has(path) {
			got = holders.SecretsIn(path, "API_KEY=Zq81env0001\n")[0].Name
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
}
