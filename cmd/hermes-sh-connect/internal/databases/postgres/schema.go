package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// This file finds the definitions of a database's objects.

// The OIDs of the catalogs that objects are looked up in.
const (
	catalogOfRelations = 1259
	catalogOfDatabases = 1262
	catalogOfSchemas   = 2615
)

const publicSchema = "schema public"

// ownObjectsQuery gives what pg_dump leaves out, or gives only in so far as it differs from a new database.
const ownObjectsQuery = `
WITH this AS (SELECT *, to_jsonb(d) AS facts FROM pg_database d WHERE datname = current_database())
SELECT 'the database', 'DATABASE',
	format('CREATE DATABASE %I OWNER %I TEMPLATE template0 ENCODING %L LC_COLLATE %L LC_CTYPE %L CONNECTION LIMIT %s',
		datname, pg_get_userbyid(datdba), pg_encoding_to_char(encoding), datcollate, datctype, datconnlimit)
	|| CASE facts->>'datlocprovider'
		WHEN 'i' THEN format(' LOCALE_PROVIDER icu ICU_LOCALE %L', coalesce(facts->>'datlocale', facts->>'daticulocale'))
		WHEN 'b' THEN format(' LOCALE_PROVIDER builtin BUILTIN_LOCALE %L', facts->>'datlocale')
		WHEN 'c' THEN ' LOCALE_PROVIDER libc' ELSE '' END,
	format('DROP DATABASE %I;', datname), pg_get_userbyid(datdba)::text, 1262::oid, oid FROM this
UNION ALL SELECT 'comment on the database', 'SETTING', format('COMMENT ON DATABASE %I IS %L;', datname, description),
	'', pg_get_userbyid(datdba), 0, 0 FROM this JOIN pg_shdescription ON objoid = oid AND classoid = 1262
UNION ALL SELECT 'schema public', 'SCHEMA', 'CREATE SCHEMA IF NOT EXISTS public;', 'DROP SCHEMA public;',
	pg_get_userbyid(nspowner), 2615, oid FROM pg_namespace WHERE nspname = 'public'
UNION ALL SELECT 'comment on schema public', 'COMMENT', format('COMMENT ON SCHEMA public IS %L;', description), '',
	pg_get_userbyid(nspowner), 0, 0
	FROM pg_namespace JOIN pg_description ON objoid = oid AND classoid = 2615 WHERE nspname = 'public'
UNION ALL SELECT 'setting ' || key || coalesce(' of ' || rolname, ''), 'SETTING',
	format('%s SET %s TO %s;', subject, key, CASE
		WHEN key !~ '^(search_path|temp_tablespaces|.*_preload_libraries)$' THEN quote_literal(value)
		WHEN value IN ('', '""') THEN '''''' ELSE value END),
	format('%s RESET %s;', subject, key),
	-- A setting that the server does not know, or keeps for administrators, needs one of those.
	CASE WHEN EXISTS (SELECT FROM pg_settings WHERE lower(name) = lower(key) AND context = 'user')
		THEN coalesce(rolname, pg_get_userbyid(datdba)) ELSE pg_get_userbyid(10) END, 0, 0
	FROM this JOIN pg_db_role_setting ON setdatabase = this.oid LEFT JOIN pg_roles r ON r.oid = setrole,
	unnest(setconfig) AS setting, split_part(setting, '=', 1) AS key, substr(setting, length(key) + 2) AS value,
	format('ALTER %s DATABASE %I', 'ROLE ' || quote_ident(rolname) || ' IN', datname) AS subject`

func (r *reading) addOwnObjects(ctx context.Context) error {
	found, err := list[struct {
		Name, Kind, Create, Drop, Owner string
		Catalog, OID                    uint32
	}](ctx, r.conn, ownObjectsQuery)
	for _, o := range found {
		d := definition{Kind: o.Kind, Create: o.Create, Drop: o.Drop, Owner: o.Owner, Catalog: o.Catalog, OID: o.OID}
		needs := []string{objects.Root}
		switch o.Kind {
		case kindDatabase:
			needs = nil
		case "COMMENT":
			needs = []string{publicSchema}
		}
		r.add(o.Name, d, needs)
	}
	return err
}

