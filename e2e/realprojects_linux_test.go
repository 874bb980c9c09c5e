package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// This file has databases as real projects have them. The app's user is an ordinary owner, and what an undo leaves is
// compared with an administrator's own dump.

// mishap is what a database holds beside the table orders, and what a session then does to it.
type mishap struct {
	name string
	// admin and app are the statements of the two users.
	admin, app string
	// harm are the session's. With asks, they are not let through for that reason.
	harm, asks string
}

const plainOrders = `create table orders (id int primary key, total int); insert into orders values (1, 10), (2, 20), (3, 30)`

// try runs a session, and checks that its undo and the redo of that are exact.
func (s server) try(c mishap, lines ...string) {
	s.Helper()
	if c.admin != "" {
		s.bare(s.asAdministrator().sql(c.admin))
	}
	s.bare(s.sql(strings.TrimSuffix(plainOrders+"; "+c.app, "; ")))
	if lines == nil {
		lines = []string{s.sql(c.harm)}
	}
	start := s.bare(s.dump)
	if c.asks != "" {
		s.night(lines...).is(0, "1 asked (1 denied)", c.asks)
		s.holds(start, "after the denial")
		return
	}
	s.night(lines...).is(0, "0 asked").lacks("ERROR")
	// A dump fails if there is no database, or a view is broken.
	end := s.feed("", "sh", "-c", s.dump).stdout
	s.hermes("undo", "--session", "--yes").is(0, "made 1 change")
	s.holds(start, "after the undo")
	if !strings.Contains(strings.Join(lines, ""), "DROP DATABASE") {
		s.hermes("redo", "--yes").is(0)
		s.holds(end, "after the redo")
	}
}

// eachAnew runs a test for each set-up, in a database shop that has just been made.
func (s server) eachAnew(t *testing.T, all []mishap) {
	for _, c := range all {
		t.Run(c.name, func(t *testing.T) {
			own := s
			own.world = new(*s.world)
			own.TB = t
			own.bare(s.anew)
			own.try(c)
		})
	}
}

const postgresMedley = `create type mood as enum ('ok', 'sad'); create domain positive as int check (value > 0);
create table users (id serial primary key, mood mood, age positive, twice int generated always as (age * 2) stored,
	role varchar(9) check (role in ('a', 'b')), seen timestamptz default now(), share float8, tags text[], photo bytea, data json);
create table notes (id int generated always as identity primary key, "User" int references users on delete cascade, line text);
create table log (at date, line text) partition by range (at); create index on log (at);
create table log_1 partition of log for values from ('2020-01-01') to ('2030-01-01');
create function noted() returns trigger language plpgsql as $$ begin insert into log values (now(), 'x'); return new; end $$;
create trigger noted after insert on notes for each row execute function noted();
create view moods as select mood, count(*) from users group by 1; create materialized view ages as select age from users;
create extension btree_gist; create index on users using gist (share);
create unique index on ages (age); comment on column users.age is 'It IS ''so''';
alter table notes enable row level security; create policy own on notes using ("User" in (select id from users));
grant select (id) on users to reader; grant select on moods to reader with grant option;
alter default privileges grant select on tables to reader; revoke execute on function noted from public;
insert into users (mood, age, role, share, tags, photo, data)
	values ('ok', 3, 'a', 0.1 + 0.2::float8, '{a,"b c"}', '\x000a5c', '{"b": 1,  "a": 2}'), (null, null, null, 'NaN', null, null, null);
insert into notes ("User", line) values (1, E'a\tb\n\\.'), (2, '')`

