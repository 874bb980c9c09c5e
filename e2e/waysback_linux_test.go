package e2e

import (
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// approvedNight has a line asked about, checks what the question says, and then runs it with a person's approval.
func (w *world) approvedNight(line string, said ...string) result {
	w.Helper()
	id := w.night(line).is(0, "1 denied").after("approvals approve ")
	w.hermes("approvals", "pending", "--json").has(said...)
	w.hermes("approvals", "approve", id).is(0)
	return w.night(line).is(0, "0 denied")
}

const wayBack = "There is a way back"

// gitRemotes has the ways to reach ../remote.git.
var gitRemotes = map[string]func(w *world) string{
	"path": func(*world) string { return "../remote.git" },
	"http": func(w *world) string {
		testenv.Long(w)
		server := httptest.NewServer(&cgi.Handler{
			Path: testenv.Need(w, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + w.home, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=ann"},
		})
		w.Cleanup(server.Close)
		return strings.Replace(server.URL, "//", "//ann:"+databasePassword+"@", 1) + "/remote.git"
	},
	"ssh": func(w *world) string {
		testenv.Long(w)
		w.need("ssh", "sshd", "ssh-keygen")
		if os.Geteuid() == 0 {
			w.must(os.MkdirAll("/run/sshd", 0o755))
		}
		port := freePort(w)
		w.bare("ssh-keygen -q -t ed25519 -N '' -f ../key")
		ssh := fmt.Sprintf("ssh -F none -i %s/key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR", w.home)
		w.serve(fmt.Sprintf("%s -p %d 127.0.0.1 true", ssh, port), testenv.Need(w, "sshd"), "-D", "-f", "/dev/null",
			"-o", quickKeyExchange, "-h", w.home+"/key",
			"-o", fmt.Sprint("ListenAddress=127.0.0.1:", port), "-o", "AuthorizedKeysFile="+w.home+"/key.pub", "-o", "StrictModes=no", "-o", "PidFile=none",
			"-o", "SetEnv=HOME="+w.home)
		w.env = append(w.env, "GIT_SSH_COMMAND="+ssh)
		return fmt.Sprintf("ssh://127.0.0.1:%d%s/remote.git", port, w.home)
	},
}

func TestAPushIsTakenBack(t *testing.T) {
	t.Parallel()
	for name, reach := range gitRemotes {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.bare(`git init -q --bare -b main ../remote.git; git init -q; git checkout -qB main; git commit -q --allow-empty -m one
				git remote add origin ` + reach(w) + `; git push -qu origin main; git clone -q ../remote.git ../theirs; cd ../theirs
				echo a > theirs; git add .; git commit -qm theirs; git tag -am v1 v1; git push -q origin main main:side v1`)
			refs := func() string { return w.bare("git -C ../remote.git for-each-ref") }
			is := func(want, when string) {
				t.Helper()
				if got := refs(); got != want {
					t.Fatalf("%s, the remote has\n%swant\n%s", when, got, want)
				}
			}
			start := refs()
			w.bare("git commit -q --allow-empty -m ours")
			w.approvedNight("git push --force origin main :side :v1 main:new", wayBack)
			end := refs()
			push := w.hermes("review").is(0, "changed remote", "--remote takes it back", "side deleted", "main: ").lacks("cannot be undone").after("; undo ")
			// Only the store has their commit now.
			w.bare("rm -rf ../theirs; git gc -q --prune=now; git -C ../remote.git gc -q --prune=now")
			w.hermes("undo", "--session", "--yes").is(1, "--remote takes it back too")
			is(end, "without the flag")
			w.hermes("undo", "--session", "--remote", "--yes").is(0)
			is(start, "after the undo")
			w.bare("git -C ../remote.git fsck; ! git for-each-ref | grep hermes")
			w.hermes("redo", "--yes").is(0)
			is(end, "after the redo")

			w.hermes("undo", "--remote", "--yes").is(2, "needs a command or a session")
			w.hermes("undo", push, "--remote", "--yes").is(0)
			is(start, "after the undo that the review names")
			w.hermes("redo", "--yes").is(0)

			w.night("git commit -q --allow-empty -m more && git push -q").is(0, "0 asked")
			w.bare("git clone -q ../remote.git ../theirs; cd ../theirs; git commit -q --allow-empty -m since; git push -q")
			since := refs()
			w.hermes("undo", "--session", "--remote", "--yes").is(1, "main is left alone: it has been written since")
			is(since, "after the conflict")
			server{world: w}.hidesPassword()
		})
	}
}

