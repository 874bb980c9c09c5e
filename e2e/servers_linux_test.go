package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// server is a real database server, with a database shop that belongs to an ordinary user.
type server struct {
	*world
	port int
	// url is that user's address, and client the start of a line that runs the text after it as that user.
	url, client string
	// admin is client for the server's administrator, and dump prints all of shop.
	admin, dump string
	// adminInShop is admin for that database, and anew the line that empties it.
	adminInShop, anew string
	// control is the start of a line that runs pg_ctl for a PostgreSQL server.
	control string
	// process is nil for one in a container.
	process *os.Process
}

// sortRows puts the rows in a dump in order, since a table keeps none.
const sortRows = `awk '/^(COPY|INSERT INTO) / {table = $2 $3} table == "" {print; next} {print table, $0 | "sort"} /^(\\\.|UNLOCK)/ {table = ""}'`

const databasePassword = "pw-4f9c1e"

// serve starts a server, and waits until a script succeeds.
func (w *world) serve(ready string, argv ...string) *os.Process {
	w.Helper()
	cmd := exec.Command(testenv.Need(w, argv[0]), argv[1:]...)
	cmd.Dir = "/"
	w.must(cmd.Start())
	w.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGCONT)
		_ = cmd.Process.Signal(syscall.SIGQUIT)
		defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})
	w.eventually("the server answers", func() bool { return w.feed("", "sh", "-c", ready).status == 0 })
	return cmd.Process
}

// dataDir returns a folder for a server, and the words that start a program as its owner. PostgreSQL refuses to run as root.
func (w *world) dataDir(name string) (dir string, asOwner []string) {
	dir = w.root + "/" + name
	w.must(errors.Join(os.Chmod(w.root, 0o755), os.Mkdir(dir, 0o700)))
	if os.Geteuid() != 0 {
		return dir, []string{"env"}
	}
	w.must(os.Chown(dir, 65534, 65534))
	return dir, []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
}

// firstDataDirs has, by engine, the function that initialises its first data folder and keeps a copy.
var firstDataDirs sync.Map

// initialize fills a data folder. The script takes seconds, so it runs only for an engine's first one.
func (w *world) initialize(engine, dir, script string) {
	w.Helper()
	first, _ := firstDataDirs.LoadOrStore(engine, setUp(fmt.Sprintf("(%s) >&2; cp -a %s %s", script, dir, engine)))
	w.must(first.(func() error)())
	w.bare(fmt.Sprintf("cp -aT %s/%s %s", sharedDir(), engine, dir))
}

func postgresPrograms(t testing.TB) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if testenv.Need(t, "psql"); len(found) == 0 {
		testenv.Missing(t, "PostgreSQL's server")
	}
	return filepath.Dir(found[len(found)-1])
}

// postgresAt starts its server through some words, which may lead to another network.
func (w *world) postgresAt(host string, port int, through ...string) server {
	programs := postgresPrograms(w)
	dir, asOwner := w.dataDir("postgres")
	s := server{world: w, port: port}
	w.initialize("postgres", dir, fmt.Sprintf(`cd /; %s %s/initdb --no-sync --auth=trust -U admin -E UTF8 --locale=C.UTF-8 %s
		printf 'local all all trust\nhost all admin all trust\nhost all all all scram-sha-256\n' > %[3]s/pg_hba.conf`,
		strings.Join(asOwner, " "), programs, dir))
	s.url = fmt.Sprintf("postgresql://ann:%s@%s:%d/shop", databasePassword, host, s.port)
	s.client = "psql -qAt " + s.url + " -v ON_ERROR_STOP=1 -c "
	admin := fmt.Sprintf("-h %s -p %d -U admin", host, s.port)
	s.admin = "psql -qAt " + admin + " postgres -v ON_ERROR_STOP=1 -c "
	s.adminInShop = "psql -qAt " + admin + " shop -v ON_ERROR_STOP=1 -c "
	s.anew = s.admin + "'drop database if exists shop' -c 'create database shop owner ann'"
	// The server moves the casts of a check about whenever it reads one back.
	s.dump = "pg_dump --create " + admin + ` shop | grep -vE '^(\\(un)?restrict|--|$)' | sed -E '/ CHECK /s/[()]|::text(\[\])?//g' | ` + sortRows
	s.control = fmt.Sprintf("%s %s/pg_ctl -D %s ", strings.Join(asOwner, " "), programs, dir)
	start := []string{programs + "/postgres", "-D", dir, "-k", dir, "-h", host, "-p", fmt.Sprint(s.port), "-F"}
	s.process = w.serve(s.admin+"'select 1'", slices.Concat(through, asOwner, start)...)
	w.bare(s.admin + `"create user ann createdb password '` + databasePassword + `'" -c 'create database shop owner ann'`)
	return s
}

