package databases

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
)

// variables are those of an environment or a file, by name.
type variables map[string]string

func variablesOf(env []string) variables {
	vars := variables{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = value
	}
	return vars
}

// with returns the variables and some more, which win.
func (v variables) with(more variables) variables {
	all := variables{}
	maps.Copy(all, v)
	maps.Copy(all, more)
	return all
}

// first returns the value of the first of some names that has one.
func (v variables) first(names ...string) string {
	for _, name := range names {
		if v[name] != "" {
			return v[name]
		}
	}
	return ""
}

// expand replaces $NAME, ${NAME} and ${NAME:-default}, as compose does.
func (v variables) expand(text string) string {
	return os.Expand(text, func(reference string) string {
		if reference == "$" {
			return "$"
		}
		name, _, _ := strings.Cut(reference, "?")
		name, fallback, _ := strings.Cut(name, "-")
		return cmp.Or(v[strings.TrimSuffix(name, ":")], fallback)
	})
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?(\w+)(:?-[^}]*\})?`) })

// parseDotenv returns a file's own variables. It may refer to others.
// Of a file with a fault, it returns those before that.
func parseDotenv(text string, outer variables) (variables, error) {
	// The library knows only the variables that it has read itself, and no defaults.
	known := ""
	text = reference().ReplaceAllStringFunc(text, func(whole string) string {
		parts := reference().FindStringSubmatch(whole)
		name, fallback := parts[1], parts[2]
		switch isOwn := strings.Contains("\n"+strings.ReplaceAll(text, "export ", ""), "\n"+name+"="); {
		case !isOwn && outer[name] == "" && fallback != "":
			return strings.TrimSuffix(fallback[strings.IndexByte(fallback, '-')+1:], "}")
		case outer[name] != "" && !strings.ContainsAny(outer[name], "'\n"):
			known += name + "='" + outer[name] + "'\n"
		}
		if fallback != "" {
			return "${" + name + "}"
		}
		return whole
	})
	own, err := godotenv.UnmarshalBytes([]byte(known + text))
	maps.DeleteFunc(own, func(name, value string) bool {
		return outer[name] == value && !strings.Contains(text, name+"=")
	})
	if err != nil {
		// Its own words quote the rest of the file, secrets and all.
		err = errors.New("a line of it is no NAME=value, so what follows that was not read")
	}
	return own, err
}

// parts has how the name of the variable may end that holds each part of an address.
var parts = struct{ host, port, name, user, password, kind []string }{
	host:     []string{"HOST", "HOSTNAME", "SERVER", "SOCKET"},
	port:     []string{"PORT", "TCP_PORT"},
	name:     []string{"DATABASE", "DATABASE_NAME", "DB", "DB_NAME", "DBNAME", "NAME", "INITDB_DATABASE"},
	user:     []string{"USER", "USERNAME", "INITDB_ROOT_USERNAME"},
	password: []string{"PASSWORD", "PASS", "PWD", "INITDB_ROOT_PASSWORD"},
	kind:     []string{"CONNECTION", "ENGINE", "DRIVER", "DIALECT", "CLIENT", "TYPE", "ADAPTER"},
}

// prefixes are how the names of the variables begin that hold an address in parts.
// Each may have another word before it.
var prefixes = []string{
	"DATABASE_", "DB_", "SQL_", "POSTGRESQL_", "POSTGRES_", "PG_",
	"PG", "MYSQL_", "MARIADB_", "REDIS_", "VALKEY_", "MONGODB_", "MONGO_",
}

// addresses returns those that some of the variables give, whole or as a part.
func (v variables) addresses(own variables) (found []database.Address) {
	var groups []string
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if a, isOne := database.ParseURL(own[name]); isOne {
			found = append(found, a)
		} else if group := groupOf(name); group != "" && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	for _, group := range groups {
		if a, isOne := v.fromParts(group); isOne {
			found = append(found, a)
		}
	}
	return found
}

// groupOf returns how the names of the variables begin that belong with one, such as TEST_DB_, or "".
func groupOf(name string) string {
	for _, prefix := range prefixes {
		before, rest, hasPrefix := strings.Cut(name, prefix)
		isWord := before == "" || strings.HasSuffix(before, "_")
		if hasPrefix && isWord && slices.Contains(slices.Concat(parts.host, parts.port, parts.name), rest) {
			return before + prefix
		}
	}
	return ""
}

func (v variables) fromParts(group string) (a database.Address, isOne bool) {
	get := func(endings []string) string {
		for _, ending := range endings {
			// Laravel writes null for none.
			if value := v[group+ending]; value != "" && value != "null" {
				return value
			}
		}
		return ""
	}
	a = database.Address{
		Host:     get(parts.host),
		Name:     get(parts.name),
		User:     get(parts.user),
		Password: get(parts.password),
	}
	a.Set("port", get(parts.port))
	a.Kind = cmp.Or(database.KindOf(get(parts.kind)),
		database.KindOf(strings.TrimSuffix(group, "_")), database.KindAt(a.Port))
	isPostgres := strings.HasSuffix(strings.TrimSuffix(group, "_"), "PG")
	switch {
	case isPostgres, a.Kind == "" && a.Port == 0 && a.User == "postgres":
		a.Kind = database.Postgres
	case a.Kind == database.Mongo && a.User != "":
		a.AuthSource = "admin"
	}
	if !isPostgres && a.Kind != database.SQLite {
		a.Host = cmp.Or(a.Host, "localhost")
	}
	// The variables of an image alone are found through the compose file, which has the port.
	isPlaced := get(parts.host)+get(parts.port) != "" || isPostgres || get(parts.kind) != ""
	a = a.Completed()
	return a, a.Kind != "" && isPlaced && (a.Name != "" || a.Kind == database.Redis)
}
