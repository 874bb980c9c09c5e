package e2e

import (
	"slices"
	"strings"
	"testing"
)

// forgetSecrets leaves none of those that [world.keepSecrets] has made.
func (w *world) forgetSecrets() {
	w.write(".env", "STRIPE_KEY=Zq81itsSuccessor\n")
	w.bare("rm -r ../.npmrc ../.ssh")
	w.env = slices.DeleteFunc(w.env, func(entry string) bool { return strings.Contains(entry, variableSecret) })
}

// showsNoSecret looks at each view of the latest session, which has written the file notes.
func (w *world) showsNoSecret() {
	w.Helper()
	w.hermes("review", "--html", "../page.html").is(0)
	w.feed("", "cat", "../page.html").has("+uses ***").lacksSecrets()
	w.hermes("review", "--diff").is(0, "# This patch leaves out notes: it holds a secret: $").lacksSecrets()
	for _, view := range []string{"review --full", "review --json", "sessions --json", "blame notes"} {
		w.hermes(strings.Fields(view)...).is(0).lacksSecrets()
	}
}

func TestASecretStaysMaskedAfterItHasChanged(t *testing.T) {
	t.Parallel()
	const copies = `. ./.env; for s in $STRIPE_KEY $DEPLOY_TOKEN $(cut -d= -f2 ~/.npmrc) $(grep Zq81 ~/.ssh/id_ed25519)
		do echo uses $s; done > notes`
	for name, send := range map[string]func(w *world){
		"run":           func(w *world) { w.night(copies).is(0) },
		"run's program": func(w *world) { w.hermes("run", "--", "bash", "-c", copies).is(0) },
		"agent's shell": func(w *world) { w.fromAgent(copies).is(0) },
		"hook": func(w *world) {
			w.callTool("claude-code", "Bash", `{"command": "./copy"}`).is(0)
			w.bare(copies)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := secretWorld(t)
			send(w)
			// This ends the hook's command, whose changes the user's would otherwise be among.
			w.hermes("review").is(0, "notes")
			w.bare("test $(wc -l < notes) = 4; cat ~/.hermes/sh/journal/*/secrets.jsonl > ../digests")
			w.feed("", "cat", "../digests").has("$DEPLOY_TOKEN").lacksSecrets()
			w.forgetSecrets()
			w.showsNoSecret()
		})
	}
}

func TestASecretThatCameAndWentDuringASessionStaysMasked(t *testing.T) {
	w := journalWorld(t)
	w.need("git")
	w.bare("git init -q")
	w.night(
		"echo STRIPE_KEY="+envFileSecret+" > .env",
		". ./.env; echo uses $STRIPE_KEY > notes; git add notes; git commit -qm \"use $STRIPE_KEY\"",
		"echo uses "+envFileSecret+" >> notes; rm .env",
	).is(0)
	w.showsNoSecret()
	w.hermes("review").is(0, "use ***")
}

func TestEachOfAnAgentsCommandsNotesTheSecretsOfItsTime(t *testing.T) {
	w := journalWorld(t)
	w.fromAgent("true").is(0)
	w.keepSecrets()
	w.fromAgent(". ./.env; echo uses $STRIPE_KEY $DEPLOY_TOKEN > notes").is(0)
	w.forgetSecrets()
	w.showsNoSecret()
	w.bare("sed -i s/STRIPE/STRAPE/ ~/.hermes/sh/journal/*/secrets.jsonl")
	w.hermes("review").is(0, "a secret that has changed since may show", "damaged in 1 place")
}
