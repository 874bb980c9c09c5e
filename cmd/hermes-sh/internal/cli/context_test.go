package cli_test

import (
	"maps"
	"strings"
	"testing"
)

// actsIn checks the context of a command's last finding, given as key=value words.
// With no words, there must be no finding.
func (w world) actsIn(command string, context ...string) {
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

// kubeconfig returns a file in the form in which kubectl writes it.
func kubeconfig(current string) string {
	return `apiVersion: v1
clusters: null
contexts:
- context:
    cluster: p
    user: ""
  name: prod-eu
- context:
    cluster: s
    namespace: shop
    user: ""
  name: staging
current-context: ` + current + `
kind: Config
users: null
`
}

func TestTheKubernetesContext(t *testing.T) {
	w := newWorld(t)
	w.write("../.kube/config", kubeconfig("staging"))
	w.write("../live.yaml", "contexts:\n- context:\n    cluster: \"\"\n    user: \"\"\n  name: live\ncurrent-context: live\n")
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

	w.write("../.kube/config", kubeconfig("prod-eu"))
	w.actsIn("kubectl apply -f a", "kube=prod-eu/default")
	w.actsIn("kubectl get pods; kubectl logs web; kubectl diff -f a; helm list; kubectl apply --dry-run=server -f a")
	w.actsIn("make && kubectl config use-context staging && kubectl apply -f a")
	w.actsIn("kubectl config use-context stagign; kubectl apply -f a", "kube=prod-eu/default")
	w.config("approvals: {production: ['stag*']}")
	w.actsIn("kubectl apply -f a")
	w.actsIn("kubectl --context staging apply -f a", "kube=staging/shop")
}

func TestTheContextsOfOtherTools(t *testing.T) {
	w := newWorld(t)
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

func TestTheContextOfAPush(t *testing.T) {
	w := newWorld(t)
	w.setUp(`git init -qb main; git add -A; git commit -qm one; git remote add origin ../origin
		git checkout -qb scratch; git config push.default upstream; git worktree add -q ../tree main`)
	w.actsIn("git -C ../tree push -f origin HEAD", "branch=main", "remote=origin")
	w.actsIn("git push --mirror https://me:hunter2@example.com/a.git", "branch=*", "remote=example.com/a.git")
}
