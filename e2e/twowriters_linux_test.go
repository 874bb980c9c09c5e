package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// A session changes a database at random, and a second writer changes rows of its own between the session's commands.
// After the undo, the database must be as if only the second had been there: its statements alone give that, in an
// administrator's own dump. What neither has touched must not have been written at all.

var (
	// The session's rows of the table shared have ids below 100.
	sessionStatements = []string{
		"create table t%[1]d (id serial primary key, c0 text)", "insert into t%[1]d (c0) values ('%[2]d'), (null)", "drop table t%[1]d",
		"alter table t%[1]d add column c%[2]d int default %[2]d", "alter table t%[1]d drop column c%[2]d", "truncate t%[1]d",
		"alter table t%[1]d rename to t%[2]d", "create index i%[2]d on t%[1]d (id)", "create view v%[2]d as select id from t%[1]d",
		"drop view nicks -- %[1]d", "update users set hash = 'h%[2]d' where id > %[1]d", "delete from orders where id %% 5 = %[1]d",
		"insert into shared values (1%[2]d, %[1]d.1)", "update shared set n = n / 3 where id < 100 and id %% 2 = %[1]d",
		"delete from shared where id < 100 and id %% 3 = %[2]d", "create index by_n on shared (n) -- %[1]d",
		"insert into tally values (%[1]d), (%[2]d)", "delete from tally where n = %[2]d",
	}
	othersStatements = []string{
		"insert into shared values (20%[2]d, 0.%[1]d)", "update shared set n = n * 7 where id >= 100 and id %% 2 = %[1]d",
		"delete from shared where id = 10%[2]d", "insert into tally values (10%[1]d)", "create table theirs%[1]d (id int)",
	}
)

const twoWritersShop = `create table shared (id int primary key, n float); create table tally (n int);
insert into shared values (1, 52.520008), (2, 0.1), (3, 1e-30), (100, 1), (101, 2), (102, 3); insert into tally values (0), (0), (1), (2);
create table alone (id int primary key, n float); insert into alone values (1, 52.520008)`

// traces give what would change if the table alone were written, even with the same values.
var traces = map[byte]string{
	'p': "select xmin, ctid, tableoid, (select c.xmin from pg_class c where oid = alone.tableoid) from alone",
	'm': `select create_time, update_time, table_id from information_schema.tables, information_schema.innodb_sys_tables
		where table_name = 'alone' and name = 'shop/alone'`,
}

// awaitLook waits until the database has been looked at after the session's latest command, which happens in the background.
const awaitLook = `while tail -n 1 "$(ls -t ~/.hermes/sh/journal/*/resources.jsonl | head -n 1)" | grep -q '"op":"begin"'; do sleep 0.01; done
`

func TestRandomChangesAreTakenBackAroundASecondWriter(t *testing.T) {
	testenv.Long(t)
	seeds, err := strconv.ParseUint(os.Getenv("E2E_SEEDS"), 10, 64)
	if err != nil {
		seeds = 3
	}
	eachSQLEngine(t, func(s server, e sqlEngine) {
		s.dump = s.asAdministrator().sql("select id, n * 1e0 from shared order by id") + "; " + s.dump
		trace := s.asAdministrator().sql(traces[s.url[0]])
		for seed := range seeds {
			random := rand.New(rand.NewPCG(seed, 0))
			randomly := func(statements []string, count int) string {
				script := "set +e\n"
				for range count {
					script += s.sql(fmt.Sprintf(statements[random.IntN(len(statements))], random.IntN(2), random.IntN(3))) + "\n"
				}
				return script + "true\n"
			}
			setUp := s.anew + "; " + s.sql(e.shop+"; "+twoWritersShop) + "\n" + randomly(sessionStatements, 8)
			others := []string{randomly(othersStatements, 3), randomly(othersStatements, 3)}
			s.bare(setUp + strings.Join(others, ""))
			want := s.bare(s.dump)

			s.bare(setUp)
			untouched := s.bare(trace)
			between := "true" + s.meanwhile(awaitLook+others[0]+"true")
			s.night(randomly(sessionStatements, 6), between, randomly(sessionStatements, 6)).is(0, "0 asked")
			s.bare(others[1])
			end := s.bare(s.dump)
			s.hermes("undo", "--session", "--yes").is(0)
			s.holds(want, fmt.Sprint("after the undo of seed ", seed))
			if end != want {
				s.hermes("redo", "--yes").is(0)
				s.holds(end, fmt.Sprint("after the redo of seed ", seed))
			}
			if got := s.bare(trace); got != untouched || got == "" {
				s.Fatalf("seed %d: the table that was left alone went from %q to %q", seed, untouched, got)
			}
		}
	})
}
