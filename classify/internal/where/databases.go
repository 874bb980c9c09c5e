package where

import (
	"cmp"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// databaseOfClient returns the "host/name" that a client goes to.
func (r Reader) databaseOfClient(c database.Client) string {
	switch c.Kind {
	case database.Postgres:
		return r.postgres(c.Host, c.Target)
	case database.MySQL:
		return joined(cmp.Or(c.Host, c.Flag("--login-path"), r.env("MYSQL_HOST")), databaseOf(c.Target))
	case database.Redis:
		return cmp.Or(databaseOf(c.Target), joined(c.Host, c.Flag("-n")))
	}
	if strings.Contains(c.Target, "://") {
		return joined(c.Host, databaseOf(c.Target))
	}
	return joined(c.Host, cmp.Or(c.Flag("--db", "-d"), c.Target))
}

func (r Reader) postgres(host, name string) string {
	if strings.Contains(name, "://") {
		return databaseOf(name)
	}
	if strings.Contains(name, "=") {
		settings := strings.ReplaceAll(name, " ", "\n")
		host = cmp.Or(iniValue(settings, "", "host"), iniValue(settings, "", "service"), host)
		name = iniValue(settings, "", "dbname")
	}
	return joined(cmp.Or(host, r.env("PGHOST", "PGSERVICE")), cmp.Or(name, r.env("PGDATABASE")))
}

var migrationTools = wild.Set{
	"prisma", "drizzle-kit", "rails", "rake", "artisan", "manage.py",
	"django-admin", "alembic", "flask", "flyway", "liquibase",
	"sequelize", "sequelize-cli", "knex", "typeorm*", "mikro-orm",
	"mix", "console", "symfony", "migrate", "goose", "dbmate",
	"diesel", "sqlx", "atlas", "dotnet-ef",
}

// applicationDatabase returns the database that a migration tool is pointed at.
func (r Reader) applicationDatabase(words []string) string {
	for _, word := range words {
		if strings.Contains(word, "://") && !strings.Contains(word, "file://") {
			return databaseOf(word)
		}
	}
	url := r.env("DATABASE_URL", "FLYWAY_URL", "GOOSE_DBSTRING")
	if url == "" {
		url = strings.Trim(iniValue(strings.ReplaceAll(r.peekNearby(".env"), "export ", ""), "", "DATABASE_URL"), `"'`)
	}
	if !strings.Contains(url, "://") && !opaque.Whole(url) {
		return "" // Its password could not be told from the rest.
	}
	return databaseOf(url)
}

// applicationEnvironment returns what a framework's variable says, such as production.
func (r Reader) applicationEnvironment(tool string) string {
	if wild.OneOf(tool, "sequelize*", "knex") {
		return r.env("NODE_ENV")
	}
	return r.env("RAILS_ENV", "MIX_ENV", "APP_ENV", "FLASK_ENV", "DJANGO_SETTINGS_MODULE", "ASPNETCORE_ENVIRONMENT")
}

// databaseOf returns the "host/name" of a URL, without its user, password and options.
// Any other word is a name.
func databaseOf(url string) string {
	_, rest, isURL := strings.Cut(url, "://")
	if !isURL {
		return url
	}
	rest = rest[strings.LastIndexByte(rest, '@')+1:]
	if end := strings.IndexAny(rest, "?;"); end >= 0 {
		rest = rest[:end]
	}
	host, name, _ := strings.Cut(rest, "/")
	return joined(host, name)
}

// hostOf returns the host of a URL. Any other word is a host.
func hostOf(url string) string {
	host, _, _ := strings.Cut(databaseOf(url), "/")
	return host
}

// server returns nil if some variable that matters is not known.
func (r Reader) server() *Server {
	var s Server
	for _, name := range database.Variables {
		value := r.env(name)
		if opaque.In(value) {
			return nil
		}
		if value != "" {
			s.Env = append(s.Env, name+"="+value)
		}
	}
	return &s
}
