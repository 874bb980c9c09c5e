package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
)

// postgres starts a server whose database has a table of about so many megabytes, and names it in .env.
// It returns the start of a line that runs the text after it there, and the database's address.
func (w workshop) postgres(megabytes int) (client, url string) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(found) == 0 {
		w.Skip("PostgreSQL's server is missing")
	}
	build := exec.Command("go", "build", "-o", w.root+"/bin", "../cmd/hermes-sh-connect")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	check(w.B, build.Run())
	dir, err := os.MkdirTemp("", "bench-postgres-")
	check(w.B, err)
	programs := found[len(found)-1]
	if os.Geteuid() == 0 {
		check(w.B, os.Chown(dir, 65534, 65534))
		programs = "setpriv --reuid=65534 --regid=65534 --clear-groups " + programs
	}
	port := 20000 + os.Getpid()%10000
	w.sh(fmt.Sprintf("cd /; %s/initdb --no-sync -A trust -U ann %s", programs, dir))
	server := w.command("sh", "-c", fmt.Sprintf("cd /; exec %s/postgres -D %s -k %[2]s -p %d -F", programs, dir, port))
	check(w.B, server.Start())
	w.Cleanup(func() { _, _, _ = server.Process.Signal(syscall.SIGQUIT), server.Wait(), os.RemoveAll(dir) })
	url = fmt.Sprintf("postgres://ann@127.0.0.1:%d/postgres?sslmode=disable", port)
	client = found[len(found)-1] + "/psql -qAt " + url + " -c "
	w.sh(fmt.Sprintf(`timeout 20 sh -c "until %s 'select 1'; do sleep 0.1; done"
		%[1]s "create table orders as select i id, md5(i::text) || md5((-i)::text) || md5(i || 'x') note from generate_series(1, %d) i;
			alter table orders add primary key (id);
			create table users (id serial, name text)"
		echo 'DATABASE_URL=%s' > .env`, client, megabytes*9600, url))
	return client, url
}

// eachCommand returns a job that gives the time of one of an agent's commands, with none of the session's start.
func (w workshop) eachCommand(line, dotenv string) func() time.Duration {
	return func() time.Duration {
		check(w.B, os.WriteFile(w.root+"/home/app/.env", []byte(dotenv), 0o600))
		check(w.B, os.WriteFile(w.root+"/home/agent.py", fmt.Appendf(nil, `import subprocess, time
subprocess.call(["/bin/sh", "-c", %[1]q], stdout=subprocess.DEVNULL)
time.sleep(2)
began = time.time()
for _ in range(50): subprocess.call(["/bin/sh", "-c", %[1]q], stdout=subprocess.DEVNULL)
print((time.time() - began) / 50)`, line), 0o600))
		return time.Duration(w.number("hermes-sh run -- /usr/bin/python3 ../agent.py") * float64(time.Second))
	}
}

// BenchmarkDatabaseProbe compares commands that write nothing, in a project that names a database and in one that does not.
// The one that connects goes to a port that is no database's, after which each database is probed all the same.
func BenchmarkDatabaseProbe(b *testing.B) {
	w := newWorkshop(b)
	_, url := w.postgres(1)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	connecting := "bash -c ': </dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1) + "'"
	for label, line := range map[string]string{"plain": "cat /dev/null", "connecting": connecting} {
		w.compare(label, 3, w.eachCommand(line, "DATABASE_URL="+url), w.eachCommand(line, ""))
	}
}

// BenchmarkDatabaseFirstSave times a session whose one command waits for that, against pg_dump.
func BenchmarkDatabaseFirstSave(b *testing.B) {
	for _, megabytes := range []int{20, 200} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w := newWorkshop(b)
			client, url := w.postgres(megabytes)
			w.allowLargeDatabases()
			check(b, os.WriteFile(w.root+"/home/agent.sh", []byte(client+"'select 1' >/dev/null"), 0o600))
			w.compare("save", 3, func() time.Duration {
				w.sh("hermes-sh checkpoints clear --yes")
				return w.time("hermes-sh", "run", "--", "sh", "../agent.sh")
			}, func() time.Duration { return w.sh("pg_dump '" + url + "' > ../dump; sync ../dump") })
			w.sh(`hermes-sh review --json | grep '"saved":true'`)
			w.sh("hermes-sh checkpoints clear --yes")
			b.ReportMetric(w.peakMB("hermes-sh", "run", "--", "sh", "../agent.sh"), "peak-MB")
		})
	}
}

