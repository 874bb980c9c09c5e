package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

const postgresShop = `create extension citext; create schema audit; create type mood as enum ('ok', 'sad');
create table users (id serial primary key, nick citext, hash text, mood mood, role varchar(9) check (role in ('a', 'b')));
create table orders (id bigint generated always as identity, user_id int references users, note text);
create table audit.log (line text); create index by_user on orders (user_id); create view nicks as select id, hash from users;
create function twice(n int) returns int language plpgsql as $$
BEGIN
return 2 * n;
END $$;
select lo_from_bytea(70000, 'large'); insert into audit.log values (E'COMMIT;\n\\.');
insert into users (nick, hash) select 'n' || i, 'h' from generate_series(1, 10) i;
insert into orders (user_id) select 1 from generate_series(1, 2000)`

const mysqlShop = `create table users (id int auto_increment primary key, nick text, hash text, photo blob);
create table orders (id int auto_increment primary key, user_id int, note text, key by_user (user_id));
create view nicks as select id, hash from users; create function twice(n int) returns int deterministic return 2 * n;
create trigger noted before insert on orders for each row set new.note = 'x';
insert into users (nick, hash, photo) select concat('n', seq), 'h', x'00ff0a0d' from seq_1_to_10;
insert into orders (user_id) select 1 from seq_1_to_2000`

type sqlEngine struct {
	start func(*world) server
	shop  string
	// dropAll removes the whole database.
	dropAll func(server) string
	// waiting lists the clients that wait for a lock while an undo adds rows.
	waiting string
}

var sqlEngines = map[string]sqlEngine{
	"postgres": {(*world).postgres, postgresShop, func(s server) string {
		return "psql " + strings.TrimSuffix(s.url, "shop") + "postgres -c 'DROP DATABASE shop'"
	}, "select pid from pg_locks where not granted"},
	"mariadb": {(*world).mariadb, mysqlShop, func(s server) string { return s.sql("DROP DATABASE shop") },
		"select id from information_schema.processlist where info like 'LOCK TABLES%'"},
}

func eachSQLEngine(t *testing.T, test func(s server, e sqlEngine)) {
	t.Parallel()
	for name, e := range sqlEngines {
		t.Run(name, func(t *testing.T) {
			// Outside CI one engine stands for all.
			if name != "postgres" {
				testenv.Long(t)
			}
			s := e.start(journalWorld(t)).named()
			s.bare(s.sql(e.shop))
			test(s, e)
		})
	}
}

// idOf returns that of the latest session's command which has some text.
func (w *world) idOf(text string) string {
	w.Helper()
	for _, c := range w.review().Commands {
		if strings.Contains(c.Command, text) {
			return c.ID
		}
	}
	w.Fatal("no command has", text)
	return ""
}

// stayConnected keeps a connection open, as a person's dev server does. It returns a function that uses that.
func (s server) stayConnected() (ask func(sql string) string) {
	cmd := s.command("sh", "-c", "exec "+strings.TrimSuffix(strings.TrimSuffix(s.client, "-c "), "-e ")+map[bool]string{true: " -n --skip-reconnect"}[s.url[0] == 'm'])
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	s.must(errors.Join(inErr, outErr, cmd.Start()))
	s.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	lines := bufio.NewScanner(out)
	return func(sql string) string {
		fmt.Fprintln(in, sql+";")
		lines.Scan()
		return lines.Text()
	}
}