func TestAPushThatCannotBeSavedSaysSo(t *testing.T) {
	w := journalWorld(t)
	w.bare("git init -q; git commit -q --allow-empty -m one; git init -q --bare ../remote.git; git push -q ../remote.git HEAD:side")
	w.night("git push --force ../gone.git HEAD").is(0, "cannot be saved", "does not appear to be a git repository")
	w.hermes("approvals", "pending", "--json").has("This cannot be undone").lacks(wayBack)

	// What is promised and then cannot be kept is asked about again.
	w.bare("git commit -q --amend --allow-empty -m two")
	const line = "git remote add two ../remote.git; git remote set-url --add two ../remote.git; git push --force two HEAD:side"
	w.bare("git remote add two ../remote.git")
	w.hermes("approvals", "approve", w.night(line).after("approvals approve ")).is(0)
	w.bare("git remote set-url two ../remote.git")
	w.night(line).is(0, "checkpoint.incomplete", "several addresses")
	w.feed("", "git", "-C", "../remote.git", "log", "--format=%s", "side").is(0, "one")
}

// cluster starts a real API server with etcd, and makes it the current context.
func (w *world) cluster() {
	w.need("kubectl", "openssl")
	etcd, api := fmt.Sprint("http://127.0.0.1:", freePort(w)), freePort(w)
	w.bare(fmt.Sprintf(`cd; openssl genrsa -out key.pem 2048 2>/dev/null; echo 'token,ann,1,system:masters' > tokens
		kubectl config set-cluster c --server https://127.0.0.1:%d --insecure-skip-tls-verify; kubectl config set-credentials u --token token
		kubectl config set-context dev --cluster c --user u; kubectl config use-context dev`, api))
	w.serve("curl -sf "+etcd+"/health", "etcd", "--data-dir", w.root+"/etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", fmt.Sprint("http://127.0.0.1:", freePort(w)))
	w.serve("kubectl get namespace default", "kube-apiserver", "--etcd-servers", etcd, "--cert-dir", w.root+"/certs", fmt.Sprint("--secure-port=", api),
		"--bind-address=127.0.0.1", "--advertise-address=192.0.2.1", "--endpoint-reconciler-type=none", "--token-auth-file", w.home+"/tokens",
		"--service-account-key-file", w.home+"/key.pem", "--service-account-signing-key-file", w.home+"/key.pem",
		"--service-account-issuer=https://issuer.invalid", "--service-cluster-ip-range=10.0.0.0/24")
}

