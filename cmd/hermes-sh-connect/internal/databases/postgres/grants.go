package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// grant is one privilege of one role's.
type grant struct {
	// Privilege may name a column.
	Privilege string `json:"privilege"`
	Role      string `json:"role"`
	MayPassOn bool   `json:"option,omitempty"`
}

// access is who may do what with an object.
type access struct {
	Catalog, OID uint32
	Target       string
	// Usual are those that it has if nothing has been granted or revoked.
	Grants, Usual []grant
}

// accessQuery covers what the server itself has not made, and the schema public. Unless its parameter is true, it
// spares the lists of the objects on which nothing has been granted or revoked.
const accessQuery = `WITH object AS (
	SELECT 1259::oid AS catalog, oid, CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass AS target,
		relacl AS acl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner) AS usual
		FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND relpersistence <> 't'
	UNION ALL SELECT 1255, oid, 'ROUTINE ' || oid::regprocedure, proacl, acldefault('f', proowner)
		FROM pg_proc WHERE oid >= 16384
	UNION ALL SELECT 1247, oid, 'TYPE ' || oid::regtype, typacl, acldefault('T', typowner)
		FROM pg_type WHERE oid >= 16384 AND typcategory <> 'A'
	UNION ALL SELECT 2615, oid, 'SCHEMA ' || quote_ident(nspname), nspacl, acldefault('n', nspowner) FROM pg_namespace
	UNION ALL SELECT 1417, oid, 'FOREIGN SERVER ' || quote_ident(srvname), srvacl, acldefault('S', srvowner)
		FROM pg_foreign_server
	UNION ALL SELECT 1262, oid, 'DATABASE ' || quote_ident(datname), datacl, acldefault('d', datdba)
		FROM pg_database WHERE datname = current_database()
), list AS (
	SELECT catalog, oid, true AS is_usual, '' AS columns, usual AS acl FROM object
	UNION ALL SELECT catalog, oid, false, '', coalesce(acl, usual) FROM object
	UNION ALL SELECT 1259, attrelid, false, format(' (%I)', attname), attacl
		FROM pg_attribute WHERE attacl IS NOT NULL AND NOT attisdropped
), special AS (
	SELECT catalog, oid FROM object WHERE acl IS NOT NULL OR $1
	UNION SELECT 1259, attrelid FROM pg_attribute WHERE attacl IS NOT NULL
), item AS (
	SELECT catalog, oid, is_usual, columns, n, json_build_object('privilege', privilege || columns, 'option', option,
		'role', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(grantee)) END) AS granted
	FROM list JOIN special USING (catalog, oid),
		aclexplode(nullif(acl, '{}')) WITH ORDINALITY AS a(grantor, grantee, privilege, option, n)
)
SELECT catalog, oid, target, json_agg(granted ORDER BY columns, n) FILTER (WHERE NOT is_usual),
	json_agg(granted ORDER BY n) FILTER (WHERE is_usual)
FROM object LEFT JOIN item USING (catalog, oid) GROUP BY 1, 2, 3`

func grantsName(target string) string {
	kind, name, _ := strings.Cut(target, " ")
	return "grants on " + strings.ToLower(kind) + " " + name
}

// addGrants adds an object for the grants of each one that has others than the usual.
func (r *reading) addGrants(ctx context.Context) error {
	all, err := list[access](ctx, r.conn, accessQuery, false)
	for _, a := range all {
		name := r.names[place{a.Catalog, a.OID}]
		if name == "" {
			continue
		}
		r.definitions[name].Target = a.Target
		if lines := linesOf(a.Grants); !slices.Equal(lines, linesOf(a.Usual)) {
			o := objects.Define(definition{Kind: kindGrants, Target: a.Target, Grants: a.Grants}, lines...)
			o.IsMinor, o.Needs = true, []string{name}
			r.found[grantsName(a.Target)] = o
		}
	}
	return err
}

func linesOf(grants []grant) (lines []string) {
	for _, g := range grants {
		lines = append(lines, fmt.Sprint(g))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// setGrants gives some targets the grants that they have in a version. It goes by what they have now, since a new
// object may have been given more than the usual.
func setGrants(ctx context.Context, conn *pgx.Conn, targets map[string]bool, version objects.Set) error {
	if len(targets) == 0 {
		return nil
	}
	all, err := list[access](ctx, conn, accessQuery, true)
	if err != nil {
		return err
	}
	script := ""
	for _, a := range all {
		wanted := a.Usual
		if o, areSpecial := version[grantsName(a.Target)]; areSpecial {
			wanted = definitionOf(o).Grants
		}
		if targets[a.Target] && !slices.Equal(linesOf(a.Grants), linesOf(wanted)) {
			script += granting(a, wanted)
		}
	}
	_, err = conn.Exec(ctx, script)
	return err
}

func granting(a access, wanted []grant) (script string) {
	for _, g := range a.Grants {
		if !slices.Contains(wanted, g) {
			script += fmt.Sprintf("REVOKE %s ON %s FROM %s CASCADE;\n", g.Privilege, a.Target, g.Role)
		}
	}
	for _, g := range wanted {
		script += fmt.Sprintf("GRANT %s ON %s TO %s", g.Privilege, a.Target, g.Role)
		if g.MayPassOn {
			script += " WITH GRANT OPTION"
		}
		script += ";\n"
	}
	return script
}