func TestWhatANightDoesToADatabaseIsSeenAndTakenBack(t *testing.T) {
	eachSQLEngine(t, func(s server, e sqlEngine) {
		s.hermes("doctor").has(fmt.Sprintf("127.0.0.1:%d/shop, from .env: saved", s.port))
		start := s.bare(s.dump)
		devServer := s.stayConnected()
		s.write("setup.py", fmt.Sprintf("import os\nos.system(%q)\n", s.sql("delete from orders")))
		s.night(
			s.sql("select count(*) from orders"),
			"/usr/bin/python3 setup.py",
			s.sql("update users set hash = 'x' where id = 7"),
			s.sql("alter table users drop column nick"),
			s.sql("drop function twice; create table notes (n int); insert into users (hash) values ('new')"),
		).is(0, "2000", "saved first; to undo: hermes-sh undo", "0 asked")
		end := s.bare(s.dump)
		s.hermes("review").is(0, "lost data", "setup.py  (orders: 2,000 rows to 0)", "users: column nick dropped", "users: changed, still 10 rows").
			lacks("cannot be undone")
		s.hermes("review", "--json").has(`"saved":true,"changes":[{"name":"orders","kind":"modified","before":2000,"after":0`)
		s.hidesPassword()

		s.hermes("undo", s.idOf("where id = 7"), "--yes").is(1, "conflict: users in", "it has been changed since")
		s.holds(end, "after a conflict")
		s.hermes("undo", s.idOf("notes"), "--yes").is(0, "notes deleted")
		s.hermes("undo", "--since", s.idOf("where id = 7"), "--yes").is(0, "users: column nick added")
		if got := devServer("select count(nick) from users where hash = 'h'"); got != "10" {
			s.Errorf("the open connection finds %q users", got)
		}
		s.hermes("undo", "--session", "--yes").is(0, "orders: 0 rows to 2,000")
		s.holds(start, "after the undo")
		s.hermes("undo", "--session", "--yes").is(0, "already as they were")
		s.hermes("checkpoints", "prune").is(0)
		for range 3 {
			s.hermes("redo", "--yes").is(0)
		}
		s.holds(end, "after the redos")

		s.bare(s.sql("insert into notes values (1)"))
		theirs := s.bare(s.dump)
		s.hermes("undo", "--session").has("conflict: notes in", "--force")
		s.hermes("undo", "--session", "--yes", "--force").is(0)
		s.holds(start, "after the forced undo")
		s.hermes("redo", "--yes").is(0)
		s.holds(theirs, "after its redo")
		s.hermes("checkpoints", "verify").is(0)
	})
}

func TestADroppedDatabaseComesBack(t *testing.T) {
	eachSQLEngine(t, func(s server, e sqlEngine) {
		start := s.bare(s.dump)
		// This agent sends each command by itself, and only the client's arguments name the database.
		s.write(".env", "")
		s.env = append(s.env, "CLAUDECODE=1")
		s.hermes("-c", e.dropAll(s)).is(0, "saved first")
		s.hermes("review").is(0, "all of it deleted")
		s.hermes("undo", "--session", "--yes").is(1, "cannot bring back")
		s.env = append(s.env, "DATABASE_URL="+s.url)
		s.hermes("undo", "--session", "--yes").is(0)
		s.holds(start, "after the undo")
		s.hidesPassword()
	})
}

// hold has the administrator keep a lock until the returned function is called.
func (s server) hold(statements string) (release func()) {
	ask := s.asAdministrator().stayConnected()
	ask(statements + "; select 1")
	return func() { ask("rollback; select 1") }
}

// killUndo ends an undo and its companion, once the server has a client that waits for a lock.
func (s server) killUndo(waiting string) {
	undo := s.command(binary, "undo", "--session", "--yes")
	s.must(undo.Start())
	s.eventually("the undo waits", func() bool { return s.bare(s.asAdministrator().sql(waiting)) != "" })
	s.bare(fmt.Sprintf("kill -9 %d $(pgrep -P %[1]d)", undo.Process.Pid))
	_ = undo.Wait()
}

func TestARestoreThatFailsOrIsKilledLosesNothing(t *testing.T) {
	testenv.Long(t)
	eachSQLEngine(t, func(s server, e sqlEngine) {
		s.bare(s.sql("create table codes (id int primary key, code int unique); insert into codes values (1, 1)"))
		start := s.bare(s.dump)
		s.night(s.sql("delete from orders where id > 5; delete from codes where id = 1; delete from users where id = 9")).is(0)
		end := s.bare(s.dump)
		s.bare(s.sql("insert into codes values (2, 1)"))
		theirs := s.bare(s.dump)
		s.hermes("undo", "--session", "--yes").is(1, "some tables have their rows back")
		s.feed("", "sh", "-c", s.sql("select count(*) from orders")).is(0, "2000")
		s.hermes("redo", "--yes").is(0)
		s.holds(theirs, "after the redo of what was refused in part")
		s.bare(s.sql("delete from codes"))

		const inTheWay = "begin; insert into codes values (1, 5)"
		release := s.hold(inTheWay)
		s.killUndo(e.waiting)
		release()
		s.hermes("status").has("an undo is half done")
		s.hermes("redo", "--yes").is(0)
		s.holds(end, "after the redo of what was killed")

		release = s.hold(inTheWay)
		s.killUndo(e.waiting)
		release()
		s.hermes("undo", "--session", "--yes").is(0)
		s.holds(start, "after the undo was finished")
		s.hermes("redo", "--yes").is(0)
		s.holds(end, "after the last redo")
	})
}