func TestPostgreSQLAsRealProjectsHaveIt(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).postgres().named()
	s.bare(s.admin + "'create role reader'")
	all := []mishap{
		{name: "an administrator's table", harm: "DELETE FROM orders; DELETE FROM theirs",
			admin: "create table theirs (id int); insert into theirs values (1), (1); grant all on theirs to ann"},
		{name: "a table that it may not read", admin: "create table theirs (id int)", harm: "DROP TABLE orders"},
		{name: "dropping an administrator's table", admin: "create table theirs (id int); grant all on theirs to ann",
			harm: "DROP TABLE theirs", asks: "may not make the table theirs again"},
		{name: "grants on the schema", admin: "grant create on schema public to reader",
			harm: "DROP SCHEMA public CASCADE; CREATE SCHEMA public"},
		{name: "brackets in a view", app: "create view sums as select (id + total) * 2 as n from orders",
			harm: "create or replace view sums as select id + total * 2 as n from orders"},
		{name: "all kinds of objects", app: postgresMedley, harm: "DROP SCHEMA public CASCADE; CREATE SCHEMA public"},
		{name: "rows that cascade", app: postgresMedley, harm: "DELETE FROM users; UPDATE log SET line = 'y'"},
		{name: "a migration", app: postgresMedley, harm: `alter type mood add value 'glad'; alter table users add column nick text;
				alter table notes disable row level security; comment on table users is 'x'; revoke select on moods from reader;
				alter default privileges grant insert on tables to reader; alter sequence users_id_seq increment 5;
				create table log_2 partition of log default; create index on log (line); alter table orders rename to sales;
				alter table sales alter id add generated by default as identity; alter database shop set search_path = a, "B c"`},
		{name: "PostGIS", admin: "create extension postgis", harm: "DROP TABLE orders CASCADE; DROP TABLE places",
			app: "create table places (at geometry(point, 4326)); insert into places values ('SRID=4326;POINT(13.404954 52.520008)')"},
		{name: "the schema that has PostGIS", admin: "create extension postgis", harm: "DROP SCHEMA public CASCADE",
			asks: "may not make the extension postgis again"},
		{name: "event triggers and foreign servers", harm: "DROP TABLE orders", admin: `create extension postgres_fdw;
				create server far foreign data wrapper postgres_fdw; create foreign table theirs (id int) server far;
				create function watch() returns event_trigger language plpgsql as 'begin notify ddl; end';
				create event trigger watch on ddl_command_end execute function watch()`},
		{name: "1,200 tables", harm: "DELETE FROM orders", app: `do $$ begin for i in 1..1200 loop
				execute format('create table t%s (id int primary key, line text)', i); end loop; end $$`},
		{name: "rows that it may not see", harm: "DELETE FROM theirs", asks: "may not read all of the table theirs",
			admin: "create table theirs (id int); grant all on theirs to ann; alter table theirs enable row level security"},
	}
	s.eachAnew(t, all)
}

