package e2e

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
)

type finding struct {
	Rule, Level, File string
	Line, Column      int
	Context           map[string]string
	Production        bool
	Processes         []string
	AllowedBy         string `json:"allowed_by"`
}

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

// actsIn checks the context of a command's last finding, given as key=value words.
// With no words, there must be no finding.
func (w *world) actsIn(command string, context ...string) {
	w.Helper()
	want := map[string]string{}
	for _, pair := range context {
		key, value, _ := strings.Cut(pair, "=")
		want[key] = value
	}
	found := w.findings(command)
	if len(found) == 0 && len(want) == 0 {
		return
	}
	if len(found) == 0 || len(want) == 0 || !maps.Equal(found[len(found)-1].Context, want) {
		w.Errorf("%s: got %+v, want %v", command, found, want)
	}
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
		kubectl config use-context staging
		KUBECONFIG=../live.yaml kubectl config set-context live; KUBECONFIG=../live.yaml kubectl config use-context live`)
}

func TestTheKubernetesContext(t *testing.T) {
	w := parallelWorld(t)
	w.kubeconfig()
	w.actsIn("kubectl delete deploy web", "kube=staging/shop")
	w.actsIn("kubectl apply -f app.yaml")
	w.actsIn("kubectl -n prod apply -f app.yaml", "kube=staging/prod")
	w.actsIn("kubectl --context prod-eu scale deploy web --replicas 3", "kube=prod-eu/default")
	w.actsIn("KUBECONFIG=../live.yaml:$HOME/.kube/config helm upgrade web .", "kube=live/default")
	w.actsIn("cp ../live.yaml ~/.kube/config; kubectl apply -f a", "kube=live/default")
	w.actsIn("kubectl config use-context prod-eu && kubectl apply -f a", "kube=prod-eu/default")
	w.actsIn("(kubectx prod-eu); kubens pay; kubectl apply -f a", "kube=prod-eu/pay")
	w.actsIn("kubectl config set-context --current --namespace=live; kubectl apply -f a", "kube=staging/live")
	w.actsIn("aws eks update-kubeconfig --name prod; kubectl apply -f a", "kube=prod/default")
	w.actsIn("make && kubectx prod-eu; kubectl apply -f a", "kube=<unknown>/default")

	w.bare("kubectl config use-context prod-eu")
	w.actsIn("kubectl apply -f a", "kube=prod-eu/default")
	w.actsIn("kubectl get pods; kubectl logs web; kubectl diff -f a; helm list; kubectl apply --dry-run=server -f a")
	w.actsIn("make && kubectl config use-context staging && kubectl apply -f a")
	w.actsIn("kubectl config use-context stagign; kubectl apply -f a", "kube=prod-eu/default")
	w.config("approvals: {production: ['stag*']}")
	w.actsIn("kubectl apply -f a")
	w.actsIn("kubectl --context staging apply -f a", "kube=staging/shop")
}

func TestTheContextsOfOtherTools(t *testing.T) {
	w := parallelWorld(t)
	w.write("../.aws/config", "[default]\r\nsso_account_id = 111122223333\r\n[profile prod]\r\nregion = eu-west-1\r\n")
	w.write("../.config/gcloud/active_config", "work")
	w.write("../.config/gcloud/configurations/config_work", "[core]\nproject = shop-dev\n")
	w.write("../.config/gcloud/configurations/config_live", "[core]\nproject = shop-prod\n")
	w.write("../.azure/azureProfile.json", "\ufeff"+`{"subscriptions": [{"id": "1", "name": "Dev", "isDefault": true}, {"id": "2", "name": "Prod"}]}`)
	w.write("../.docker/config.json", `{"currentContext": "builder"}`)
	w.write("infra/.terraform/environment", "production")
	w.write(".env", "DATABASE_URL=\"postgres://app:hunter2@db.live.example.com/shop?sslmode=require\"\n")
	for command, context := range map[string][]string{
		"aws s3 rb s3://b": {"aws=default/111122223333"},
		"export AWS_PROFILE=prod; aws lambda update-function-code":          {"aws=prod"},
		"aws-vault exec prod -- aws s3 cp a s3://b/":                        {"aws=prod"},
		"aws --profile prod s3 cp s3://b/a .":                               nil,
		"aws --profile prod ec2 describe-instances":                         nil,
		"aws --profile non-prod lambda update-function-code":                nil,
		"aws --profile product lambda update-function-code":                 nil,
		"gcloud sql instances delete db":                                    {"gcloud=shop-dev"},
		"gcloud run deploy web":                                             nil,
		"gcloud config configurations activate live; gcloud run deploy web": {"gcloud=shop-prod"},
		"gcloud config set project x-prod && gcloud run deploy web":         {"gcloud=x-prod"},
		"az vm delete -n a":                                                 {"azure=Dev"},
		"az account set -s 2; az webapp restart -n a":                       {"azure=Prod"},
		"terraform apply":                                                   nil,
		"cd infra && terraform apply":                                       {"terraform=production"},
		"terraform -chdir=infra plan":                                       nil,
		"terraform workspace select prod && terraform apply":                {"terraform=prod"},
		"docker volume rm v":                                                {"docker=builder"},
		"docker -H ssh://me@prod1 compose up -d":                            {"docker=prod1"},
		"npx prisma migrate deploy":                                         {"database=db.live.example.com/shop"},
		"DATABASE_URL=postgres://localhost/t npx prisma migrate deploy":     nil,
		"psql postgres://u:pw@h/shop -c 'drop table t'":                     {"database=h/shop"},
		"mysql -h prod-db shop -e 'insert into t values (1)'":               {"database=prod-db/shop"},
		"mysql -h prod-db shop -e 'select 1'":                               nil,
		"ssh me@prod1 kubectl apply -f a":                                   {"ssh=prod1"},
		"deployctl --env prod destroy":                                      {"environment=prod"},
	} {
		w.actsIn(command, context...)
	}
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
	w.bare("git checkout -q scratch; git branch -qu origin/trunk; git config push.default upstream; git worktree add -q ../tree main")
	w.hermes("-c", "git push -f").is(126, "branch trunk")
	w.actsIn("git -C ../tree push -f origin HEAD", "branch=main", "remote=origin")
	w.actsIn("git push --mirror https://me:hunter2@example.com/a.git", "branch=*", "remote=example.com/a.git")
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
