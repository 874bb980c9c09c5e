// Package database is the vocabulary of databases: their kinds, and their addresses.
package database

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Kind is an engine, or several that speak alike.
type Kind string

// The kinds. MySQL stands for MariaDB too, and Redis for Valkey.
const (
	Postgres Kind = "postgres"
	MySQL    Kind = "mysql"
	Redis    Kind = "redis"
	Mongo    Kind = "mongodb"
	SQLite   Kind = "sqlite"
)

// KindOf returns the kind that a scheme, an adapter, an image or a program is named for, or "".
func KindOf(name string) Kind {
	switch name = strings.ToLower(name); {
	case wild.OneOf(name, "*postgres*", "*postgis*", "*pgvector*", "*timescale*"),
		wild.OneOf(name, "pgsql", "pg", "psql", "pgcli", "pg_*", "dropdb", "createdb"):
		return Postgres
	case wild.OneOf(name, "*mysql*", "*mariadb*", "*percona*", "trilogy", "mycli"):
		return MySQL
	case wild.OneOf(name, "*redis*", "*valkey*", "*keydb*"):
		return Redis
	case wild.OneOf(name, "*mongo*"):
		return Mongo
	case wild.OneOf(name, "*sqlite*"):
		return SQLite
	}
	return ""
}

// UsualPort returns the port that the kind's servers listen on, unless they are told otherwise.
func (k Kind) UsualPort() int {
	return map[Kind]int{Postgres: 5432, MySQL: 3306, Redis: 6379, Mongo: 27017}[k]
}

// KindAt returns the kind whose servers and poolers usually listen on a port, or "".
func KindAt(port int) Kind {
	return map[int]Kind{
		5432:  Postgres,
		6432:  Postgres,
		6543:  Postgres,
		3306:  MySQL,
		6379:  Redis,
		6380:  Redis,
		27017: Mongo,
	}[port]
}

// Address says where a database is, and how to get in. Its JSON has no password.
type Address struct {
	Kind Kind `json:"kind"`
	// Host is a name, an IP address, or the path of a socket or of its folder. It is empty for the usual socket.
	Host string `json:"host,omitempty"`
	Port int    `json:"port,omitempty"`
	// Name is the database's. It is empty for Redis, whose server is one thing, and a path for SQLite.
	Name     string `json:"name,omitempty"`
	User     string `json:"user,omitempty"`
	Password string `json:"-"`
	// AuthSource is the database that has a MongoDB user.
	AuthSource string `json:"auth_source,omitempty"`
	// NeedsTLS says that the server is to be reached only so.
	NeedsTLS bool `json:"tls,omitempty"`
	// Container is set for a server that is reached from inside that container. Host and Port are then as seen there.
	Container string `json:"container,omitempty"`
	// Project is set if that is the name of a compose service.
	Project string `json:"project,omitempty"`
	// PublishedPort is where this machine reaches that container's server too, if it does.
	PublishedPort int `json:"published_port,omitempty"`
	// Source is the file, the variable or the program that named it.
	Source string `json:"source,omitempty"`
}

// Completed fills in what a client would assume.
func (a Address) Completed() Address {
	a.Port = cmp.Or(a.Port, a.Kind.UsualPort())
	switch a.Kind {
	case Postgres:
		a.Name = cmp.Or(a.Name, a.User)
	case Redis:
		a.Host, a.Name = cmp.Or(a.Host, loopback), ""
	case Mongo:
		a.Host = cmp.Or(a.Host, loopback)
	}
	return a
}

// MongosUsualName is the database that MongoDB's clients go to if they are given none.
const MongosUsualName = "test"

const loopback = "127.0.0.1"

// IsSocket reports whether the server is reached through a Unix socket.
func (a Address) IsSocket() bool { return a.Host == "" || strings.HasPrefix(a.Host, "/") }

// IsLoopback reports whether the host is this machine by its very name.
func (a Address) IsLoopback() bool {
	ip, _ := netip.ParseAddr(a.Host) // A name is the zero address, which is neither.
	isLocalhost := wild.OneOf(strings.ToLower(a.Host), "localhost", "*.localhost", "host.docker.internal")
	return a.IsSocket() || isLocalhost || ip.IsLoopback() || ip.IsUnspecified()
}

// Server names the server, alike for each way of reaching it.
func (a Address) Server() string {
	isUsualSocket := wild.OneOf(a.Host, "", "/tmp", "*/run/postgresql",
		"*/run/postgresql/", "*/run/mysqld/mysqld.sock", "/tmp/mysql.sock")
	switch {
	case a.PublishedPort != 0:
		return net.JoinHostPort(loopback, strconv.Itoa(a.PublishedPort))
	case a.Container != "":
		return a.Container
	case a.IsSocket() && !isUsualSocket && a.Kind != Postgres:
		return a.Host
	case isUsualSocket, !a.IsSocket() && a.IsLoopback() && !strings.HasPrefix(a.Host, "127."):
		return net.JoinHostPort(loopback, strconv.Itoa(a.Port))
	}
	return net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
}

// IsBeside reports whether two databases are on one server.
func (a Address) IsBeside(other Address) bool {
	return a.Kind == other.Kind && a.Server() == other.Server()
}

// UsersDatabase returns the one that has a MongoDB user, or "".
func (a Address) UsersDatabase() string {
	if a.Kind != Mongo || a.User == "" {
		return ""
	}
	return cmp.Or(a.AuthSource, a.Name)
}

// String names the database, as in 127.0.0.1:5432/shop_dev.
func (a Address) String() string {
	if a.Kind == SQLite {
		return a.Name
	}
	return strings.TrimSuffix(a.Server()+"/"+a.Name, "/")
}

// Check says why an address cannot be given to a tool, or returns nil.
func (a Address) Check() error {
	if a.Name == "" && a.Kind != Redis {
		return errors.New("its address names no database")
	}
	for _, part := range []string{a.Host, a.Name, a.User, a.AuthSource, a.Container} {
		if strings.HasPrefix(part, "-") || strings.ContainsFunc(part, unicode.IsControl) {
			return errors.New("a part of its address starts with a dash, or has a control character")
		}
	}
	// PostgreSQL's clients take a list of hosts, and would go on to the next.
	if strings.Contains(a.Host, ",") {
		return errors.New("its address names several hosts")
	}
	return nil
}

// Variables are those from which clients and migration tools take an address, or a part of one.
var Variables = []string{
	"PGHOST", "PGHOSTADDR", "PGPORT", "PGUSER", "PGPASSWORD", "PGDATABASE", "PGSERVICE",
	"MYSQL_HOST", "MYSQL_TCP_PORT", "MYSQL_UNIX_PORT", "MYSQL_PWD", "REDISCLI_AUTH",
	"DATABASE_URL", "DB_CONNECTION", "DB_HOST", "DB_PORT",
	"DB_DATABASE", "DB_NAME", "DB_USERNAME", "DB_USER", "DB_PASSWORD",
	"DB_URL", "DB_SOCKET",
}
