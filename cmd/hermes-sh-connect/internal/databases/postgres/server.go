// Package postgres reads and writes the objects of a PostgreSQL database. Their definitions come from pg_dump, and all
// else goes through the driver. A write is one transaction.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

type server struct {
	engine.Link
	// lobby is kept for probes. It is to the database that every server has, since it would keep another from being
	// dropped.
	lobby *pgx.Conn
}

const lobbyName = "postgres"

// Open contacts no server.
func Open(link engine.Link) engine.Server { return &server{Link: link} }

// Close implements [engine.Server].
func (s *server) Close() {
	if s.lobby != nil {
		hangUp(s.lobby)
		s.lobby = nil
	}
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), tool.Patience)
	defer cancel()
	_ = conn.Close(ctx) // The socket is closed in any case.
}

// settings make each value's text exact and the same for all users, whatever the database's own settings are.
const settings = `SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3; SET TimeZone = UTC;
SET bytea_output = hex; SET lc_monetary = 'C'; SET xmloption = content; SET standard_conforming_strings = on;
SET row_security = off; SET synchronize_seqscans = off; SET check_function_bodies = off; SET search_path = '';
SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET default_transaction_read_only = off;
SET client_min_messages = error`

func (s *server) connect(ctx context.Context, name string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(s.connectionString(name))
	if err != nil {
		return nil, errors.New("its address cannot be read") // The driver's words may quote the password.
	}
	if s.Container != "" {
		config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return s.Tools(name).Dial(ctx) }
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, gistOf(err)
	}
	s.Made.Add(1)
	if _, err := conn.Exec(ctx, settings); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func (s *server) connectionString(name string) string {
	options := [][2]string{
		{"host", s.Host}, {"port", strconv.Itoa(s.Port)}, {"user", s.User}, {"password", s.Password}, {"dbname", name},
		{"application_name", "hermes-sh"}, {"client_encoding", "UTF8"}, {"default_query_exec_mode", "cache_describe"},
		{"connect_timeout", fmt.Sprint(s.Patience().Seconds())},
	}
	if s.Container != "" {
		options[0][1] = "127.0.0.1"
	}
	if s.IsLoopback() {
		options = append(options, [2]string{"sslmode", "allow"}) // A handshake would only take time.
	}
	var text strings.Builder
	for _, option := range options {
		if option[1] != "" {
			fmt.Fprintf(&text, "%s='%s' ", option[0], strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(option[1]))
		}
	}
	return text.String()
}

// gistOf returns the server's own words, or else the first failure, out of those of all attempts to connect.
func gistOf(err error) error {
	if refusal, isOne := errors.AsType[*pgconn.PgError](err); isOne {
		return refusal
	}
	if failure, isOne := errors.AsType[*net.OpError](err); isOne {
		return failure
	}
	return err
}

func hasCode(err error, code string) bool {
	refusal, isOne := errors.AsType[*pgconn.PgError](err)
	return isOne && refusal.Code == code
}

const noSuchDatabase = "3D000"

// onServer runs f in the lobby, or in the named database if the user may not enter that.
func (s *server) onServer(ctx context.Context, name string, f func(*pgx.Conn) error) (err error) {
	if s.lobby != nil {
		if err = f(s.lobby); err == nil || !s.lobby.IsClosed() {
			return err
		}
		s.Close() // The server has been stopped since.
	}
	if s.lobby, err = s.connect(ctx, lobbyName); err == nil {
		return f(s.lobby)
	}
	if _, isRefusal := errors.AsType[*pgconn.PgError](err); !isRefusal || hasCode(err, wrongPassword) {
		return err
	}
	conn, err := s.connect(ctx, name)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	return f(conn)
}

const wrongPassword = "28P01"

// versionOf returns the major version of a server.
func versionOf(conn *pgx.Conn) (major int) {
	_, _ = fmt.Sscanf(conn.PgConn().ParameterStatus("server_version"), "%d", &major) // Then it counts as old.
	return major
}

// Each transaction that writes, in any database of the server, changes the snapshot. The clients of other databases
// matter only while there is none of this name.
const probeQuery = `SELECT txid_current_snapshot() || ' ' || pg_postmaster_start_time(), %s,
	(SELECT json_object_agg(pid, json_build_object('Stamp', state_change)) FROM pg_stat_get_activity(NULL)
		WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND application_name <> 'hermes-sh'
			AND datid = coalesce((SELECT oid FROM pg_database WHERE datname = $1), datid))`

// Probe implements [engine.Server].
func (s *server) Probe(ctx context.Context, name string) (mark string, clients engine.Clients, err error) {
	err = s.onServer(ctx, name, func(conn *pgx.Conn) error {
		arrived := "0"
		if clients.IsKnown = versionOf(conn) >= 14; clients.IsKnown {
			arrived = "(SELECT sum(pg_stat_get_db_sessions(oid))::int8 FROM pg_database)"
		}
		return conn.QueryRow(ctx, fmt.Sprintf(probeQuery, arrived), name).Scan(&mark, &clients.Arrived, &clients.Open)
	})
	// A server that does not count has not even counted this client.
	clients.IsKnown = clients.IsKnown && clients.Arrived > 0
	return mark, clients, err
}

// List implements [engine.Server].
func (s *server) List(ctx context.Context, name string) (names []string, err error) {
	const query = `SELECT array_agg(datname::text ORDER BY oid DESC) FROM pg_database
		WHERE datallowconn AND NOT datistemplate AND has_database_privilege(oid, 'CONNECT')
			AND (datname <> 'postgres' OR has_database_privilege(oid, 'CREATE'))`
	err = s.onServer(ctx, name, func(conn *pgx.Conn) error { return conn.QueryRow(ctx, query).Scan(&names) })
	return names, err
}

// list returns the rows of a query, whose columns are the fields of a struct, in order.
func list[Row any](ctx context.Context, conn *pgx.Conn, query string, args ...any) ([]Row, error) {
	rows, err := conn.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// encodingOf returns that of the rows. A database without an encoding may hold any bytes.
func encodingOf(conn *pgx.Conn) string {
	const none = "SQL_ASCII"
	return cmp.Or(map[string]string{none: none}[conn.PgConn().ParameterStatus("server_encoding")], "UTF8")
}