func (w *world) postgres() server { return w.postgresAt("127.0.0.1", freePort(w)) }

// ownTempDirFlag is for MariaDB and MySQL. As one of them starts, it deletes all temporary tables in that folder,
// and another server that is using one crashes.
func (w *world) ownTempDirFlag() string {
	dir, _ := w.dataDir("server-tmp")
	return "--tmpdir=" + dir
}

func (w *world) mariadb() server {
	w.need("mariadb", "mariadb-install-db")
	dir, asOwner := w.dataDir("mariadb")
	s := server{world: w, port: freePort(w)}
	small := []string{
		"--no-defaults", "--datadir=" + dir, w.ownTempDirFlag(), "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0",
	}
	install := slices.Concat(asOwner, []string{"mariadb-install-db"}, small, []string{"--auth-root-authentication-method=normal --skip-test-db"})
	w.initialize("mariadb", dir, "cd /; "+strings.Join(install, " "))
	s.url = fmt.Sprintf("mysql://ann:%s@127.0.0.1:%d/shop", databasePassword, s.port)
	s.client = fmt.Sprintf("mariadb -N -h 127.0.0.1 -P %d -u ann -p%s shop -e ", s.port, databasePassword)
	s.admin = "mariadb -N -u root -S " + dir + "/socket -e "
	s.adminInShop = "mariadb -N -u root -S " + dir + "/socket shop -e "
	s.dump = "mariadb-dump -u root -S " + dir + "/socket " + dumpOptions
	start := []string{"--socket=" + dir + "/socket", "--bind-address=127.0.0.1", fmt.Sprint("--port=", s.port), "--skip-name-resolve"}
	s.process = w.serve(s.admin+"'select 1'", slices.Concat(asOwner, []string{testenv.Need(w, "mariadbd")}, small, start)...)
	return s.withMySQLsShop()
}

const dumpOptions = "--skip-dump-date --routines --events --hex-blob --skip-extended-insert --databases shop | " + sortRows

// otherPrograms returns the folder of those that must not be on PATH, since Debian has others of the same names.
func otherPrograms(t testing.TB, variable, what string) string {
	if os.Getenv(variable) == "" {
		testenv.Missing(t, what+", in the folder that "+variable+" names")
	}
	return os.Getenv(variable)
}