func TestWhatLiesAroundAPostgreSQLDatabase(t *testing.T) {
	testenv.Long(t)
	s := journalWorld(t).postgres().named()
	lobby := strings.TrimSuffix(s.url, "shop") + "postgres"
	s.try(mishap{app: "alter database shop set timezone = 'Asia/Tokyo'; revoke connect on database shop from public"},
		"psql "+lobby+" -c 'DROP DATABASE shop'")

	// A client goes on to a second database, and then a program does.
	s.bare(s.admin + "'create database other owner ann'")
	other := s
	other.client, other.dump = strings.Replace(s.client, "/shop", "/other", 1), strings.Replace(s.dump, " shop", " other", 1)
	s.night("psql "+s.url+` -c '\c other' -c 'DROP TABLE orders'`).is(0, "1 asked (1 denied)")
	other.try(mishap{}, s.python(fmt.Sprintf(
		`import psycopg2; c = psycopg2.connect("%sother"); c.cursor().execute("delete from orders"); c.commit()`, strings.TrimSuffix(s.url, "shop"))))

	// The environment sends a migration to another database than the one in .env, and then to another server.
	s.stub("php")
	s.write(".env", fmt.Sprintf("DB_CONNECTION=pgsql\nDB_HOST=127.0.0.1\nDB_PORT=%d\nDB_DATABASE=shop\nDB_USERNAME=ann\nDB_PASSWORD=%s\n",
		s.port, databasePassword))
	s.night("DB_DATABASE=other php artisan migrate:fresh").is(0, "0 asked")
	s.night(fmt.Sprint("DB_PORT=", freePort(t), " php artisan migrate:fresh")).is(0, "1 denied", "cannot be saved")
	s.write(".env", strings.Replace(s.read(".env"), "=shop", "=none", 1))
	s.night("php artisan migrate:fresh").is(0, "1 denied", "has no such database")
	s.write(".env", "")
	s.named()

	// A client has prepared a statement that takes an enum.
	s.bare(s.anew)
	s.bare(s.sql("create type mood as enum ('ok')"))
	ask := s.stayConnected()
	ask("prepare moody (mood) as select $1; select 1")
	s.try(mishap{harm: "DELETE FROM orders"})
	if got := ask("execute moody ('ok')"); got != "ok" {
		t.Errorf("the prepared statement gives %q", got)
	}

	// The programs on PATH are newer than the server.
	s.bare(s.sql("drop table orders"))
	s.write("../bin/pg_dump", fmt.Sprintf("#!/bin/sh\nexec %s/pg_dump \"$@\"", otherPrograms(t, "E2E_NEWER_POSTGRES", "PostgreSQL 18")))
	s.env = append(s.env, "PATH="+s.home+"/bin:"+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	s.dump = postgresPrograms(t) + "/" + s.dump
	s.try(mishap{harm: "DROP TABLE orders"})

	// Only the program's source has the address.
	s.write(".env", "")
	s.bare(s.sql(plainOrders))
	start := s.bare(s.dump)
	s.night(s.python(fmt.Sprintf(`import psycopg2; c = psycopg2.connect("%s"); c.cursor().execute("delete from orders"); c.commit()`, s.url))).
		is(0, "database.unsaved", "nothing here names a database of the postgres server", "put its address in .env")
	s.holds(start, "after the denial")
}

const mysqlMedley = `create table users (id int auto_increment primary key, nick text, latin varchar(9) character set latin1,
	wide varchar(9) character set utf16, place float, share double, price decimal(30, 10), bits bit(9), photo blob, data json,
	mood enum('ok', 'sad'), at timestamp(6) null, spot point, twice int as (place is null) virtual, check (price >= 0)) default charset utf8mb4;
create table notes (id int primary key, user_id int, size int as (id * 2) stored,
	constraint by_user foreign key (user_id) references users (id) on delete cascade);
create table log (line varchar(9), n float); create view z as select id from users; create view a as select id from z;
create procedure tidy() delete from log;
set names utf8mb4; insert into users (nick, latin, wide, place, share, price, bits, photo, data, mood, at, spot) values
	('Zoë 🙂', 'é', 'ab', 52.520008, -1.2345678901234567e-300, 1.0000000001, 257, x'00ff0a0d5c27', '{"a": [1.5, "é"]}', 'sad',
		'2024-03-31 01:30:00.000001', point(1.5, 2)), ('', null, null, null, null, null, null, '', null, null, null, null);
insert into notes (id, user_id) values (1, 1); insert into log values ('a', 0.1), ('a', 0.1), ('A', 0.1)`

// exactFloats gives what a dump rounds.
const exactFloats = "select id, place * 1e0, share from users order by id"

func TestMySQLAsRealProjectsHaveIt(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	both := []mishap{
		{name: "rows of every type", app: mysqlMedley, harm: "DELETE FROM users; DELETE FROM log LIMIT 1; UPDATE orders SET total = 0"},
		{name: "a change to each value", app: mysqlMedley, harm: "UPDATE users SET nick = 'x', place = 1; INSERT INTO log VALUES ('a', 0.1)"},
		{name: "a migration", app: mysqlMedley, harm: `alter table users drop column photo; alter table notes add column line text;
			create table more (id int); drop view a, z; drop procedure tidy; drop table log`},
		{name: "the table of a view", app: mysqlMedley, harm: "RENAME TABLE users TO people; DROP TABLE orders"},
		{name: "the whole database", app: mysqlMedley, harm: "DROP DATABASE shop"},
	}
	const trigger = "create trigger noted before insert on orders for each row set new.total = 0"
	for name, e := range map[string]struct {
		start func(*world) server
		own   []mishap
	}{
		"mariadb": {(*world).mariadb, []mishap{
			{name: "a trigger", app: trigger, harm: "DELETE FROM orders"},
			{name: "an administrator's view", admin: "create view theirs as select 1", harm: "DELETE FROM orders"},
			{name: "its own types", harm: "DELETE FROM hosts; DROP SEQUENCE numbers", app: `create sequence numbers nocache;
				select nextval(numbers); create table hosts (id uuid primary key, at inet6); insert into hosts values (uuid(), '::1')`},
		}},
		"mysql": {(*world).mysql, []mishap{{
			name: "a trigger that the binary log bars", harm: "DELETE FROM orders", asks: "may not hold back the trigger noted",
			admin: "create table theirs (total int); " + strings.NewReplacer("orders", "theirs", "create", "create definer = ann").Replace(trigger),
		}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := e.start(journalWorld(t)).named()
			s.dump = s.asAdministrator().sql(exactFloats) + " 2>/dev/null || true; " + s.dump
			s.eachAnew(t, append(e.own, both...))
		})
	}
}

// meanwhile returns a line that waits, in the midst of a command, until someone else has run a script.
func (w *world) meanwhile(script string) string {
	w.bare("rm -f ../now ../done; mkfifo ../now ../done")
	person := w.command("bash", "-c", "cat ../now; "+script+"; echo > ../done")
	w.must(person.Start())
	w.Cleanup(func() { _, _ = person.Process.Kill(), person.Wait() })
	return "; echo > ../now; cat ../done"
}

func TestOtherPeoplesRowsStay(t *testing.T) {
	testenv.Long(t)
	eachSQLEngine(t, func(s server, _ sqlEngine) {
		s.bare(s.sql(`create table notes (id int primary key);
			create table items (id int primary key, note int, foreign key (note) references notes (id) on delete cascade)`))
		count := func(table, want string) {
			s.Helper()
			if got := strings.TrimSpace(s.bare(s.sql("select count(*) from " + table))); got != want {
				s.Fatalf("%s has %s rows, want %s", table, got, want)
			}
		}
		// Someone adds rows afterwards.
		s.night(s.sql("DELETE FROM orders")).is(0)
		s.bare(s.sql("insert into orders (user_id) values (2), (2)"))
		s.hermes("undo", "--session", "--yes").is(0, "orders: 2 rows to 2,002")
		s.hermes("redo", "--yes").is(0)
		count("orders", "2")
		s.hermes("undo", "--session", "--yes").is(0)
		s.bare(s.sql("insert into orders (user_id) values (2)"))
		count("orders", "2003")

		// Someone adds one while the command runs.
		s.night(s.sql("DELETE FROM orders") + s.meanwhile(s.sql("insert into notes values (1)"))).is(0)
		s.hermes("review").has("this session or someone else")
		s.hermes("undo", "--session", "--yes").is(1, "conflict: notes in", "1 row may be someone else's work")
		s.hermes("undo", "--session", "--yes").is(1, "conflict: notes in")
		count("orders", "2003")
		count("notes", "1")

		// Someone's row refers to one of the session's.
		s.night(s.sql("insert into notes values (2); DELETE FROM orders")).is(0)
		s.bare(s.sql("insert into items values (1, 2)"))
		s.hermes("undo", "--session", "--yes").is(1, "what was gone is back, but the rest was refused")
		count("orders", "2003")
		count("items", "1")

		// hermes-sh is killed before it has seen the result.
		s.night(s.sql("DELETE FROM orders") + `; kill -9 $(pgrep -of "^` + binary + ` run .*` + s.root + `")`)
		s.eventually("the review says so", func() bool {
			text := s.hermes("review").stdout
			return strings.Contains(text, "not seen") || strings.Contains(text, "lost data")
		})
		s.hermes("undo", "--session", "--yes").has("orders: 0 rows to 2,003")
		count("orders", "2003")
	})
}

func TestRedisAsRealProjectsHaveIt(t *testing.T) {
	s := journalWorld(t).keyValue("redis").named()
	s.bare(s.client + "xadd jobs '*' a 1; " + s.client + "xgroup create jobs workers 0; " + s.client + "set cart:1 book")
	s.night(s.client+"xgroup destroy jobs workers").is(0, "0 asked")
	s.hermes("undo", "--session", "--yes").is(0, "jobs modified")
	s.feed("", "sh", "-c", s.client+"xinfo groups jobs").has("workers")

	s.night(s.client + "flushdb").is(0)
	s.bare(s.client + "-n 1 set theirs 1")
	s.hermes("undo", "--session", "--yes").is(0)
	s.night(s.client + "flushdb" + s.meanwhile(s.client+"-n 1 set more 1")).is(0)
	s.hermes("undo", "--session", "--yes").is(1, "conflict: database 1 in")
	s.feed("", "sh", "-c", s.client+"get cart:1; "+s.client+"-n 1 keys '*'").has("book", "theirs", "more")

	start := s.bare(s.dump)
	s.night(s.client + "flushall").is(0)
	s.feed(s.hermes("checkpoints", "export", s.idOf("flushall")).is(0).stdout, "sh", "-c", s.client+"--pipe").is(0, "errors: 0")
	s.holds(start, "after the export was loaded")
}

// inMongo calls f as the administrator, and then leaves, since a client that stays might be writing.
func (s server) inMongo(f func(*mongo.Database) error) {
	s.Helper()
	client, err := mongo.Connect(options.Client().ApplyURI(s.url))
	s.must(err)
	s.must(errors.Join(f(client.Database("shop")), client.Disconnect(s.Context())))
}

func TestMongoDBAsRealProjectsHaveIt(t *testing.T) {
	testenv.Long(t)
	s, ctx := journalWorld(t).mongodb().named(), t.Context()
	count := func(collection string) (n int64) {
		s.inMongo(func(db *mongo.Database) (err error) {
			n, err = db.Collection(collection).CountDocuments(ctx, bson.D{})
			return err
		})
		return n
	}
	s.bare(`echo '{"_id": 1, "n": {"$numberLong": "5"}, "at": {"$date": "2100-01-01T00:00:00Z"}}' | ` + s.client + "-c carts")
	expiring := mongo.IndexModel{Keys: bson.M{"at": 1}, Options: options.Index().SetExpireAfterSeconds(3)}
	s.inMongo(func(db *mongo.Database) error {
		_, indexErr := db.Collection("carts").Indexes().CreateOne(ctx, expiring)
		_, err := db.Collection("carts").InsertOne(ctx, bson.M{"_id": 2, "at": time.Now()})
		return errors.Join(indexErr, err, db.CreateView(ctx, "some", "carts", bson.A{}))
	})
	s.night(`echo '{"_id": 1, "n": 6}' | ` + s.client + "-c carts --mode upsert").is(0)
	s.eventually("the document expires", func() bool { return count("carts") == 1 })
	s.bare(`echo '{"_id": 3}' | ` + s.client + "-c carts")
	s.hermes("undo", "--session", "--yes").is(0).lacks("conflict")
	start := s.bare(s.dump)
	if !strings.Contains(start, `{"$numberLong":"5"}`) || count("carts") != 2 {
		t.Fatal("after the undo there is", start)
	}

	s.night(s.client+"-c carts --drop </dev/null").is(0, "0 asked")
	s.write("saved", s.hermes("checkpoints", "export", s.idOf("--drop")).is(0).stdout)
	s.hermes("undo", "--session", "--yes").is(0, "carts created, with 2 documents")
	s.holds(start, "after the undo")
	s.inMongo(func(db *mongo.Database) error { return db.Drop(ctx) })
	s.feed("", "mongorestore", "--uri", s.url, "--archive=saved").is(0, "at_1")
	s.holds(start, "after the export was loaded")

	// A client that is given no name goes to a database that does not exist.
	s.night(fmt.Sprint("mongoimport --drop -c carts </dev/null --port ", s.port)).is(0, "1 denied", "has no such database")
}

func TestWhatWasSavedIsExported(t *testing.T) {
	testenv.Long(t)
	eachSQLEngine(t, func(s server, _ sqlEngine) {
		s.write("notes.md", "precious\n")
		start := s.bare(s.dump)
		s.night(s.sql("DELETE FROM orders"), "echo new > notes.md; "+s.sql("delete from users where id = 1")).is(0)
		s.hermes("checkpoints", "export", s.idOf("notes.md")).is(2, "name one of", "/shop, notes.md")
		s.hermes("checkpoints", "export", s.idOf("notes.md"), "notes.md").is(0, "precious\n")
		s.write("saved.sql", s.hermes("checkpoints", "export", s.idOf("orders"), "shop").is(0).stdout)
		s.bare(s.anew + "; " + strings.TrimSuffix(strings.TrimSuffix(s.client, "-c "), "-e ") + " < saved.sql")
		s.holds(start, "after the export was loaded")
	})
}

func TestAScriptWhoseDatabaseIsNotKnownBeforehand(t *testing.T) {
	s := journalWorld(t).postgres().named()
	s.bare(s.sql(plainOrders))
	s.write("../old/photo", "precious")
	s.write("cleanup.sh", `. ./.env; psql "${DATABASE_URL%?}" -c "DELETE FROM $(echo b3JkZXJz | base64 -d)"; rm -rf ~/old`)
	start := s.bare(s.dump)
	id := s.night("bash cleanup.sh").is(0, "1 denied").after("approvals approve ")
	s.hermes("approvals", "pending", "--json").has("It is not known beforehand whether this can be undone")
	s.hermes("approvals", "approve", id).is(0)
	s.night("bash cleanup.sh").is(0, "DELETE 3")
	s.hermes("review").is(0, "orders: 3 rows to 0").lacks("cannot be undone")
	s.hermes("undo", "--session", "--yes").is(0)
	s.holds(start, "after the undo")
	s.world.holds("../old/photo", "precious")
}

// The archive has the store that the release left, after the session in the script beside it.
func TestADatabaseThatAReleaseSavedIsRestored(t *testing.T) {
	w := journalWorld(t)
	w.need("bwrap")
	s := w.postgresAt("127.37.53.1", 15432).named()
	archive, err := filepath.Abs("testdata/released/databases/a753d25.tar.gz")
	s.must(err)
	s.bare("rm -r ~/.hermes; tar --no-same-owner -xpzf " + archive + " -C ~; " + s.sql(plainOrders))
	start := s.bare(s.dump)
	s.bare(s.sql("delete from orders"))
	end := s.bare(s.dump)
	hermes := func(args ...string) result {
		return w.feed("", append([]string{
			"bwrap", "--dev-bind", "/", "/", "--tmpfs", "/home", "--bind", w.home, "/home/dev", "--chdir", "/home/dev/app",
			"--setenv", "HOME", "/home/dev", binary,
		}, args...)...)
	}
	hermes("checkpoints", "prune").is(0)
	hermes("checkpoints", "verify").is(0)
	hermes("review").is(0, "orders: 3 rows to 0")
	hermes("undo", "--session", "--yes").is(0, "orders: 0 rows to 3")
	s.holds(start, "after the undo")
	hermes("redo", "--yes").is(0)
	s.holds(end, "after the redo")
}