func (w workshop) allowLargeDatabases() {
	w.sh("mkdir -p ~/.hermes/sh; echo 'sh: {checkpoints: {database_mb: 300}}' > ~/.hermes/config.yaml")
}

// peakMB runs a command, and returns the most memory that it or its companion has had.
func (w workshop) peakMB(argv ...string) (peak float64) {
	cmd := w.command(argv...)
	check(w.B, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			check(w.B, err)
			return peak
		case <-time.After(20 * time.Millisecond):
		}
		for _, pid := range procstat.All() {
			if stat, _ := procstat.Read(pid); pid == cmd.Process.Pid || stat.Parent == cmd.Process.Pid {
				var kilobytes float64
				_, _ = fmt.Sscan(procstat.Field(pid, "VmHWM"), &kilobytes) // It may just have ended.
				peak = max(peak, kilobytes/1000)
			}
		}
	}
}

// BenchmarkDatabaseUndo times the undo of 2,000 deleted rows, against loading the database's dump into an empty one.
func BenchmarkDatabaseUndo(b *testing.B) {
	for _, megabytes := range []int{20, 200} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w := newWorkshop(b)
			client, url := w.postgres(megabytes)
			w.allowLargeDatabases()
			w.sh("pg_dump '" + url + "' > ../dump")
			harm := func(condition string) {
				w.time("hermes-sh", "run", "--", "sh", "-c", client+"'delete from orders where "+condition+"'")
			}
			undo := []string{"hermes-sh", "undo", "--session", "--yes"}
			w.compare("undo", 3, func() time.Duration {
				harm("id between 50001 and 52000")
				return w.time(undo...)
			}, func() time.Duration {
				w.sh(client + "'create database other'")
				defer w.sh(client + "'drop database other'")
				return w.sh("psql -qf ../dump '" + strings.Replace(url, "/postgres?", "/other?", 1) + "'")
			})
			harm("id between 50001 and 52000")
			b.ReportMetric(w.peakMB(undo...), "peak-MB")
			// Here each chunk of rows differs.
			harm(fmt.Sprint("id % ", megabytes*9600/2000, " = 0"))
			began := time.Now()
			b.ReportMetric(w.peakMB(undo...), "scattered-peak-MB")
			b.ReportMetric(time.Since(began).Seconds(), "scattered-s")
		})
	}
}

// BenchmarkDatabaseSmallWrite compares a command that writes to a small table, beside a table of 200 MB and one of 1 MB.
func BenchmarkDatabaseSmallWrite(b *testing.B) {
	for _, megabytes := range []int{1, 200} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w := newWorkshop(b)
			client, url := w.postgres(megabytes)
			w.allowLargeDatabases()
			each := w.eachCommand(client+`"insert into users (name) values ('a')"`, "DATABASE_URL="+url)
			b.ReportMetric(each().Seconds()*1000, "command-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkDatabaseTestSuite runs a suite 100 times, which replaces one table's rows and edits some of a large one's.
func BenchmarkDatabaseTestSuite(b *testing.B) {
	w := newWorkshop(b)
	client, _ := w.postgres(20)
	check(b, os.WriteFile(w.root+"/home/agent.sh", []byte(`for i in $(seq 100); do `+client+`"delete from users where id > 0;
		insert into users (name) select md5(random()::text) from generate_series(1, 500);
		update orders set note = md5(random()::text) where id % 10000 = $i"; done`), 0o600))
	b.ReportMetric(w.time("hermes-sh", "run", "--", "sh", "../agent.sh").Seconds(), "run-s")
	b.ReportMetric(w.number("du -sm ~/.hermes/sh"), "stored-MB")
	b.ReportMetric(w.number(`hermes-sh review --json | grep -o '"undoable":"yes"' | wc -l`), "undoable")
	b.ReportMetric(w.time("hermes-sh", "undo", "--session", "--yes").Seconds(), "undo-s")
	b.ReportMetric(0, "ns/op")
}