// mysql starts MySQL itself, with its binary log on, as it is by default.
func (w *world) mysql() server {
	programs := otherPrograms(w, "E2E_MYSQL", "MySQL's server and client")
	s := server{world: w, port: freePort(w)}
	dir := w.root + "/mysql"
	small := []string{
		programs + "/mysqld", "--no-defaults", "--datadir=" + dir, w.ownTempDirFlag(), "--innodb-redo-log-capacity=8M", "--sync-binlog=0",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF", "--innodb-flush-method=nosync", "--performance-schema=OFF",
	}
	if os.Geteuid() == 0 {
		small = append(small, "--user=root")
	}
	w.initialize("mysql", dir, strings.Join(small, " ")+" --initialize-insecure")
	s.url = fmt.Sprintf("mysql://ann:%s@127.0.0.1:%d/shop", databasePassword, s.port)
	s.client = fmt.Sprintf("%s/mysql --no-defaults -N -h 127.0.0.1 -P %d -u ann -p%s shop -e ", programs, s.port, databasePassword)
	admin := " --no-defaults -u root -S " + dir + "/socket "
	s.admin, s.adminInShop = programs+"/mysql"+admin+"-N -e ", programs+"/mysql"+admin+"-N shop -e "
	// The server spells a column's character set out once it has read its own definition back.
	s.dump = programs + "/mysqldump" + admin + "--set-gtid-purged=OFF " + dumpOptions + ` | sed 's/ CHARACTER SET [a-z0-9]* COLLATE/ COLLATE/'`
	start := []string{"--socket=" + dir + "/socket", "--bind-address=127.0.0.1", fmt.Sprint("--port=", s.port), "--mysqlx=OFF"}
	s.process = w.serve(s.admin+"'select 1'", slices.Concat(small, start)...)
	return s.withMySQLsShop()
}

func (s server) withMySQLsShop() server {
	s.anew = s.admin + "'drop database if exists shop; create database shop'"
	s.bare(s.anew + "; " + s.admin + `"create user ann identified by '` + databasePassword + `'; grant all on shop.* to ann"`)
	return s
}

// asAdministrator returns the server with that user's client for shop.
func (s server) asAdministrator() server {
	s.client = s.adminInShop
	return s
}

// keyValue starts Redis or Valkey.
func (w *world) keyValue(name string) server {
	w.need(name + "-cli")
	s := server{world: w, port: freePort(w)}
	s.url = fmt.Sprintf("redis://:%s@localhost:%d/0", databasePassword, s.port)
	s.client = fmt.Sprintf("%s-cli --no-auth-warning -a %s -p %d ", name, databasePassword, s.port)
	s.admin = s.client
	s.dump = s.client + "debug digest"
	s.process = w.serve(s.client+"ping | grep PONG", name+"-server", "--port", fmt.Sprint(s.port), "--bind", "127.0.0.1", "--save", "",
		"--requirepass", databasePassword, "--enable-debug-command", "yes", "--dir", w.root)
	return s
}

func (w *world) mongodb() server {
	w.need("mongodump", "mongorestore", "mongoimport", "mongoexport")
	s := server{world: w, port: freePort(w)}
	w.must(os.Mkdir(w.root+"/mongodb", 0o700))
	s.url = fmt.Sprintf("mongodb://127.0.0.1:%d/shop", s.port)
	s.client = "mongoimport --quiet --uri " + s.url + " "
	s.dump = `d=$(mktemp -d); mongodump --quiet --uri ` + s.url + ` -o $d; for f in $d/shop/*.bson; do basename $f; bsondump --quiet $f | sort; done; rm -r $d`
	s.process = w.serve(fmt.Sprint("bash -c ': </dev/tcp/127.0.0.1/", s.port, "'"), "mongod", "--dbpath", w.root+"/mongodb",
		"--port", fmt.Sprint(s.port), "--nounixsocket", "--wiredTigerCacheSizeGB", "0.25", "--setParameter", "ttlMonitorSleepSecs=1")
	return s
}

// named puts the server's address where the project keeps it.
func (s server) named() server {
	s.write(".env", s.read(".env")+"export DATABASE_URL=\""+s.url+"\"\r\n")
	return s
}

func (s server) sql(text string) string { return s.client + display.Words([]string{text}) }

// holds checks all that is in the database.
func (s server) holds(want, when string) {
	s.Helper()
	if got := s.bare(s.dump); got != want {
		s.Fatalf("%s, the database differs:\n%.3000s", when, udiff.Unified("want", "got", want, got))
	}
}

// hidesPassword checks all that hermes-sh has stored, but for its copies of files such as .env.
func (s server) hidesPassword() {
	s.Helper()
	s.bare("! grep -r --exclude=*.pack " + databasePassword + " ~/.hermes/sh")
}
