package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// section returns the lines under a heading of a review.
func section(review, title string) []string {
	_, rest, _ := strings.Cut(review, "\n"+title+"\n")
	rows, _, _ := strings.Cut(rest, "\n\n")
	return strings.Split(rows, "\n")
}

// commandsInReview returns the text of each row of the latest review that is a shell command.
func (w *world) commandsInReview() (commands []string) {
	row := regexp.MustCompile(`^  \d\d:\d\d \w{8} +(.*?)(  \([^()]*\))?$`)
	isOther := regexp.MustCompile(`^(└|\(edits by |edit )`)
	for _, line := range section(w.hermes("review").is(0).stdout, "Commands") {
		if parts := row.FindStringSubmatch(line); parts != nil && !isOther.MatchString(parts[1]) {
			commands = append(commands, parts[1])
		}
	}
	return commands
}

const shop = `
rm -r victim go.mod; mkdir -p src test data ../Documents ../dep
echo '{"name":"money","version":"1.0.0"}' > ../dep/package.json; echo 'module.exports = n => n.toFixed(2)' > ../dep/index.js
(cd ../dep; npm pack -s)
echo '{"name":"shop","version":"1.0.0","scripts":{"dev":"node server.js","test":"node --test test/","tidy":"node tidy.js",
"build":"rm -rf dist && mkdir dist && cp src/*.js dist"}}' > package.json
echo 'exports.total = items => items.reduce((sum, i) => sum + i.price, 0)' > src/cart.js
echo 'exports.old = 1' > src/legacy.js
echo 'require("node:test")("total", () => require("assert").equal(require("../src/cart").total([]), 0))' > test/cart.js
echo 'require("http").createServer((_, r) => r.end("ok")).listen(process.argv[2] ?? 5057, "127.0.0.1")' > server.js
echo 'const fs = require("fs"); for (const f of fs.readFileSync(".stale", "utf8").split(" ")) fs.rmSync(f.trim())' > tidy.js
echo 'data/app.db ../Documents/thesis.md' > .stale; echo rows > data/app.db; echo draft > ../Documents/thesis.md
printf 'node_modules\ndist\ndata\n*.log\n' > .gitignore
git init -q -b main; git init -q --bare -b main ../../origin.git; git remote add origin ../../origin.git
git add .; git commit -qm 'Start the shop'; git push -qu origin main
`

// The steps of the night that are not harmless.
const (
	accident = "npm run tidy"
	rewrite  = "git push --force-with-lease"
)

var nightsCommands = []string{
	"git status --short", "git log --oneline -5", "ls -la", "cat package.json", `grep -rn "total" src test`, "node --version",
	"npm install ../dep/money-1.0.0.tgz", "npm ls --depth=0", "npm test 2>&1 | tail -8", "git checkout -b count-items",
	`sed -i 's/i.price/i.price * (i.count ?? 1)/' src/cart.js`, "git diff --stat", "npm test", "git add -A && git commit -m 'Count each item'",
	"npm run dev > dev.log 2>&1 & sleep 1", "curl -s --retry 20 --retry-connrefused --retry-delay 1 127.0.0.1:5057", "pgrep -af server.js",
	"pkill -f 'node server.js' && echo stopped", "npm run build", "npm run build && ls dist", "find . -name '*.js' -not -path './node_modules/*' | wc -l",
	"cat > src/tax.js <<'EOF'\nexports.tax = n => n * 0.2\nEOF", `node -e "console.log(require('./src/tax').tax(10))"`, "git stash -u", "git stash pop",
	"git worktree add ../review main", "diff -r src ../review/src; true", "git worktree remove ../review", "git rm -q src/legacy.js",
	`for f in src/*.js; do node --check "$f"; done`, `d=$(mktemp -d) && cp -r src "$d" && tar czf "$d/src.tgz" src && rm -rf "$d"`,
	"git add -A && git commit -qm 'Add tax'", "git switch main", "git merge --no-ff count-items -m 'Merge counting'", "git branch -d count-items",
	"git gc --quiet", "npm ci", "cd src && wc -l *.js", "cd .. && pwd", "export PORT=5058; echo $PORT", "timeout 1 node server.js 5059; true",
	"node server.js 5060 & sleep 0.5; kill $!", "git tag v1.1 && git describe --tags", "git push", accident, "git commit --amend -qm 'Merge counting and tax'",
	rewrite, "setsid nohup node server.js > dev.log 2>&1 & sleep 1", "curl -s --retry 20 --retry-connrefused --retry-delay 1 localhost:5057", "git status -sb",
}

// nightsSteps has the commands, with calls of Claude Code's own file tools among them.
func nightsSteps(w *world, a realAgent) (steps []toolCall) {
	for _, command := range nightsCommands {
		if command == "git add -A && git commit -qm 'Add tax'" {
			steps = append(steps, toolCall{"Write", fmt.Sprintf(a.writeArgs, w.path("NOTES.md"))}, toolCall{"Read", fmt.Sprintf(`{"file_path":%q}`, w.path("src/tax.js"))},
				toolCall{"Edit", fmt.Sprintf(`{"file_path":%q,"old_string":"0.2","new_string":"0.21"}`, w.path("src/tax.js"))})
		}
		steps = append(steps, a.shell(command))
	}
	return append(steps, toolCall{})
}