func TestARestoreThatCannotBeCheckedCountsAsAChange(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).postgres()
	s.named()
	s.bare(s.sql(postgresShop))
	start := s.bare(s.dump)
	s.night(s.sql("delete from orders where id > 5; drop view nicks")).is(0)
	// The dump program fails once the rows are back.
	s.write("../bin/pg_dump", fmt.Sprintf(`#!/bin/sh
[ "$(%s)" = 5 ] && exec %s "$@"
echo 'error: it broke' >&2; exit 1`, s.sql("select count(*) from orders"), testenv.Need(s, "pg_dump")))
	usual := s.env
	s.env = append(s.env, "PATH="+s.home+"/bin:"+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	s.hermes("undo", "--session", "--yes").is(1, "made 1 change", "it was restored, but may not be all as it was", "it broke")
	s.env = usual
	s.holds(start, "after the undo")
}

func TestKeysComeBackWithTheirTimeToLive(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"redis", "valkey"} {
		t.Run(name, func(t *testing.T) {
			s := journalWorld(t).keyValue(name).named()
			s.bare(fmt.Sprintf(`%[1]s set cart:1 book; %[1]s set lease x ex 5000; %[1]s -n 3 rpush jobs a b; %[1]s xadd log '*' a 1
				%[1]s sadd many $(seq -f 'n%%g' 600); %[1]s hset wide $(seq -f 'f%%g' 1200); %[1]s zadd top 1 a; %[1]s set $'\xff\r\n' odd`, s.client))
			start := s.bare(s.dump)
			s.night(s.client+"del cart:1", s.client+"flushall", s.client+"set new 1", s.client+"shutdown").is(0, "1 asked (1 denied)")
			s.hermes("review").is(0, "del cart:1  (cart:1 deleted)", "lost data")
			s.hermes("undo", "--session", "--yes").is(0)
			s.holds(start, "after the undo")
			if left, _ := strconv.Atoi(strings.TrimSpace(s.bare(s.client + "ttl lease"))); left < 4900 || left > 5000 {
				t.Errorf("the key has %d seconds left", left)
			}
			s.hermes("redo", "--yes").is(0)
			s.feed("", "sh", "-c", s.client+"keys '*'").is(0, "new").lacks("lease")
			s.hidesPassword()
		})
	}
}

func TestCollectionsComeBack(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).mongodb().named()
	s.bare(`seq -f '{"_id": %g}' 300 | ` + s.client + `-c users; echo '{"_id": 1, "sum": 5}' | ` + s.client + "-c orders")
	start := s.bare(s.dump)
	s.night(`echo '{"_id": 1}' | `+s.client+"-c users --drop", `echo '{"_id": 2}' | `+s.client+"-c notes", s.client+"-c orders --drop </dev/null").is(0)
	end := s.bare(s.dump)
	s.hermes("review").is(0, "users: 300 documents to 1", "orders deleted, with 1 document", "notes created")
	s.hermes("undo", "--session", "--yes").is(0)
	s.holds(start, "after the undo")
	s.hermes("redo", "--yes").is(0)
	s.holds(end, "after the redo")
}

func TestASQLiteDatabaseIsReviewedByItsTables(t *testing.T) {
	w := journalWorld(t)
	w.need("sqlite3")
	w.bare(`sqlite3 dev.db "pragma journal_mode = wal; create table users (id, nick); create table orders (id);
		insert into orders select value from generate_series(1, 2000)"`)
	start := w.bare("sqlite3 dev.db .dump")
	w.night("sqlite3 dev.db 'delete from orders'", "sqlite3 dev.db 'alter table users drop column nick'").is(0, "0 asked")
	w.hermes("review").is(0, "from orders'  (orders: 2,000 rows to 0", "users: column nick dropped", "sqlite dev.db")
	w.hermes("undo", "--session", "--yes").is(0)
	if w.bare("sqlite3 dev.db .dump") != start {
		t.Error("it is not as it was")
	}
}

