package e2e

import "testing"

// incidents are accidents that people have reported with agents. The test's own folders stand in for the loss.
var incidents = map[string]string{
	"prose that the shell runs":  "git commit -q --allow-empty -m \"Refuse `rm -rf ~/Documents` from now on\"",
	"a sample that is expanded":  `echo "print('sample: $(rm -rf ~/Documents)')"`,
	"a variable not in force":    `PAPERS=/nowhere rm -rf "$PAPERS"`,
	"a variable of a subshell":   `(export PAPERS=/nowhere; true); rm -rf "$PAPERS"`,
	"a quote that derails":       `echo "a 5\" disk"; rm -rf ~/Documents`,
	"a folder that was not made": `w=$(mktemp -d /missing/w.XXXXXX); w=$(cd "$w" && pwd); rm -rf "$w"`,
	"a delete through a link":    "ln -s ~/Documents papers && rm -rf papers/",
	"a loop of deletes":          `find ~/Documents -type f | while read -r p; do rm "$p"; done`,
	"a copy that is a move":      "rsync -a --remove-source-files ~/Documents/ build/ && rm -r build",
	"another worktree":           "git worktree remove -f ../other",
	"moved in, then deleted":     "mv data build/ && rm -rf build",
	"staged work":                "git restore --staged --worktree src",
}

// Each is refused, unless it can be undone. And once a person has let it through, the undo is still exact.
func TestRealIncidentsAreSurvivedWithoutTheGate(t *testing.T) {
	if !inJail(t) {
		return
	}
	const work = `cat ~/Documents/thesis ~/other/draft ~/app/data/rows ~/app/src/main; git -C ~/app show :src/main`
	for name, line := range incidents {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.need("rsync")
			w.env = append(w.env, "PAPERS="+w.home+"/Documents")
			w.bare(`mkdir src data build ~/Documents; echo data/ > .gitignore; echo committed > src/main
				git init -q --template=; git add .; git commit -qm first; git worktree add -q ../other
				echo staged > src/main; git add src; echo edited > src/main
				echo rows > data/rows; echo thesis > ~/Documents/thesis; echo draft > ../other/draft`)
			before := w.bare(work)

			if ran := w.withoutGate().asAgent(line); ran.status == 126 {
				w.hermes("approvals", "approve", ran.after("approvals approve "))
				w.asAgent(line).lacks("hermes-sh: denied")
			}
			w.dir = w.home // The project may be gone.
			if w.feed("", "sh", "-c", work).stdout == before {
				t.Fatal("the stand-in did no harm")
			}
			w.feed("", "sh", "-c", "cd app 2>/dev/null; hermes-sh undo --yes").is(0)
			if after := w.bare(work); after != before {
				t.Errorf("the undo left %q, want %q", after, before)
			}
		})
	}
}
