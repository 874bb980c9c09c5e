// Package mysql reads and writes the objects of a MySQL or MariaDB database, all through the driver. Rows are written
// in one transaction. There is none for definitions, so a table is built and checked before the old one goes.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// server keeps one connection, which holds no lock between calls.
type server struct {
	engine.Link
	pool *sql.DB
	conn *sql.Conn
	// id is the server's for that connection.
	id        string
	isMariaDB bool
	// since is when the server started, once a probe on this connection has found that.
	since int64
}

// Open contacts no server.
func Open(link engine.Link) engine.Server {
	if link.Host == "" {
		link.Host = usualSocket()
	}
	if link.Password == "" {
		link.User, link.Password = ownLogin(link.User)
	}
	return &server{Link: link}
}

func usualSocket() string {
	paths := []string{"/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"}
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	return paths[max(slices.IndexFunc(paths, exists), 0)]
}

// ownLogin returns the user and the password that the engine's client takes from ~/.my.cnf. The user may be given.
func ownLogin(given string) (name, password string) {
	home, _ := os.UserHomeDir()
	text, _ := os.ReadFile(filepath.Join(home, ".my.cnf")) // Most people have none.
	options, section := map[string]string{}, ""
	for line := range strings.Lines(string(text)) {
		key, value, isOption := strings.Cut(strings.TrimSpace(line), "=")
		if strings.HasPrefix(key, "[") {
			section = key
		} else if isOption && wild.OneOf(section, "?client?", "?mysql?") {
			options[strings.TrimSpace(key)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	if own, err := user.Current(); err == nil {
		name = own.Username
	}
	return cmp.Or(given, options["user"], name), cmp.Or(options["password"], os.Getenv("MYSQL_PWD"))
}

// Close implements [engine.Server].
func (s *server) Close() {
	if s.conn != nil {
		_, _ = s.conn.Close(), s.pool.Close() // The socket is closed in any case.
		s.conn, s.since = nil, 0
	}
}

// settings make each value's text exact, and have it taken back as it is.
const settings = `SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES',
sql_quote_show_create = 1, sql_safe_updates = 0, sql_select_limit = 18446744073709551615, foreign_key_checks = 0`

// connect sees to it that there is a connection that works.
func (s *server) connect(ctx context.Context) error {
	if s.conn != nil && s.conn.PingContext(ctx) == nil {
		return nil
	}
	s.Close()
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Addr, config.Net = s.User, s.Password, "server:3306", "tcp"
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return s.Dial(ctx) }
	config.Logger, config.MaxAllowedPacket = &mysql.NopLogger{}, 1<<30
	if !s.IsLoopback() || s.NeedsTLS {
		config.TLSConfig = "preferred"
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	greeting, cancel := context.WithTimeout(ctx, 2*s.Patience())
	defer cancel()
	s.pool = sql.OpenDB(connector)
	if s.conn, err = s.pool.Conn(greeting); err != nil {
		return errors.Join(engine.ExplainSilence(greeting, err), s.pool.Close())
	}
	var version string
	if err := s.conn.QueryRowContext(ctx, "SELECT CONNECTION_ID(), VERSION()").Scan(&s.id, &version); err != nil {
		return err
	}
	s.isMariaDB = strings.Contains(version, "MariaDB")
	patience := fmt.Sprintf(", lock_wait_timeout = %v, innodb_lock_wait_timeout = %[1]v", engine.LockPatience.Seconds())
	return s.run(ctx, settings+patience)
}

func (s *server) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// record is a row of texts, by the columns' names in lower case. NULL is "".
type record map[string]string

func (s *server) query(ctx context.Context, statement string) (records []record, err error) {
	var names []string
	err = s.each(ctx, statement, &names, func(values [][]byte) error {
		r := record{}
		for i, value := range values {
			r[strings.ToLower(names[i])] = string(value)
		}
		records = append(records, r)
		return nil
	})
	return records, err
}

// each calls f for each row of a query, once it has set the columns' names. The values are valid only during the call.
func (s *server) each(ctx context.Context, statement string, names *[]string, f func([][]byte) error) error {
	rows, err := s.conn.QueryContext(ctx, statement)
	if err != nil {
		return err
	}
	if *names, err = rows.Columns(); err != nil {
		return errors.Join(err, rows.Close())
	}
	values, targets := make([][]byte, len(*names)), make([]any, len(*names))
	for i := range values {
		targets[i] = (*sql.RawBytes)(&values[i])
	}
	for err == nil && rows.Next() {
		// The driver may otherwise write a number into the space of the row before, which is its own.
		clear(values)
		if err = rows.Scan(targets...); err == nil {
			err = f(values)
		}
	}
	return cmp.Or(err, rows.Err(), rows.Close())
}

func hasNumber(err error, numbers ...uint16) bool {
	refusal, isOne := errors.AsType[*mysql.MySQLError](err)
	return isOne && slices.Contains(numbers, refusal.Number)
}

// The server counts the statements that write, in any of its databases, when they begin. The number of those that are
// running changes when one ends.
const statusQuery = `SHOW GLOBAL STATUS WHERE Value <> '0' AND Variable_name REGEXP
'^(Com_(insert|update|delete|replace|load|truncate|alter|create|drop|rename|commit|call|xa_commit|grant|revoke)|` +
	`Threads_(running|connected)$|Connections$|Uptime$)'`

// Probe implements [engine.Server].
func (s *server) Probe(ctx context.Context, _ string) (mark string, clients engine.Clients, err error) {
	if err := s.connect(ctx); err != nil {
		return "", clients, err
	}
	status, err := s.query(ctx, statusQuery)
	if err != nil {
		return "", clients, err
	}
	var connected int64
	for _, r := range status {
		switch n, _ := strconv.ParseInt(r["value"], 10, 64); r["variable_name"] { // They are all numbers.
		case "Connections":
			clients.Arrived = n
		case "Threads_connected":
			connected = n
		case "Uptime":
			// A server that has been made anew may have the same counts.
			s.since = cmp.Or(s.since, time.Now().Unix()-n)
			mark += fmt.Sprint("since ", s.since, " ")
		default:
			mark += r["variable_name"] + r["value"]
		}
	}
	clients.IsKnown = true
	clients.Open, err = s.others(ctx, int(connected))
	return engine.Digest(mark), clients, err
}

// others returns all clients but this one. Those of other users may be hidden, and are then only counted.
func (s *server) others(ctx context.Context, connected int) (map[string]engine.Client, error) {
	open := map[string]engine.Client{}
	if connected <= 1 {
		return open, nil
	}
	threads, err := s.query(ctx,
		"SELECT * FROM information_schema.processlist WHERE command <> 'Daemon' AND id <> "+s.id)
	for _, t := range threads {
		client := engine.Client{}
		if seconds, _ := strconv.Atoi(t["time"]); t["command"] == "Sleep" {
			client = engine.Client{Stamp: t["query_id"], Idle: time.Duration(seconds-1) * time.Second}
		}
		open[t["id"]] = client
	}
	for hidden := range connected - 1 - len(threads) {
		open[fmt.Sprint("hidden ", hidden)] = engine.Client{}
	}
	return open, err
}

// List implements [engine.Server].
func (s *server) List(ctx context.Context, _ string) (names []string, err error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	found, err := s.query(ctx, "SHOW DATABASES")
	for _, r := range found {
		if !wild.OneOf(r["database"], "mysql", "sys", "information_schema", "performance_schema") {
			names = append(names, r["database"])
		}
	}
	return names, err
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