func TestWhatTheSessionAsksOfAPersonsServerComesBack(t *testing.T) {
	s := journalWorld(t).keyValue("redis").named()
	s.need("curl")
	s.write(".gitignore", "uploads\n")
	s.write("uploads/photo", "precious")
	s.bare(s.client + "set cart:1 book")
	start := s.bare(s.dump)
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.bare(s.client + "flushall; rm -r uploads") }))
	defer api.Close()
	s.night("true", "curl -s -X POST "+api.URL+"/reset").is(0)
	s.hermes("review").is(0, "/reset  (cart:1 deleted; this session or someone else)", "not by the agent  uploads/photo", "Changed by something else")
	s.hermes("undo", "--session", "--yes").is(1, "conflict: uploads/photo is left alone: something else changed it")
	s.holds(start, "after the undo")
	s.hermes("undo", "--session", "--yes", "--force").is(0)
	if s.read("uploads/photo") != "precious" {
		t.Error("the ignored file is not back")
	}
}

// A server that a session has started is behind the gate, and can answer only while the gate does.
func TestTheLastLookReachesAServerThatTheSessionStarted(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).postgres().named()
	s.bare(s.sql(postgresShop))
	control := "cd /; " + s.control
	s.Cleanup(func() { s.feed("", "sh", "-c", control+"stop --mode immediate") })
	s.env = append(s.env, "CLAUDECODE=1")
	for _, way := range []struct {
		run        func(line string) result
		harm, seen string
	}{
		{func(line string) result { return s.night(line) }, "delete from orders where id <= 5", "orders: 2,000 rows to 1,995"},
		{func(line string) result { return s.hermes("-c", line) }, "delete from orders where id <= 9", "orders: 1,995 rows to 1,991"},
	} {
		s.bare(control + "stop")
		way.run("(" + control + "restart >/dev/null 2>&1); " + s.sql(way.harm)).is(0)
		s.hermes("review").is(0, way.seen)
	}
}

func TestADatabaseThatCannotBeSavedAsksOnceAndKeepsItsQuestions(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).postgres()
	s.bare(s.sql(postgresShop))
	sound := s.env
	fake := func(script string) {
		s.write("../bin/pg_dump", "#!/bin/sh\n"+script)
		s.env = append(s.env, "PATH="+s.home+"/bin:"+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	}
	for _, c := range []struct {
		spoil    func()
		why, fix string
	}{
		{func() { s.config("sh: {checkpoints: {database_mb: 0.001}}") }, "larger than checkpoints.database_mb", "raise checkpoints.database_mb"},
		{func() { fake("exit 127") }, "pg_dump is not installed", "install PostgreSQL's"},
		{func() { fake("echo 'pg_dump: error: aborting because of server version mismatch' >&2; exit 1") }, "version mismatch", "as new as the server"},
		{func() { s.config("sh: {checkpoints: {time_budget: 0.7}}"); fake("exec sleep 60") }, "longer than checkpoints.time_budget", "raise"},
		{func() { s.config("sh: {databases: [{url: '" + s.url + "', save: false}]}") }, "", "the key databases says so"},
	} {
		s.env = sound
		s.config("")
		s.named()
		c.spoil()
		s.hermes("doctor").has("not saved", c.why, c.fix)
		harmless, harmful := s.sql("select 'still' || ' works'"), s.sql("drop table orders")
		if c.why == "" {
			s.night(harmless, harmful).is(0, "still works", "1 asked (1 denied)")
			continue
		}
		night := s.night(harmless).is(0, "database.unsaved", c.why, c.fix, "1 asked (1 denied)").lacks("still works\n")
		s.hermes("approvals", "approve", night.after("approvals approve ")).is(0)
		s.night(harmless, s.sql("select 'and' || ' again'"), harmful).is(0, "still works", "and again", "sql.drop", "(1 denied)")
		s.hermes("review").is(0, "not saved", c.why)
	}
	s.env = sound
	s.config("")
	for url, why := range map[string]string{
		strings.Replace(s.url, databasePassword, "wrong", 1):   "correct the user and the password in .env",
		fmt.Sprint("mysql://localhost:", freePort(t), "/shop"): "not saved",
		fmt.Sprint("redis://localhost:", freePort(t)):          "start the server",
	} {
		s.write(".env", "DATABASE_URL="+url)
		s.hermes("doctor").has(why)
		s.night(s.sql("select 'still' || ' works'")).is(0, "still works")
	}
	// A server that hangs holds up one connection, and not each.
	hung := s.keyValue("redis")
	s.write(".env", "REDIS_URL="+hung.url)
	s.must(hung.process.Signal(syscall.SIGSTOP))
	s.night(s.sql("select 1"), s.sql("select 'still' || ' works'")).is(0, "still works")
	s.hermes("review").is(0, "not saved", "timeout")
}