func TestWhatKubectlChangedIsTakenBack(t *testing.T) {
	testenv.Long(t)
	w := journalWorld(t)
	w.cluster()
	manifest := func(value string) string {
		return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: %s}\n", value)
	}
	w.write("app.yaml", manifest("old"))
	w.bare(`kubectl apply -f app.yaml; kubectl create deployment web --image web --replicas 3; kubectl expose deployment web --port 80
		kubectl create namespace shop; kubectl -n shop create secret generic key --from-literal a=b; kubectl -n shop create job once --image job`)
	state := func() string {
		return w.bare(`kubectl get configmaps,deployments,services,secrets,jobs -A -o custom-columns=` +
			`N:.metadata.name,D:.data.a,R:.spec.replicas,IP:.spec.clusterIP,L:.metadata.annotations | grep -E '^(settings|web|key|once|extra)' | tr -s ' '`)
	}
	start := state()
	w.write("app.yaml", manifest("new")+"---\n"+strings.Replace(manifest("x"), "settings", "extra", 1))
	w.approvedNight("kubectl apply -f app.yaml && kubectl scale deployment/web --replicas 1 && kubectl delete service web", wayBack)
	end := state()
	w.hermes("review").is(0, "changed remote", "configmap/settings modified", "service/web deleted").lacks("cannot be undone")
	w.bare("kubectl config set-context other --cluster nowhere; kubectl config use-context other")
	w.hermes("undo", "--session", "--remote", "--yes").is(0)
	w.bare("kubectl config use-context dev")
	if got := state(); got != start || end == start {
		t.Fatalf("after the undo:\n%swant\n%s", got, start)
	}

	w.night("kubectl scale deployment/web --replicas 2").is(0)
	w.bare("kubectl scale deployment/web --replicas 5")
	w.hermes("undo", "--session", "--remote", "--yes").is(1, "it has been written since")
	w.bare("kubectl scale deployment/web --replicas 3")

	w.approvedNight("kubectl delete namespace shop --wait=false", wayBack)
	// No controller runs here, so this does its work.
	w.bare(`kubectl -n shop delete secrets,jobs --all --wait=false --cascade=background
		echo '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}' | kubectl replace --raw /api/v1/namespaces/shop/finalize -f -`)
	w.hermes("undo", "--session", "--remote", "--yes").is(0, "job/once created")
	if got := state(); got != start {
		t.Fatalf("after the namespace's undo:\n%swant\n%s", got, start)
	}
	w.night("cat app.yaml | kubectl delete -f -").is(0, "1 denied", "through a pipe")
}