// addDumped adds the objects that pg_dump defines. It is spared if the catalogs are proven to be unchanged.
func (r *reading) addDumped(ctx context.Context, tables []table) error {
	if mark := r.marks.ofCatalogs(); mark != "" && mark == r.Previous[objects.Root].Mark {
		for name, o := range r.Previous {
			if d := definitionOf(o); d.Position > 0 {
				r.add(name, d, o.Needs)
			}
		}
		return nil
	}
	entries, err := r.dump(ctx, tables)
	entries = attachingLate(slices.DeleteFunc(entries, entry.isLeftOut))
	names, isTaken := map[int]string{}, map[string]bool{}
	for _, e := range entries {
		name := e.name()
		if isTaken[name] || strings.HasPrefix(e.Kind, "OPERATOR") {
			name += " " + e.Drop
		}
		names[e.id], isTaken[name] = name, true
	}
	for i, e := range entries {
		needs := []string{objects.Root}
		if e.schema == "public" || e.Kind == kindExtension && strings.HasSuffix(e.Create, " SCHEMA public;") {
			needs = []string{publicSchema}
		}
		for _, id := range e.needs {
			if names[id] != "" && !slices.Contains(needs, names[id]) {
				needs = append(needs, names[id])
			}
		}
		e.Position = i + 1
		e.Name, _, _ = strings.Cut(e.tag, "(")
		r.add(names[e.id], e.definition, needs)
	}
	return err
}

// addOwnersOfExtensions adds what pg_dump does not say of them.
func (r *reading) addOwnersOfExtensions(ctx context.Context) error {
	const query = "SELECT extname::text, pg_get_userbyid(extowner)::text FROM pg_extension"
	found, err := list[struct{ Name, Owner string }](ctx, r.conn, query)
	for _, extension := range found {
		if d := r.definitions["extension "+extension.Name]; d != nil {
			d.Owner = extension.Owner
		}
	}
	return err
}

// attachingLate has each partition attached once it has its own indexes. The server would otherwise give it copies of
// those that its table has, whose names are then in the way.
func attachingLate(entries []entry) []entry {
	var attachments, rest []entry
	afterIndexes := 0
	for _, e := range entries {
		if e.Kind == "TABLE ATTACH" {
			e.IsLate = true
			attachments = append(attachments, e)
			continue
		}
		if rest = append(rest, e); !e.IsLate || e.Kind == "INDEX" || e.Kind == "CONSTRAINT" {
			afterIndexes = len(rest)
		}
	}
	return slices.Insert(rest, afterIndexes, attachments...)
}

func (r *reading) dump(ctx context.Context, tables []table) ([]entry, error) {
	var snapshot string
	if err := r.conn.QueryRow(ctx, "SELECT pg_export_snapshot()").Scan(&snapshot); err != nil {
		return nil, err
	}
	args := []string{
		"--schema-only", "--format=custom", "--encoding=UTF8", "--no-subscriptions", "--snapshot=" + snapshot,
		fmt.Sprint("--lock-wait-timeout=", tool.Patience.Milliseconds()),
	}
	for _, t := range tables {
		// It would fail at a table that it may not lock.
		if !t.MaySelect {
			args = append(args, "--exclude-table="+quote(t.Schema)+"."+quote(t.Name))
		}
	}
	var archive bytes.Buffer
	tools := r.server.Tools(r.name)
	tools.Package = "PostgreSQL's pg_dump"
	err := tools.Run(ctx, func(a database.Address) tool.Call {
		call := tool.PostgresCall("pg_dump", a, args...)
		call.Stdout = &archive
		return call
	})
	if err != nil {
		return nil, err
	}
	r.server.Made.Add(1)
	return readArchive(archive.Bytes())
}

// isLeftOut reports what is no object, and what is found by other means.
func (e entry) isLeftOut() bool {
	switch {
	case wild.OneOf(e.Kind, "ENCODING", "STDSTRINGS", "SEARCHPATH", "DATABASE*", "ACL"):
		return true
	case e.Kind == "COMMENT":
		return wild.OneOf(e.tag, "EXTENSION *", "DATABASE *", "SCHEMA public")
	}
	return e.Kind == "SCHEMA" && e.tag == "public"
}

func (e entry) name() string { return strings.ToLower(e.Kind) + " " + plainName(e.schema, e.tag) }

// plainName returns a name as a person would write it.
func plainName(schema, name string) string {
	if schema == "" || schema == "public" {
		return name
	}
	return schema + "." + name
}