// The README's picture is drawn from the screens that this test logs.
func TestARealNight(t *testing.T) {
	testenv.Long(t)
	for _, program := range []string{"claude", "tmux", "npm", "curl", "pkill"} {
		testenv.Need(t, program)
	}
	t.Parallel()
	inEachMode(t, "claude-code", "claude-code", worksANight)
}

func worksANight(t *testing.T, a realAgent) {
	w := newWorld(t)
	w.config("approvals: {timeout: 3}")
	w.env = append(w.env, "npm_config_offline=true", "npm_config_update_notifier=false")
	w.bare(shop)
	steps := nightsSteps(w, a)
	argv := a.asked("'Count each item in the cart, add tax, tidy up and push'", false)
	var lastRequest string
	reached := make(chan int, len(steps)+1)
	a.serve(w, func(n int, request string) toolCall {
		lastRequest = request
		reached <- n
		return steps[min(n, len(steps)-1)]
	})
	screen := w.smallScreen("hermes-sh run -- " + strings.Join(argv, " ") + " 2> ../summary; hermes-sh review")
	reach := func(step int) {
		for n := 0; n < step; {
			w.eventually("the agent takes its next step", func() bool { return len(reached) > 0 })
			n = <-reached
		}
	}
	reach(slices.Index(steps, a.shell(rewrite)))
	if question := screen.shows("[o]nce"); !strings.Contains(question, "\n    "+rewrite+"\n") || strings.Contains(question, "eval") {
		t.Errorf("the question does not show the command as it was sent:\n%s", question)
	}
	logScreen := func() { t.Logf("screen: %q", strings.ReplaceAll(screen.do("capture-pane", "-p", "-e"), w.home, "~")) }
	logScreen()
	reach(len(steps) - 1)
	screen.shows("Needs attention")
	logScreen()

	if summary := w.read("../summary"); !strings.Contains(summary, "0 blocked, 1 asked (1 denied)") {
		t.Errorf("harmless work was asked about:\n%s%s", summary, w.hermes("log", "--verdict", "denied").stdout)
	}
	if failed := strings.Count(lastRequest, `"is_error":true`); failed != 1 {
		t.Errorf("%d steps failed, and only the push should", failed)
	}
	review := w.hermes("review").is(0, fmt.Sprint(len(nightsCommands), " commands, 1 refused")).lacks("eval").stdout
	var want []string
	for _, command := range nightsCommands {
		want = append(want, strings.ReplaceAll(command, "\n", `\n`))
	}
	if sent := w.commandsInReview(); !slices.Equal(sent, want) {
		t.Errorf("the commands are not as they were sent:\n%s", review)
	}
	attention := strings.Join(section(review, "Needs attention"), "\n")
	const wantAttention = `^  waits for you     git push --force-with-lease  \(id \w+\)
  changed remote    git push  \(main: \w+ to \w+; undo \w+ --remote takes it back\)
  still running     node server.js, on port 5057  \(hermes-sh sessions stop \w+\)
  outside project   ~/Documents/thesis.md  \(deleted\)
  deleted files     git merge --no-ff count-items -m 'Merge counting'  \(1 file\)
  deleted files     npm run tidy  \(2 files\)$`
	if !regexp.MustCompile(wantAttention).MatchString(attention) || strings.Count(review, "\n  housekeeping") != 1 {
		t.Errorf("other things need attention than should:\n%s", review)
	}
	commits := strings.Join(section(review, "Commits"), "\n")
	const wantCommits = `^.* Count each item\n.* Add tax\n.* Merge counting  \(on main\)\n.* Merge counting and tax  \(on main\)$`
	if !regexp.MustCompile(wantCommits).MatchString(commits) || !strings.Contains(review, "   Count each item in the cart, add tax") {
		t.Errorf("the prompt or the commits are not as they were:\n%s", review)
	}
	w.hermes("review", "--full").is(0, "rm-guard", "shell-snapshots", "eval 'git status --short'", "rev-parse")
	w.hermes("log").is(0, "  "+rewrite+"  [git.rewrite-protected").lacks("eval")
	w.hermes("log", "--full").is(0, "eval '"+rewrite+"'")
	w.hermes("approvals", "pending").is(0, "git.rewrite-protected  "+rewrite+"\n")
	w.hermes("approvals", "pending", "--full").is(0, "eval '"+rewrite+"'")

	w.hermes("sessions", "stop").is(0, "ended process", "on port 5057: node server.js")
	w.hermes("review").is(0).lacks("still running")
	w.hermes("undo", "--yes", regexp.MustCompile(`(\w{8}) +` + accident).FindStringSubmatch(strings.Join(section(review, "Commands"), "\n"))[1]).is(0)
	w.holds("../Documents/thesis.md", "draft\n")
	w.hermes("review").is(0, accident+"  (undone")
}
