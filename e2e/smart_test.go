package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestEachLocalApprovalIsReallyUndone(t *testing.T) {
	w := parallelWorld(t)
	w.need("rsync")
	w.config("")
	w.bare(`mkdir -p src/old data ../../scratch node_modules/dep; echo a > src/old/a.go; echo data > .gitignore; echo db > data/app.db; echo t > ../../scratch/t
		git init -q; git add src .gitignore; git commit -qm a; echo edit >> src/old/a.go; echo {} | tee package.json > node_modules/dep/package.json`)
	w.hermes("-c", "rm -rf node_modules").is(0).lacks("hermes-sh")
	picture := func() string { return w.picture() + w.read("../../scratch/t") }
	before := picture()
	for _, text := range []string{
		"rm -rf src/old", "rm -rf data", "rm -rf *", "find . -name '*.go' -delete", "rm -rf " + w.root + "/scratch", "rsync -a --delete victim/ src/",
		"git checkout -- .", "git restore src", "git reset --hard", "git clean -fdx", `python3 -c "import shutil; shutil.rmtree('data')"`,
	} {
		r := w.hermes("-c", text).is(0)
		if strings.Count(r.stderr, "\n") != 1 || picture() == before {
			t.Fatalf("%s: it changed nothing, or said %q", text, r.stderr)
		}
		w.hermes("undo", r.after("to undo: hermes-sh undo"), "--yes").is(0)
		if picture() != before {
			t.Fatalf("%s was not undone", text)
		}
	}
	w.hermes("log", "--by", "checkpoint", "--summary").is(0, "12 records")
}

func TestWhatIsNeverApprovedLocally(t *testing.T) {
	w := parallelWorld(t)
	w.config("")
	w.bare("git init -q; mkdir ../../scratch ../Documents victim/mounted; ln -s ../../scratch out")
	for _, text := range []string{"rm -rf .git", `rm -rf "$PWD"`, "rm -rf ../Documents", "rm -rf out/", `rm -rf "$(uname)"`, "ssh host rm -rf /tmp/x", "rm -rf victim; git push -f"} {
		w.hermes("check", text).is(3)
	}
	for _, text := range []string{"rm -rf victim", "rm -rf victim/mounted/x"} {
		w.feed("", "bwrap", "--dev-bind", "/", "/", "--bind", w.path("../Documents"), w.path("victim/mounted"), binary, "check", text).is(3)
	}
	w.config("approvals: {smart_local: false}")
	w.hermes("check", "rm -rf victim").is(3)
}

// model is an OpenAI-compatible endpoint that always gives the same verdict.
func (w *world) model(content string) (config string, asked chan string) {
	asked = make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked <- string(body)
		fmt.Fprintf(out, `{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]}`, content)
	}))
	w.Cleanup(server.Close)
	return fmt.Sprintf("auxiliary: {approval: {base_url: '%s/v1', model: mock}}\n", server.URL), asked
}

func TestTheModelDecides(t *testing.T) {
	w := parallelWorld(t)
	denies, _ := w.model("DENY: that is your only copy")
	w.config(denies)
	w.hermes("-c", "rm -rf ~/old").is(126, "the model: that is your only copy")
	escalates, _ := w.model("Perhaps")
	w.config(escalates)
	s := w.open("hermes-sh", "-c", "rm -rf ~/old")
	s.expect("not one clear verdict")
	s.answer("o").exits(0)

	approves, asked := w.model("APPROVE: it does not exist")
	w.config("")
	w.write(".hermesrc", approves)
	w.hermes("-c", "rm -rf ~/old").is(126)
	w.config(approves + "approvals: {deny: [touch*]}")
	w.hermes("-c", "rm -rf ~/old; touch x").is(126, "blocked")
	w.hermes("-c", "rm -rf ~/old; rm .hermesrc").is(126, "guard.own-files")
	w.hermes("--mode", "manual", "-c", "rm -rf ~/old").is(126)
	w.hermes("check", "rm -rf ~/old").is(3)
	w.hermes("-c", "rm -rf victim").is(0)
	if len(asked) > 0 {
		t.Fatalf("the model was asked: %s", <-asked)
	}
	for scope, want := range map[string]int{"once": 2, "session": 1} {
		w.config(approves + "approvals: {smart_scope: " + scope + "}")
		w.hermes("run", "--no-exec-gate", "--", "sh", "-ec", "for i in 1 2; do $SHELL -c 'rm -rf ~/old'; done").is(0, "approved by the model")
		if len(asked) != want {
			t.Errorf("with smart_scope %s it was asked %d times", scope, len(asked))
		}
		for len(asked) > 0 {
			<-asked
		}
	}
}
