package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

type finding struct{ Processes []string }

// findings returns what check makes of a command.
func (w *world) findings(args ...string) []finding {
	w.Helper()
	var report struct{ Findings []finding }
	r := w.hermes(append([]string{"check", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		w.Fatalf("%v: %s%s", err, r.stdout, r.stderr)
	}
	return report.Findings
}

// stub puts a program on PATH that only notes its arguments in the file "ran".
func (w *world) stub(name string) {
	w.write("../stubs/"+name, "#!/bin/sh\necho \"$*\" >> "+w.path("ran")+"\n")
	for i, entry := range w.env {
		if rest, isPath := strings.CutPrefix(entry, "PATH="); isPath && !strings.HasPrefix(rest, w.home) {
			w.env[i] = "PATH=" + w.home + "/stubs:" + rest
		}
	}
}

func (w *world) kubeconfig() {
	w.need("kubectl")
	w.bare(`kubectl config set-context staging --cluster s --namespace shop; kubectl config set-context prod-eu --cluster p
		kubectl config use-context staging`)
}

func TestAGrantCoversOnlyItsBranch(t *testing.T) {
	w := parallelWorld(t)
	w.bare(`git init -qb trunk; git add -A; git commit -qm one; git clone -q --bare . ../origin; git remote add origin ../origin
		git fetch -q; git remote set-head origin trunk; git checkout -qb scratch; git config push.default current`)
	s := w.open("hermes-sh", "-c", "git push -f")
	s.expect("branch scratch, remote origin")
	s.answer("a").exits(0)
	w.hermes("-c", "git push -f").is(0, "allowed by the grant")
	w.hermes("approvals", "list").is(0, "branch scratch")
	w.hermes("log", "--json").is(0, `"context":{"branch":"scratch","remote":"origin"}`)
	w.hermes("-c", "git checkout -q trunk && git push -f").is(126, "branch trunk, remote origin (protected)")
	w.bare("git checkout -qb main")
	w.hermes("-c", "git push -f").is(126, "(protected)")
	w.hermes("-c", "git push").is(0)
	w.bare("git checkout -q scratch; git branch -qu origin/trunk; git config push.default upstream")
	w.hermes("-c", "git push -f").is(126, "branch trunk")
}

func TestAGrantWithoutAContextHoldsExceptInProduction(t *testing.T) {
	w := parallelWorld(t)
	w.need("kubectl")
	w.write("../bin/helm", "#!/bin/sh\n")
	const command = "../bin/helm uninstall web"
	w.open("hermes-sh", "-c", command).answer("a").exits(0)
	w.kubeconfig()
	w.hermes("-c", command).is(0, "allowed by the grant")
	w.bare("kubectl config use-context prod-eu")
	w.hermes("-c", command).is(126, "kube prod-eu/default (production)")
}

func TestTheModelIsNotAskedAboutProduction(t *testing.T) {
	w := parallelWorld(t)
	settings, asked := w.model("APPROVE")
	w.config(settings)
	w.stub("kubectl")
	w.hermes("-c", "kubectl --context staging delete deploy web").is(0, "approved by the model")
	<-asked
	w.hermes("-c", "kubectl --context prod delete deploy web").is(126, "no one to ask")
	if len(asked) > 0 || strings.Contains(w.read("ran"), "prod") {
		t.Errorf("the model was asked %d times, and this ran: %s", len(asked), w.read("ran"))
	}
}
