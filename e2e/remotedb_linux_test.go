package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// farHost is in a network of the test's own, which leads nowhere else.
const farHost = "192.0.2.2"

// splitNetwork moves the world's commands into a new network. It returns the words that start a program
// on the one other machine there.
func (w *world) splitNetwork() (far []string) {
	w.need("ip", "nsenter")
	if os.Geteuid() != 0 {
		testenv.Missing(w, "root, for network namespaces")
	}
	var pids [2]int
	for i := range pids {
		holder := w.command("unshare", "--net", "sh", "-c", "echo; exec sleep 300")
		ready, err := holder.StdoutPipe()
		w.must(errors.Join(err, holder.Start()))
		w.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
		if _, err := ready.Read(make([]byte, 1)); err != nil {
			testenv.Missing(w, "network namespaces")
		}
		pids[i] = holder.Process.Pid
	}
	w.bare(fmt.Sprintf(`ip link add near netns %d type veth peer far netns %d
		nsenter -t %[1]d -n sh -ec 'ip link set lo up; ip addr add 192.0.2.1/24 dev near; ip link set near up'
		nsenter -t %[2]d -n sh -ec 'ip link set lo up; ip addr add %s/24 dev far; ip link set far up'`, pids[0], pids[1], farHost))
	w.prefix = []string{"nsenter", "-t", fmt.Sprint(pids[0]), "-n"}
	return []string{"nsenter", "-t", fmt.Sprint(pids[1]), "-n"}
}

func TestTheFirstConnectionToARemoteDatabaseAsks(t *testing.T) {
	testenv.Long(t)
	w := journalWorld(t)
	far := w.splitNetwork()
	s := w.postgresAt(farHost, freePort(t), far...)
	s.write(".env", "DATABASE_URL="+s.url+"\n")
	s.bare(s.sql(postgresShop))
	start := s.bare(s.dump)
	s.serve("bash -c ': </dev/tcp/"+farHost+"/8080'", append(far, "/usr/bin/python3", "-m", "http.server", "-d", w.dir, "8080")...)
	s.hermes("doctor").has("not saved: it is on another machine", "save: true")

	const harm = `. ./.env; psql "$DATABASE_URL" -c 'delete from orders where id > 5'`
	host := fmt.Sprint(farHost, ":", s.port)
	night := s.night(harm, ": </dev/tcp/"+farHost+"/8080", ": </dev/tcp/"+farHost+"/3306", ": </dev/udp/"+farHost+"/5432").
		is(0, "database.remote", host+"/shop is named in .env", "That connection was not made", "port 3306 is that of mysql", "2 asked (2 denied)")
	s.holds(start, "after the denial")
	s.hermes("review").is(0, "waits for you", "connected         "+farHost+":8080").lacks(":5432")
	s.hermes("review", "--json").has(`"connections":[{"host":"` + farHost + `","port":8080,"command":"`)

	// One yes holds for the session, whichever program connects next.
	s.hermes("approvals", "approve", night.after("approvals approve ")).is(0)
	s.night(harm, s.sql("select 'again'")).is(0, "DELETE 1995", "again", "0 denied")
	s.hermes("review").is(0, "cannot be undone", "database          "+host)
	s.hidesPassword()

	// An untrusted file cannot have it contacted, and the person's own can.
	listed := "databases: [{url: '${STAGING}', save: true}]"
	s.env = append(s.env, "STAGING="+s.url)
	s.write(".hermesrc", listed)
	s.hermes("doctor").has("not saved: it is on another machine", "ignored until `hermes-sh trust`")
	s.config("sh: {" + listed + ", approvals: {levels: {database.remote: allow}}}")
	start = s.bare(s.dump)
	s.night(s.sql("delete from orders where id = 1")).is(0, "0 asked")
	s.hermes("undo", "--session", "--yes").is(1, "--remote takes it back too")
	s.hermes("undo", "--session", "--yes", "--remote").is(0)
	s.holds(start, "after the undo")
}

func TestATunnelsPortIsRemote(t *testing.T) {
	w := journalWorld(t)
	w.need("redis-server", "redis-cli")
	// What listens there has a tunnel's name.
	port := fmt.Sprint(freePort(t))
	w.bare("mkdir ../bin; cp $(command -v redis-server) ../bin/kubectl")
	w.serve("redis-cli -p "+port+" set cart:1 book", w.home+"/bin/kubectl", "--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", w.root)
	w.write(".env", "REDIS_URL=redis://localhost:"+port)
	w.hermes("doctor").has("not saved: kubectl forwards its port to another machine")
	w.night("redis-cli -p "+port+" del cart:1", "redis-cli -p "+port+" flushdb").is(0, "database.remote", "2 asked (2 denied)")
	w.feed("", "redis-cli", "-p", port, "get", "cart:1").is(0, "book")
}

