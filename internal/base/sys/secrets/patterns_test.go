package secrets

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLookingForWordsFirstChangesNoMatch(t *testing.T) {
	parts := []string{
		"\n", "\n", "\r\n", " ", " ", "\t", `\`, ":=", strings.Repeat("name", 25),
		"'", `"`, "=", ": ", "\xff", "İ", "hunter2", "abcdefghijklmnopqrstuvwxyzABCDEF",
		"https://me:pw@host", "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----",
		"Authorization: Bearer ", "Cookie: ", "X-Api-Key: ", "private-token: ",
		"PASSWORD", "passphrase", "DB_PWD", "Secret", "TOKEN", "api_key", "credentials", "_pass", "_auth", `": "`, "': '", "--",
		"password '", "IDENTIFIED BY '", "mysql -p", "mariadb -p", "sshpass -p ", "redis-cli -a ", "mongosh -p ", "login -p ",
		"config set ", "curl -u me:", "sk-", "rk_live_", "sk_test_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
		"xoxb-", "AKIAABCDEFGHIJKLMNOP", "ASIAABCDEFGHIJKLMNOP", "AIza", "npm_", "hf_", "eyJabcdefgh.abcdefgh.abcdefgh",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i, p := range append([]pattern{assignment()}, patterns()...) {
		matches := 0
		for range 3000 {
			var text strings.Builder
			for range 12 {
				text.WriteString(parts[random.IntN(len(parts))])
			}
			want := p.replace(text.String())
			if got := hideAll(text.String(), p); got != want {
				t.Fatalf("pattern %d makes %q of %q, want %q", i, got, &text, want)
			}
			if want != text.String() {
				matches++
			}
		}
		if matches == 0 {
			t.Errorf("no text had a match of pattern %d", i)
		}
	}
}
