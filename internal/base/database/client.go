package database

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file is the one reader of the command lines of the engines' clients.

// Client is such a command line. Its texts are as they were written.
type Client struct {
	args.Parsed
	Program string
	Kind    Kind
	// Target is the name of the database, a URL or a connection string.
	Host, Port, Socket, User, Password, Target string
	// Inputs are what it is given to run, in order.
	Inputs []Input
}

// Input is some statements, or the name of a file of them.
type Input struct {
	Text   string
	IsFile bool
}

// clientFlags says which of a client's flags have a value, and what that is.
type clientFlags struct {
	args.Spec
	kind                                       Kind
	host, port, socket, user, password, target []string
	text, file                                 []string
}

var (
	psqlFlags = clientFlags{
		Spec: args.Spec{Style: args.GNU, Values: wild.Set{
			"-v", "--set", "--variable", "-o", "--output", "-F", "--field-separator", "-P", "--pset", "-R", "-T", "-L",
			"--log-file", "--maintenance-db",
		}},
		kind: Postgres, host: []string{"-h", "--host"},
		port: []string{"-p", "--port"}, user: []string{"-U", "--username"},
		target: []string{"-d", "--dbname"}, text: []string{"-c", "--command"}, file: []string{"-f", "--file"},
	}
	restoreFlags = clientFlags{
		Spec: args.Spec{Style: args.GNU, Values: wild.Set{
			"-f", "--file", "-F", "-j", "--jobs", "-n", "-N", "-t", "-L", "--role",
		}},
		kind: Postgres, host: psqlFlags.host, port: psqlFlags.port, user: psqlFlags.user, target: psqlFlags.target,
	}
	mysqlFlags = clientFlags{
		Spec: args.Spec{Style: args.GNU, Values: wild.Set{"--protocol"}, Attached: wild.Set{"-p"}},
		kind: MySQL, host: []string{"-h", "--host"}, port: []string{"-P", "--port"}, socket: []string{"-S", "--socket"},
		user: []string{"-u", "--user"}, password: []string{"-p", "--password"}, target: []string{"-D", "--database"},
		text: []string{"-e", "--execute", "--init-command"},
	}
	redisFlags = clientFlags{
		Spec: args.Spec{Ordered: true, Values: wild.Set{
			"-n", "-r", "-i", "-d", "-t", "--pattern", "--cacert", "--cert", "--key",
		}},
		kind: Redis, host: []string{"-h"}, port: []string{"-p"}, socket: []string{"-s"}, user: []string{"--user"},
		password: []string{"-a", "--pass"}, target: []string{"-u"},
	}
	mongoFlags = clientFlags{
		Spec: args.Spec{Values: wild.Set{"--db", "-d", "--authenticationDatabase", "-c", "--collection"}},
		kind: Mongo, host: []string{"--host", "-h"}, port: []string{"--port"}, user: []string{"-u", "--username"},
		password: []string{"-p", "--password"}, target: []string{"--uri"},
		text: []string{"--eval"}, file: []string{"-f", "--file"},
	}
)

var clients = map[string]*clientFlags{
	"psql": &psqlFlags, "pgcli": &psqlFlags, "dropdb": &psqlFlags, "pg_restore": &restoreFlags,
	"mysql": &mysqlFlags, "mariadb": &mysqlFlags, "mycli": &mysqlFlags,
	"redis-cli": &redisFlags, "valkey-cli": &redisFlags, "keydb-cli": &redisFlags,
	"mongosh": &mongoFlags, "mongo": &mongoFlags, "mongorestore": &mongoFlags, "mongoimport": &mongoFlags,
}

// IsClient reports whether a program's name is one that [ReadClient] knows.
func IsClient(program string) bool { return clients[program] != nil }

// ReadClient reads the words after a program's name.
func ReadClient(program string, words []string) (c Client, isOne bool) {
	flags := clients[program]
	if flags == nil {
		return c, false
	}
	spec := flags.Spec
	spec.Values = slices.Concat(spec.Values, flags.host, flags.port, flags.socket, flags.user, flags.target)
	spec.Values = slices.Concat(spec.Values, flags.text, flags.file)
	// MySQL's client asks for the password unless that is attached to its flag.
	if flags.kind != MySQL {
		spec.Values = append(spec.Values, flags.password...)
	}
	c = Client{Parsed: spec.Parse(words), Program: program, Kind: flags.kind}
	c.Host, c.Port, c.Socket = c.Flag(flags.host...), c.Flag(flags.port...), c.Flag(flags.socket...)
	c.User, c.Password, c.Target = c.Flag(flags.user...), c.Flag(flags.password...), c.Flag(flags.target...)
	for _, text := range c.All(slices.Concat(flags.text, flags.file)...) {
		c.Inputs = append(c.Inputs, Input{text, slices.Contains(c.All(flags.file...), text)})
	}
	c.takeOperands()
	return c, true
}

// Flag returns the last value of some flags, or "".
func (c *Client) Flag(names ...string) string {
	value, _ := c.Value(names...)
	return value
}

func (c *Client) takeOperands() {
	switch {
	case c.Program == "pg_restore":
	case c.Kind == Postgres && c.Target != "":
		c.User = cmp.Or(c.User, c.Operand(0))
	case c.Kind == Postgres:
		c.Target, c.User = c.Operand(0), cmp.Or(c.User, c.Operand(1))
	case c.Kind == MySQL:
		c.Target = cmp.Or(c.Operand(0), c.Target)
	case c.Kind == Mongo:
		for _, word := range c.Operands {
			if strings.HasSuffix(word, ".js") {
				c.Inputs = append(c.Inputs, Input{word, true})
			} else if c.Target == "" {
				c.Target = word
			}
		}
	}
}