func TestADatabaseIsSavedWithTheToolsInItsContainer(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, containerEngines, func(b boxed) {
		w, programs := b.world, postgresPrograms(b)
		w.need("/usr/bin/python3", "django-admin")
		w.config("")
		// The journal leaves Podman's state out where that usually is.
		w.env = append(w.env, "XDG_CACHE_HOME="+sharedDir())
		port := freePort(w)
		// The image is empty, and borrows this machine's programs.
		name := strings.TrimSpace(w.bare(fmt.Sprintf(`%s run --detach --rm --stop-timeout 0 --network host --user 65534 --tmpfs /tmp:mode=1777 \
			-v /usr:/usr:ro -v /usr/lib:/lib:ro -v /etc/passwd:/etc/passwd:ro -e PATH=%s:/bin --tmpfs /var/run/postgresql:mode=1777 -e PGPORT=%d \
			--label com.docker.compose.service=db --label com.docker.compose.project.working_dir=%s %s \
			sh -c 'initdb --no-sync -A trust -U ann /tmp/data && exec postgres -D /tmp/data -F'`, b.engine, programs, port, w.dir, bashImage)))
		w.Cleanup(func() { w.feed("", b.engine, "kill", name) })
		inside := b.engine + " exec " + name[:12] + " "
		s := server{world: w, url: fmt.Sprintf("postgres://ann@localhost:%d/shop", port), client: inside + "psql -U ann shop -c "}
		s.dump = inside + `pg_dump -U ann shop | grep -v restrict`
		w.eventually("the server answers", func() bool { return w.feed("", "sh", "-c", inside+"createdb -U ann shop").status == 0 })
		w.bare(s.sql("create table orders as select generate_series(1, 2000) id; create table users (id int)"))
		start := w.bare(s.dump)
		// A newer container, which has nothing to do with the server, has clients too.
		w.write("../bystander/psql", "#!/bin/sh\ntouch /bystander/used")
		w.write("../bystander/pg_dump", "#!/bin/sh\ntouch /bystander/used")
		bystander := strings.TrimSpace(w.bare(fmt.Sprintf(`%s run --detach --rm --stop-timeout 0 --network host \
			-v %s/bystander:/bystander -e PATH=/bystander:/bin %s sleep 600`, b.engine, w.home, bashImage)))
		w.Cleanup(func() { w.feed("", b.engine, "kill", bystander) })
		// This machine has no client.
		w.write("../bin/psql", "#!/bin/sh\nexit 127")
		w.write("../bin/pg_dump", "#!/bin/sh\nexit 127")
		w.env = append(w.env, "PATH="+w.home+"/bin:"+filepath.Dir(binary)+":"+os.Getenv("PATH"))

		w.night(s.sql("drop table users")).is(0, "0 asked", "saved first")
		w.hermes("undo", "--session", "--yes").is(0)
		s.holds(start, "after a client in the container")

		s.named()
		w.night(w.python(fmt.Sprintf(`import psycopg2; c = psycopg2.connect("%s"); c.cursor().execute("delete from orders"); c.commit()`, s.url))).is(0)
		w.hermes("review").is(0, "orders: 2,000 rows to 0")
		w.hermes("undo", "--session", "--yes").is(0)
		s.holds(start, "after a program on this machine")
		if w.exists("../bystander/used") {
			w.Error("a program was run in a container that is not the server's")
		}
	})
}

func TestAServerWhoseContainerHasNoPortIsReachedFromInside(t *testing.T) {
	testenv.Long(t)
	eachEngine(t, []string{"docker"}, func(b boxed) {
		w := b.world
		w.need("redis-server")
		w.config("")
		// The image is empty, and borrows this machine's programs.
		name := strings.TrimSpace(w.bare(fmt.Sprintf(`docker run --detach --rm --stop-timeout 0 --network none \
			-v /usr:/usr:ro -v /usr/lib:/lib:ro -e PATH=/usr/bin:/bin %s redis-server --save ''`, bashImage)))
		w.Cleanup(func() { w.feed("", "docker", "kill", name) })
		client := "docker exec " + name[:12] + " redis-cli "
		w.eventually("the server answers", func() bool { return w.feed("", "sh", "-c", client+"set cart:1 book").status == 0 })
		w.night(client+"flushall", client+"set new 1").is(0, "0 asked", "saved first")
		w.hermes("undo", "--session", "--yes").is(0)
		w.feed("", "sh", "-c", client+"keys '*'").is(0, "cart:1").lacks("new")
	})
}
