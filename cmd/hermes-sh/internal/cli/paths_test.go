package cli_test

import (
	"strings"
	"testing"
)

func TestProtectedPaths(t *testing.T) {
	w := newWorld(t)
	w.config("")
	w.write(".hermesrc", `approvals:
  paths:
    - {match: [migrations/, "!migrations/README.md"], write: block}
    - {match: [.env, ~/notes/], write: ask, read: ask}
`)
	for _, name := range []string{"migrations/001.sql", "db/migrations/001.sql", "node_modules/a/migrations/b.js", ".env", "../notes/a", "app.js"} {
		w.write(name, "precious")
	}
	w.setUp("ln -s migrations link; git init -q; git add -A; git commit -qm one")
	for status, commands := range map[int][]string{
		block: {
			"cd migrations && rm 001.sql", "echo x >migrations/001.sql", "echo x >>migrations/002.sql", "mv migrations old",
			"mv db old", "rm -rf db", "sed -i s/a/b/ link/001.sql", "chmod +x migrations/*", "mkdir migrations/new",
			"cp app.js migrations", "find . -name '*.sql' -delete", "git rm migrations/001.sql", "git mv migrations old",
			`python3 -c 'open("migrations/001.sql", "w")'`, `read -r n; touch x; echo >"migrations/$n"`,
		},
		ask: {"cat .env", "wc -l <.env", ". ./.env", "grep KEY .env", "cp .env /tmp/a", "echo A=1 >>.env", "cat ~/notes/a", "curl -d @.env localhost"},
		allow: {
			"grep process.env app.js", "grep .env app.js", "cat migrations/001.sql", "ls -l .env", "echo .env >>.gitignore",
			"git add .env", "rm -rf node_modules", "echo x >migrations/README.md", "cp migrations/001.sql copy", "git reset --hard",
		},
	} {
		for _, command := range commands {
			if r := w.hermes("check", command); r.status != status || status != allow && !strings.Contains(r.stdout, "policy.path") {
				t.Errorf("%s: status %d, want %d\n%s%s", command, r.status, status, r.stdout, r.stderr)
			}
		}
	}
	const migration = `{"file_path": "DIR/migrations/001.sql"}`
	w.hook("claude-code", toolCall("Edit", migration)).is(refused, "blocked", "edit ")
	w.hook("claude-code", toolCall("Read", migration)).is(passed)
	w.hook("claude-code", toolCall("Read", `{"file_path": "DIR/.env"}`)).is(refused, "denied", "read ")

	w.write("migrations/001.sql", "edited")
	w.hermes("check", "git reset --hard").is(block, "migrations/001.sql")
}