func TestWhatGoesWithAKubernetesObject(t *testing.T) {
	testenv.Long(t)
	w := journalWorld(t)
	w.cluster()
	w.serve("kubectl get serviceaccount default", "kube-controller-manager", "--kubeconfig", w.home+"/.kube/config",
		"--leader-elect=false", "--secure-port=0", "--controllers=garbagecollector,serviceaccount,deployment,replicaset,pvc-protection")
	has := func(object string) bool { return w.feed("", "sh", "-c", "kubectl get "+object).status == 0 }
	owned := func(kind, rest string) {
		w.feed(fmt.Sprintf(`{apiVersion: v1, kind: %s, %s, metadata: {name: own, ownerReferences:
			[{apiVersion: apps/v1, kind: Deployment, name: web, controller: true, uid: %s}]}}`,
			kind, rest, w.bare("kubectl get deployment web -o jsonpath={.metadata.uid}")), "sh", "-c", "(echo ---; tr -d '\t') | kubectl create -f -").is(0)
	}
	w.bare("kubectl create deployment web --image web")
	owned("Secret", "stringData: {a: b}")
	w.approvedNight("kubectl delete deployment web", wayBack)
	w.eventually("the secret goes with it", func() bool { return !has("secret own") })
	w.hermes("undo", "--session", "--remote", "--yes").is(0, "secret/own created")
	owner := w.bare("kubectl get secret own -o jsonpath={.metadata.ownerReferences[0].uid}")
	if want := w.bare("kubectl get deployment web -o jsonpath={.metadata.uid}"); owner != want {
		t.Errorf("the secret's owner is %s, and not %s", owner, want)
	}

	owned("PersistentVolumeClaim", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	w.night("kubectl delete deployment web").is(0, "1 denied", "the data of persistentvolumeclaim/own")
	w.hermes("approvals", "pending", "--json").has("cannot be undone").lacks(wayBack)

	w.write("kind.yaml", `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: carts.shop.test}, spec: {group: shop.test,
  scope: Namespaced, names: {kind: Cart, plural: carts}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	w.write("cart.yaml", "apiVersion: shop.test/v1\nkind: Cart\nmetadata: {name: ours}\n")
	w.night("kubectl apply -f kind.yaml && kubectl wait --for condition=established -f kind.yaml && kubectl apply -f cart.yaml").is(0, "0 asked")
	w.bare("sed s/ours/theirs/ cart.yaml | kubectl create -f -")
	w.hermes("undo", "--session", "--remote", "--yes").is(1, "cart/theirs would be deleted with it")
	if !has("cart theirs") || has("cart ours") {
		t.Fatal("the undo has not removed just the session's own cart")
	}
	w.approvedNight("kubectl delete -f kind.yaml", wayBack)
	w.hermes("undo", "--session", "--remote", "--yes").is(0)
	if !has("cart theirs") {
		t.Error("the objects of that kind are not back")
	}
}

func TestTheVolumesOfAComposeProjectComeBack(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, []string{"docker"}, func(b boxed) {
		w := b.world
		w.config("")
		w.bare("mkdir -p ~/.docker/cli-plugins; ln -s " + testenv.Need(w, "docker-compose") + " ~/.docker/cli-plugins/")
		w.write("compose.yaml", fmt.Sprintf(`name: shop%d
services:
  db: {image: %s, command: [sleep, "600"], network_mode: none, stop_grace_period: 0s, volumes: ["data:/data"]}
volumes: {data: {}}`, freePort(w), plainImage))
		w.Cleanup(func() { w.feed("", "docker", "compose", "down", "--volumes") })
		w.bare("docker compose up --detach; docker compose exec -T db sh -c 'echo precious > /data/rows'")
		for _, line := range []string{"docker compose down -v", "docker-compose -f compose.yaml down --volumes"} {
			w.approvedNight(line, wayBack)
			w.hermes("review").is(0, "lost data", "1 file").lacks("cannot be undone")
			w.hermes("undo", "--session", "--yes").is(0, "made 1 change")
			w.feed("", "sh", "-c", "docker compose up --detach; docker compose exec -T db cat /data/rows").is(0, "precious")
		}
	})
}

func TestARemovedVolumeComesBack(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, containerEngines, func(b boxed) {
		w, name := b.world, fmt.Sprint("data", freePort(b))
		w.config("")
		w.env = append(w.env, "XDG_CACHE_HOME="+sharedDir())
		inside := func(script string) string {
			return w.bare(fmt.Sprintf("%s run --rm --network none -v %s:/v %s sh -ec '%s'", b.engine, name, plainImage, script))
		}
		// Podman gives a new volume's own folder to the first container that mounts it.
		list := `cd /v; cat rows; stat -c "%n %u %a" rows link` + map[string]string{"docker": " ."}[b.engine]
		w.bare(b.engine + " volume create --label role=db " + name)
		w.Cleanup(func() { w.feed("", b.engine, "volume", "rm", name) })
		inside("cd /v; echo precious > rows; ln -s rows link; chown 999 . rows; chmod 700 .")
		start := inside(list)
		w.approvedNight(b.engine+" volume rm "+name, wayBack)
		w.hermes("review").is(0, "lost data", "2 files").lacks("cannot be undone")
		inside("echo theirs > /v/rows")
		w.hermes("undo", "--session", "--remote", "--yes").is(1, "it has been written since")
		w.bare(b.engine + " volume rm " + name)
		w.hermes("undo", "--session", "--remote", "--yes").is(0)
		if got := inside(list); got != start {
			t.Errorf("the volume has\n%swant\n%s", got, start)
		}
		w.feed("", b.engine, "volume", "inspect", name).is(0, `"role": "db"`)
		// Another test may be using one of its own.
		w.eventually("no helper is left", func() bool { return !strings.Contains(w.bare(b.engine+" images"), "hermes-sh-helper") })
	})
}

func TestARemovedCrontabComesBack(t *testing.T) {
	w := journalWorld(t)
	w.need("crontab", "unshare")
	if os.Geteuid() != 0 {
		testenv.Missing(t, "root, for a spool of the test's own")
	}
	w.bare("mkdir -p ../spool/crontabs")
	w.prefix = []string{"unshare", "--mount", "sh", "-c", `mount --bind "$0" /var/spool/cron && exec "$@"`, w.home + "/spool"}
	const table = "0 3 * * * true\n"
	w.feed(table, "crontab", "-").is(0)
	w.approvedNight("crontab -r", wayBack)
	w.feed("", "crontab", "-l").is(1)
	w.hermes("review").is(0, "crontab of root", "table deleted")
	w.hermes("undo", "--session", "--remote", "--yes").is(0)
	w.feed("", "crontab", "-l").is(0, table)
}
