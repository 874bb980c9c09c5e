package databases

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
)

func inWords(addresses ...database.Address) (words []string) {
	for _, a := range addresses {
		words = append(words, strings.TrimSpace(fmt.Sprint(a.Kind, " ", a, " ", a.User, " ", a.Password)))
	}
	return words
}

func TestAddressesWherePeopleKeepThem(t *testing.T) {
	type files map[string]string
	const shop = "postgres 127.0.0.1:5433/shop ann secret"
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"Prisma":        {files{".env": `DATABASE_URL="postgresql://ann:secret@localhost:5433/shop?schema=public"`}, []string{shop}},
		"BOM and CRLF":  {files{".env": "\ufeffexport DATABASE_URL='postgres://ann:secret@localhost:5433/shop' # dev\r\nA=1\r\n"}, []string{shop}},
		"in a package":  {files{"packages/api/.ENV.local": "URL=postgres://ann:secret@localhost:5433/shop"}, []string{shop}},
		"an example":    {files{".env.example": "URL=postgres://localhost/x", "node_modules/a/.env": "URL=postgres://localhost/y"}, nil},
		"references":    {files{".env": "P=secret", "api/.env": "U=ann\nURL=postgres://${U}:$P@localhost:${PORT:-5433}/${OUTER}"}, []string{shop}},
		"a faulty line": {files{".env": "URL=postgres://ann:secret@localhost:5433/shop\nwhat is this?\n"}, []string{shop, "fault"}},
		"UTF-16":        {files{".env": "\xff\xfeU\x00=\x00"}, []string{"fault"}},
		"libpq":         {files{".envrc": "export PGHOST=localhost PGPORT=5433\nPGUSER=ann\nPGPASSWORD=secret\nPGDATABASE=shop\nPGHOST=localhost\nPGPORT=5433"}, []string{shop}},
		"Laravel": {
			files{".env": "DB_CONNECTION=mysql\nDB_HOST=127.0.0.1\nDB_PORT=3307\nDB_DATABASE=shop\nDB_USERNAME=root\nDB_PASSWORD=\n" +
				"REDIS_HOST=127.0.0.1\nREDIS_PASSWORD=null\nREDIS_PORT=6379\nMAIL_HOST=smtp\nAPP_NAME=x"},
			[]string{"mysql 127.0.0.1:3307/shop root", "redis 127.0.0.1:6379"},
		},
		"Rails": {
			files{"config/database.yml": `default: &default
  adapter: postgresql
  pool: <%= ENV.fetch("RAILS_MAX_THREADS") { 5 } %>
  host: <%= ENV.fetch("DB_HOST", "localhost") %>
  port: 5433
  username: ann
  password: <%= ENV["DB_PASSWORD"] || 'secret' %>
development:
  primary:
    <<: *default
    database: <%= ENV["OUTER"] %>
test:
  <<: *default
  database: shop_test
production:
  <<: *default
  database: shop_production`},
			[]string{shop, "postgres 127.0.0.1:5433/shop_test ann secret"},
		},
		"Django": {
			files{".env": "SECRET=secret", "site/settings.py": `DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        'NAME': os.environ.get("OUTER", "other"), 'USER': 'ann',
        "PASSWORD": os.environ["SECRET"],
        "HOST": env("NO_SUCH", default="localhost"),
        "PORT": 5433,
    }
}
AUTH = [{"NAME": "validator"}]`},
			[]string{shop},
		},
		"compose": {
			files{".env": "PASSWORD=secret\nPOSTGRES_DB=shop\nURL=postgres://ann:secret@db/shop", "compose.yaml": `services:
  db:
    image: postgres:16-alpine
    env_file: .env
    environment: [POSTGRES_USER=ann, "POSTGRES_PASSWORD=${PASSWORD:?needed}"]
    ports: ["127.0.0.1:${PORT:-5433}:5432"]
  cache:
    image: docker.io/valkey/valkey
    command: valkey-server --requirepass hush
    ports: [{target: 6379, published: 6380}]
  docs: {image: mongo, environment: {MONGO_INITDB_DATABASE: docs}}
  ui: {image: mongo-express}`},
			[]string{shop, "redis 127.0.0.1:6380  hush", "mongodb docs/docs"},
		},
		"Rails's environment in a name": {
			files{"config/database.yml": `development: &all {adapter: mysql2, host: 127.0.0.1, database: <%= "#{ENV['OUTER']}_#{Rails.env}" %>}
test: {<<: *all, username: <%= Rails.env %>}`},
			[]string{"mysql 127.0.0.1:3306/shop_development", "mysql 127.0.0.1:3306/shop_test test"},
		},
		"Django's local settings": {
			files{"site/local_settings.py": `DATABASES = {"default": {"ENGINE": "postgresql", "NAME": "mine", "HOST": "localhost"}}`},
			[]string{"postgres 127.0.0.1:5432/mine"},
		},
		"the environment wins": {
			files{".env": "OTHER_DB_CONNECTION=mysql\nOTHER_DB_DATABASE=shop"},
			[]string{"mysql 127.0.0.1:3306/other", "mysql 127.0.0.1:3306/shop"},
		},
		"a tool's own file": {files{"alembic.ini": "sqlalchemy.url = postgresql+psycopg2://ann:secret@localhost:5433/shop"}, []string{shop}},
	} {
		root := t.TempDir()
		for path, text := range c.files {
			path = filepath.Join(root, path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		found := InProject(root, []string{"OUTER=shop", "OTHER_DB_DATABASE=other"})
		got := slices.Compact(inWords(found.Addresses...))
		for range found.Faults {
			got = append(got, "fault")
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q (%q)", name, got, c.want, found.Faults)
		}
	}
}

func TestWhereAClientGoes(t *testing.T) {
	for command, want := range map[string]string{
		"psql -h localhost -p 5433 -U ann shop -c x":                     "postgres 127.0.0.1:5433/shop ann from-env",
		"psql postgres://bob:pw@localhost/shop":                          "postgres 127.0.0.1:5544/shop bob pw",
		"psql postgres://bob:pw@localhost:5432/shop":                     "postgres 127.0.0.1:5432/shop bob pw",
		"psql -d shop ann":                                               "postgres 127.0.0.1:5544/shop ann from-env",
		"psql service=prod":                                              "",
		"pg_restore --clean --create -d postgres shop.dump":              "",
		"mysql -uroot -ppw -h 127.0.0.1 -P3307 shop -e x":                "mysql 127.0.0.1:3307/shop root pw",
		"mariadb -S /srv/my.sock shop":                                   "mysql /srv/my.sock/shop",
		"mysql --login-path=prod shop":                                   "",
		"redis-cli -p 6380 -a pw -n 2 flushdb":                           "redis 127.0.0.1:6380  pw",
		"valkey-cli -u redis://far.example.com get a":                    "redis far.example.com:6379",
		"mongosh localhost:27018/shop --eval x":                          "mongodb 127.0.0.1:27018/shop",
		"mongoimport --host=localhost:27018 --db shop --drop":            "mongodb 127.0.0.1:27018/shop",
		"/opt/mysql/bin/mysql -h localhost -P 3307 -S /srv/my.sock shop": "mysql /srv/my.sock/shop",
		"/opt/mysql/bin/mysql -h localhost -P 3307 shop":                 "mysql 127.0.0.1:3306/shop",
		"mariadb -h localhost -P 3307 shop":                              "mysql 127.0.0.1:3307/shop",
		"mongosh --eval db.dropDatabase()":                               "mongodb 127.0.0.1:27017/test",
		"mongosh far.example.com --eval x":                               "",
		"mongorestore --drop dump/":                                      "",
		"ls":                                                             "",
	} {
		got := ""
		if a, isKnown := OfClient(strings.Fields(command), []string{"PGPASSWORD=from-env", "PGPORT=5544"}); isKnown {
			got = inWords(a)[0]
		}
		if got != want {
			t.Errorf("%s goes to %q, want %q", command, got, want)
		}
	}
}
