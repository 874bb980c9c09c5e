package postgres

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// This file gets the server's proof that a table is unchanged, from its counts of the rows that have been written.
// A client reports those when it leaves, or after ten idle seconds. So they prove something only while no other is
// there.

// marks has a text for each table, the catalogs among them, that changes with each write. The zero value proves
// nothing.
type marks map[uint32]string

// countsQuery leaves out the catalogs that say nothing of any definition.
const countsQuery = `SELECT oid, concat_ws(' ', oid, relfilenode, relnatts, pg_stat_get_tuples_inserted(oid),
	pg_stat_get_tuples_updated(oid), pg_stat_get_tuples_deleted(oid), since)
FROM pg_class, (SELECT concat(extract(epoch FROM pg_postmaster_start_time()), pg_stat_get_bgwriter_stat_reset_time(),
	pg_stat_get_db_stat_reset_time(oid), oid) AS since FROM pg_database WHERE datname = current_database()) AS counted
WHERE relkind = 'r' AND relpersistence <> 't'
	AND (oid >= 16384 OR relname !~ '^pg_(statistic(_ext_data)?$|largeobject)')
	AND current_setting('track_counts')::bool`

func countWrites(ctx context.Context, conn *pgx.Conn) (marks, error) {
	// An older server passes its counts on through a socket that may drop them.
	if versionOf(conn) < 15 {
		return nil, nil
	}
	counts, err := list[struct {
		OID  uint32
		Mark string
	}](ctx, conn, countsQuery)
	all := marks{}
	for _, count := range counts {
		all[count.OID] = count.Mark
	}
	return all, err
}

const areReportedQuery = `SELECT pg_stat_clear_snapshot()::text, NOT EXISTS (SELECT FROM pg_stat_activity
	WHERE datname = current_database() AND usesysid IS NOT NULL AND pid NOT IN (pg_backend_pid(), $1)
		AND NOT coalesce(state = 'idle' AND state_change < clock_timestamp() - interval '12 seconds', false))`

// begin starts the transaction in which all is read. It sets the marks if the counts are whole, and are the same just
// before and just after the snapshot is taken.
func (r *reading) begin(ctx context.Context) error {
	// The longer it takes to read all again, the longer a client that is leaving is worth waiting for.
	var megabytes int64
	for _, o := range r.Previous {
		if o.Rows != nil {
			megabytes += o.Rows.Bytes >> 20
		}
	}
	if _, err := r.areWritesReported(ctx, int(min(4+megabytes/10, 16))); err != nil {
		return err
	}
	earlier, err := countWrites(ctx, r.conn)
	if err != nil {
		return err
	}
	const start = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET lock_timeout = %d; SELECT"
	if _, err := r.conn.Exec(ctx, fmt.Sprintf(start, tool.Patience.Milliseconds())); err != nil {
		return err
	}
	areReported, err := r.areWritesReported(ctx, 1)
	if err != nil || !areReported {
		return err
	}
	later, err := countWrites(ctx, r.conn)
	if maps.Equal(earlier, later) {
		r.marks = later
	}
	return err
}

// areWritesReported reports whether the counts are whole. It gives a client that is just leaving a moment for that.
func (r *reading) areWritesReported(ctx context.Context, attempts int) (areReported bool, err error) {
	lobby := uint32(0)
	if r.server.lobby != nil {
		lobby = r.server.lobby.PgConn().PID()
	}
	for attempt := range attempts {
		time.Sleep(time.Duration(attempt) * 3 * time.Millisecond)
		if err = r.conn.QueryRow(ctx, areReportedQuery, lobby).Scan(nil, &areReported); err != nil || areReported {
			break
		}
	}
	return areReported, err
}

// firstUserOID is the lowest that the server gives to anything but its own objects.
const firstUserOID = 16384

// ofCatalogs returns a mark for all definitions, or "".
func (m marks) ofCatalogs() string {
	if len(m) == 0 {
		return ""
	}
	sum := xxhash.New()
	for _, oid := range slices.Sorted(maps.Keys(m)) {
		if oid < firstUserOID {
			_, _ = sum.WriteString(m[oid]) // A hash takes all that it is given.
		}
	}
	return fmt.Sprint(sum.Sum64())
}