// Address returns the database that it goes to, given a way to look variables up. It is false where a file of the
// client's own decides that.
func (c *Client) Address(env func(name string) string) (a Address, isKnown bool) {
	switch c.Kind {
	case Postgres:
		a, isKnown = c.postgresAddress(env)
	case MySQL:
		a, isKnown = c.mysqlAddress(env)
	case Redis:
		a, isKnown = c.redisAddress(env)
	default:
		a, isKnown = c.mongoAddress()
	}
	a.Source = c.Program + "'s arguments"
	return a.Completed(), isKnown
}

func (c *Client) postgresAddress(env func(string) string) (Address, bool) {
	a := Address{Kind: Postgres, Host: cmp.Or(c.Host, env("PGHOSTADDR"), env("PGHOST")), Password: env("PGPASSWORD")}
	a.User = cmp.Or(c.User, env("PGUSER"))
	a.Set("port", cmp.Or(c.Port, env("PGPORT")))
	if url, isURL := ParseURL(c.Target); isURL {
		hasPort := url.Port != Postgres.UsualPort() || strings.Contains(c.Target, fmt.Sprint(url.Port))
		if !hasPort {
			url.Port = a.Port
		}
		url.Host = cmp.Or(url.Host, a.Host)
		url.User, url.Password = cmp.Or(url.User, a.User), cmp.Or(url.Password, a.Password)
		a = url
	} else if strings.Contains(c.Target, "=") {
		for _, setting := range strings.Fields(c.Target) {
			key, value, _ := strings.Cut(setting, "=")
			a.Set(key, strings.Trim(value, "'"))
		}
	} else {
		a.Name = c.Target
	}
	a.Name = cmp.Or(a.Name, env("PGDATABASE"), a.User, env("USER"), env("LOGNAME"))
	// With --create, the dump names the database.
	isNamedByDump := c.Program == "pg_restore" && (c.Target == "" || c.Has("-C", "--create"))
	return a, env("PGSERVICE") == "" && !strings.Contains(c.Target, "service=") && a.Kind == Postgres && !isNamedByDump
}

func (c *Client) mysqlAddress(env func(string) string) (Address, bool) {
	a := Address{Kind: MySQL, Host: cmp.Or(c.Host, env("MYSQL_HOST"), "localhost"), Name: c.Target, User: c.User}
	a.Password = cmp.Or(c.Password, env("MYSQL_PWD"))
	// For MySQL's own client, localhost means the socket, whatever the port. MariaDB's takes a port for a wish to use
	// TCP.
	protocol := strings.ToLower(c.Flag("--protocol"))
	wantsTCP := protocol == "tcp" || protocol == "" && c.Program != "mysql" && c.Port != "" && c.Socket == ""
	if a.Host == "localhost" && !wantsTCP {
		a.Host = cmp.Or(c.Socket, env("MYSQL_UNIX_PORT"))
	} else {
		a.Set("port", cmp.Or(c.Port, env("MYSQL_TCP_PORT")))
	}
	return a, !c.Has("--login-path", "--defaults-file", "--defaults-extra-file", "--defaults-group-suffix")
}

func (c *Client) redisAddress(env func(string) string) (Address, bool) {
	a, _ := ParseURL(c.Target)
	a.Kind, a.Host = Redis, cmp.Or(c.Socket, c.Host, a.Host)
	a.Set("port", cmp.Or(c.Port, fmt.Sprint(a.Port)))
	a.User, a.Password = cmp.Or(c.User, a.User), cmp.Or(c.Password, a.Password, env("REDISCLI_AUTH"))
	a.NeedsTLS = a.NeedsTLS || c.Has("--tls")
	return a, !c.Has("-c", "--cluster")
}

func (c *Client) mongoAddress() (Address, bool) {
	// The tools take a file or a folder where the shell takes a name.
	isShell := wild.OneOf(c.Program, "mongo", "mongosh")
	target := c.Target
	if isShell && strings.Contains(target, "/") && !strings.Contains(target, "://") {
		target = "mongodb://" + target
	}
	a, isURL := ParseURL(target)
	isKnown := !c.Has("--config", "--nsInclude", "--nsFrom", "--nsTo")
	if !isURL && isShell {
		a.Name, isKnown = target, isKnown && !strings.ContainsAny(target, ".:")
	}
	if host, isOne := ParseURL("mongodb://" + c.Host); isOne && c.Host != "" {
		a.Host, a.Port = host.Host, host.Port
	}
	a.Set("port", cmp.Or(c.Port, fmt.Sprint(a.Port)))
	a.Kind, a.Name = Mongo, cmp.Or(c.Flag("--db", "-d"), a.Name)
	a.User, a.Password = cmp.Or(c.User, a.User), cmp.Or(c.Password, a.Password)
	a.AuthSource = cmp.Or(c.Flag("--authenticationDatabase"), a.AuthSource)
	if a.Name == "" {
		// A dump names its own databases.
		a.Name, a.AuthSource = MongosUsualName, cmp.Or(a.AuthSource, "admin")
		isKnown = isKnown && c.Program != "mongorestore"
	}
	return a, isKnown
}
