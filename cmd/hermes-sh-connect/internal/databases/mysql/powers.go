package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// powers are what the user may do in one database.
type powers struct {
	user string
	// granted has the privileges on each table.
	// Those on all of the database are under "*", and the global ones under "".
	granted map[string][]string
	// isLogStrict says that only an administrator may make what the binary log cannot vouch for.
	isLogStrict bool
}

func (s *server) powersIn(ctx context.Context, database string) (p powers, err error) {
	const query = "SELECT CURRENT_USER() AS user, @@log_bin AND NOT @@log_bin_trust_function_creators AS strict"
	facts, err := s.query(ctx, query)
	if err != nil {
		return p, err
	}
	p = powers{facts[0]["user"], map[string][]string{}, facts[0]["strict"] == "1"}
	err = s.each(ctx, "SHOW GRANTS", new([]string), func(values [][]byte) error {
		p.add(string(values[0]), database)
		return nil
	})
	return p, err
}

var grantLine = regexp.MustCompile("^GRANT (.*?) ON (\\*|`(?:[^`]|``)*`)\\.(\\*|`(?:[^`]|``)*`) TO ")

// add takes one line of SHOW GRANTS.
func (p powers) add(line, database string) {
	parts := grantLine.FindStringSubmatch(line)
	if parts == nil {
		return
	}
	scope := unquote(parts[3])
	if parts[2] == "*" {
		scope = ""
	} else if !isLike(database, unquote(parts[2])) {
		return
	}
	for privilege := range strings.SplitSeq(parts[1], ",") {
		p.granted[scope] = append(p.granted[scope], strings.TrimSpace(privilege))
	}
}

func unquote(name string) string { return strings.ReplaceAll(strings.Trim(name, "`"), "``", "`") }

func isLike(name, pattern string) bool {
	expression := strings.NewReplacer(`\\_`, "_", `\\%`, "%", "_", ".", "%", ".*").Replace(regexp.QuoteMeta(pattern))
	isMatch, _ := regexp.MatchString("^"+expression+"$", name) // It has been quoted.
	return isMatch
}

func (p powers) has(scope string, privileges ...string) bool {
	return slices.ContainsFunc(p.granted[scope], func(granted string) bool {
		return granted == "ALL PRIVILEGES" || slices.Contains(privileges, granted)
	})
}

// may reports whether the user has a privilege on a table, or with "*", on all.
func (p powers) may(privilege, table string) bool {
	return p.has("", privilege) || p.has("*", privilege) || p.has(table, privilege)
}

// harmTo returns the least that destroys a table's rows.
func (p powers) harmTo(table string) objects.Harm {
	if p.may("DELETE", table) || p.may("UPDATE", table) {
		return objects.ToRows
	}
	return objects.ToObjects
}

var makingPrivileges = map[string]string{kindView: "CREATE VIEW", kindTrigger: "TRIGGER", "EVENT": "EVENT"}

func (p powers) mayMake(d definition) bool {
	privilege, isSpecial := makingPrivileges[d.Kind]
	if !isSpecial {
		privilege = "CREATE ROUTINE"
	}
	switch {
	case d.Definer != p.user && !p.has("", "SUPER", "SET USER", "SET_USER_ID", "SET_ANY_DEFINER"):
		return false
	case p.isLogStrict && (d.Kind == kindTrigger || d.Kind == kindFunction) && !p.has("", "SUPER"):
		return false
	case d.Kind == kindTrigger:
		return p.may(privilege, d.Table) && p.may("LOCK TABLES", "*")
	}
	return p.may(privilege, "*")
}

// obstacles returns those that hold for all of the database.
func (p powers) obstacles(isMariaDB bool) (all []objects.Obstacle) {
	lack := func(harm objects.Harm, privilege string) {
		if !p.may(privilege, "*") {
			reason := "its user lacks the privilege " + privilege
			all = append(all, objects.Obstacle{Harm: harm, Reason: reason, Fix: "grant it on all of the database"})
		}
	}
	// MySQL hides a table's triggers from a user without it.
	if !isMariaDB && p.harmTo("*") == objects.ToRows {
		lack(objects.ToRows, "TRIGGER")
	}
	if !p.may("DROP", "*") && !p.may("ALTER", "*") {
		return all
	}
	for _, privilege := range []string{"SELECT", "INSERT", "CREATE", "DROP", "ALTER", "LOCK TABLES", "TRIGGER"} {
		lack(objects.ToObjects, privilege)
	}
	lack(objects.ToDatabase, "EVENT")
	return all
}