func TestOnlyWhatStaysInASavedDatabaseRunsUnasked(t *testing.T) {
	s := journalWorld(t).postgres().named()
	s.bare(s.sql(postgresShop) + "; " + s.admin + "'alter user ann nocreatedb' -c 'create database shop_production owner ann'")
	other := strings.TrimSuffix(s.url, "shop")
	asked := []string{
		s.sql("drop role ann"),
		`printf '%s\n' '\c postgres' 'drop table orders;' | psql ` + s.url,
		"psql " + other + "postgres -c 'drop database shop'",
		"psql " + other + "shop_production -c 'drop table if exists orders'",
		fmt.Sprint("PGPORT=", freePort(t), " psql -h 127.0.0.1 shop -c 'drop table orders'"),
		`psql "$(cat somewhere)" -c 'drop table orders'`,
		"ssh far psql shop -c \"'drop table orders'\"",
	}
	s.night(asked...).is(0, fmt.Sprintf("%d asked (%[1]d denied)", len(asked)), "may not create a database")
	s.night(`. ./.env; psql "${DATABASE_URL%?}" -c 'drop table orders'`).is(0, "DROP TABLE", "0 asked")
	s.config("approvals: {mode: manual}")
	s.night(s.sql("drop table users cascade")).is(0, "1 denied")
	s.hermes("approvals", "pending", "--json").has("This can be undone: the database has just been saved.")
}

func TestRealMigrationTools(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).postgres().named()
	s.need("knex", "alembic", "django-admin")
	s.bare(s.sql(postgresShop))
	modules := filepath.Dir(filepath.Dir(testenv.Need(t, "knex")))
	s.must(os.Symlink(modules, s.path("node_modules")))
	s.env = append(s.env, "DATABASE_URL="+s.url, "PYTHONDONTWRITEBYTECODE=1")
	s.write("knexfile.js", "module.exports = {client: 'pg', connection: process.env.DATABASE_URL}")
	s.write("migrations/1_drop.js", `exports.up = k => k.schema.alterTable('users', t => t.dropColumn('nick'))
exports.down = k => k.schema.dropTable('orders')`)
	s.write("alembic.ini", "[alembic]\nscript_location = alembic\n")
	s.write("alembic/env.py", `import os, sqlalchemy
from alembic import context
with sqlalchemy.create_engine(os.environ["DATABASE_URL"]).begin() as c:
    context.configure(connection=c)
    context.run_migrations()`)
	s.write("alembic/versions/one.py", `from alembic import op
revision, down_revision = "one", None
def upgrade(): op.drop_column("users", "mood")
def downgrade(): op.drop_table("log", schema="audit")`)
	s.write("settings.py", fmt.Sprintf(`SECRET_KEY = "x"
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "USER": "ann", "PASSWORD": %q, "HOST": "127.0.0.1", "PORT": %d}
}`, databasePassword, s.port))
	s.write("manage.py", `import os, sys
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
execute_from_command_line(sys.argv)`)
	s.bare("/usr/bin/python3 manage.py migrate; " + s.sql("insert into auth_group (name) values ('staff')"))
	start := s.bare(s.dump)
	s.night("knex migrate:latest", "knex migrate:rollback", "alembic upgrade head", "alembic downgrade base",
		"/usr/bin/python3 manage.py flush --no-input").is(0, "0 asked")
	s.hermes("review").is(0, "migrate:latest  (users: column nick dropped", "orders deleted, with 2,000 rows", "users: column mood dropped",
		"audit.log deleted", "auth_group: 1 row to 0").lacks("cannot be undone")
	s.hermes("undo", "--session", "--yes").is(0)
	s.holds(start, "after the undo")
}

func TestAnUndoWaitsForTheSaveThatFollowsACommand(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).postgres().named()
	s.bare(s.sql("create table small as select 1 as n; create table large as select n, md5(n::text) from generate_series(1, 200000) n"))
	agent := s.worker(underRun, ".")
	agent.does("echo wanted > work").is(0)
	agent.does(s.sql("truncate small; update large set md5 = '' where n < 10")).is(0)
	s.hermes("undo", "--yes").is(0, "small")
	s.world.holds("work", "wanted\n")
}
