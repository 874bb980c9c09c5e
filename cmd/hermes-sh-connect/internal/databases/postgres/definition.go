package postgres

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// definition is that of one object.
type definition struct {
	// Kind is as pg_dump has it, or one of this package's own.
	Kind   string `json:"kind"`
	Create string `json:"create,omitempty"`
	Drop   string `json:"drop,omitempty"`
	Owner  string `json:"owner,omitempty"`

	Tablespace   string `json:"tablespace,omitempty"`
	AccessMethod string `json:"method,omitempty"`
	// IsLate says that it is made after the rows have been loaded.
	IsLate bool `json:"late,omitempty"`
	// Position is its place in pg_dump's order, from one. What does not come from pg_dump has none.
	Position int `json:"position,omitempty"`
	// Catalog and OID are where the server had it when it was read, and Name is what a statement calls it.
	Catalog uint32 `json:"catalog,omitempty"`
	OID     uint32 `json:"oid,omitempty"`
	Name    string `json:"name,omitempty"`

	// Relation is the quoted name of a table or a sequence, and Filter picks the rows that are not an extension's own.
	Relation string `json:"relation,omitempty"`
	Filter   string `json:"filter,omitempty"`
	// IsFilled says that a materialized view has been refreshed.
	IsFilled bool `json:"filled,omitempty"`
	// Target is what a GRANT calls it.
	Target string  `json:"target,omitempty"`
	Grants []grant `json:"grants,omitempty"`
	// Value is that of a sequence, and IsGiven says that this number has been given out.
	Value   int64 `json:"value,omitempty"`
	IsGiven bool  `json:"given,omitempty"`
}

// The kinds that pg_dump does not give, and those of its own that need special care.
const (
	kindDatabase     = "DATABASE"
	kindSetting      = "SETTING"
	kindGrants       = "GRANTS"
	kindPosition     = "SEQUENCE POSITION"
	kindLargeObjects = "LARGE OBJECTS"
	kindTable        = "TABLE"
	kindExtension    = "EXTENSION"
	kindMaterialized = "MATERIALIZED VIEW"
)

var majorKinds = wild.Set{"TABLE", "*VIEW", "FUNCTION", "PROCEDURE", "TYPE", "SCHEMA", "EXTENSION", "FOREIGN TABLE"}

func definitionOf(o objects.Object) definition { return objects.DefinitionOf[definition](o) }

// object returns one that has this definition, and no rows yet.
func (d definition) object(needs ...string) objects.Object {
	o := objects.Define(d, d.body(), d.Owner)
	o.IsMinor, o.Owner, o.Needs = !majorKinds.Has(d.Kind), d.Owner, needs
	return o
}

// castArray is how the server spells a list of varchar constants at first. Once it has read that back, the cast is on
// each of them.
var (
	castArray    = regexp.MustCompile(`\((ARRAY\[(?:'(?:[^']|'')*'::character varying(?:, )?)+\])\)::text\[\]`)
	castConstant = regexp.MustCompile(`'(?:[^']|'')*'::character varying`)
)

// body returns all that can be changed only by making the object anew.
func (d definition) body() string {
	if d.Kind == kindDatabase {
		return ""
	}
	text := d.Create
	if strings.Contains(text, "::text[]") {
		text = castArray.ReplaceAllStringFunc(text, func(array string) string {
			return castConstant.ReplaceAllString(castArray.FindStringSubmatch(array)[1], "($0)::text")
		})
	}
	return text + "\x00" + d.Tablespace + "\x00" + d.AccessMethod
}

// makingAsOwner is for an extension, which belongs for good to whoever makes it. If its owner may no longer do that,
// the user does, so that the tables come back. The check afterwards then finds the other owner.
const makingAsOwner = `DO $as_owner$ BEGIN
	SET LOCAL ROLE %[1]s; %[2]s RESET ROLE;
EXCEPTION WHEN insufficient_privilege THEN %[2]s
END $as_owner$;`

// making returns the statements that make the object.
func (d definition) making() string {
	text := d.Create
	if d.Kind == kindExtension && d.Owner != "" {
		return fmt.Sprintf(makingAsOwner, quote(d.Owner), text)
	}
	if d.Tablespace != "" {
		text = "SET default_tablespace = " + quote(d.Tablespace) + ";\n" + text + "\nSET default_tablespace = '';"
	}
	if d.AccessMethod != "" && d.AccessMethod != "heap" {
		text = "SET default_table_access_method = " + quote(d.AccessMethod) + ";\n" + text +
			"\nSET default_table_access_method = heap;"
	}
	return text + d.owning()
}

// ownedKinds have an owner of their own. Any other has that of its table.
var ownedKinds = wild.Set{
	"TABLE", "*VIEW", "SEQUENCE", "FUNCTION", "PROCEDURE", "AGGREGATE", "TYPE", "DOMAIN", "SCHEMA", "DATABASE",
	"COLLATION",
	"CONVERSION", "OPERATOR*", "TEXT SEARCH DICTIONARY", "TEXT SEARCH CONFIGURATION", "FOREIGN TABLE", "SERVER",
	"FOREIGN DATA WRAPPER", "EVENT TRIGGER", "PUBLICATION", "STATISTICS",
}

// owning returns the statement that gives the object to its owner, after a newline, or "".
func (d definition) owning() string {
	what, isDropped := strings.CutPrefix(d.Drop, "DROP ")
	if !isDropped || d.Owner == "" || !ownedKinds.Has(d.Kind) {
		return ""
	}
	what = strings.TrimSuffix(strings.TrimSuffix(what, ";"), " CASCADE")
	return "\nALTER " + what + " OWNER TO " + quote(d.Owner) + ";"
}

// replacing returns the statement that changes the object in place, or "" if its kind has none.
func (d definition) replacing() string {
	if !wild.OneOf(d.Kind, "FUNCTION", "PROCEDURE", "VIEW") {
		return ""
	}
	return "CREATE OR REPLACE " + strings.TrimPrefix(d.Create, "CREATE ") + d.owning()
}

// namePattern matches a name that may be quoted, with all that stands between its parts.
const namePattern = `((?:"[^"]*"|[^"])+?)`

// opposites has, for the statements that pg_dump gives no opposite of, a pattern and that opposite.
var opposites = []struct {
	pattern  *regexp.Regexp
	opposite string
}{
	{regexp.MustCompile(`^COMMENT ON ` + namePattern + ` IS E?'`), "COMMENT ON $1 IS NULL;"},
	{regexp.MustCompile(`^ALTER TABLE ` + namePattern + ` ENABLE ROW`), "ALTER TABLE $1 DISABLE ROW LEVEL SECURITY;"},
	{regexp.MustCompile(`^ALTER SEQUENCE ` + namePattern + ` OWNED BY `), "ALTER SEQUENCE $1 OWNED BY NONE;"},
	{regexp.MustCompile(`^ALTER TABLE ` + namePattern + ` ADD GENERATED `), "ALTER TABLE $1 DROP IDENTITY;"},
	{
		regexp.MustCompile(`^ALTER TABLE ONLY ` + namePattern + ` ATTACH PARTITION ` + namePattern + ` (FOR|DEFAULT)`),
		"ALTER TABLE $1 DETACH PARTITION $2;",
	},
}

var defaultGrant = regexp.MustCompile(
	`^` + namePattern + ` (GRANT|REVOKE) (.*) (?:TO|FROM) (.*?)( WITH GRANT OPTION)?;$`)

// dropping returns the statements that remove the object. There are none for what only goes together with another.
func (d definition) dropping() string {
	if d.Drop != "" {
		return d.Drop
	}
	for _, o := range opposites {
		if match := o.pattern.FindStringSubmatchIndex(d.Create); match != nil {
			return string(o.pattern.ExpandString(nil, o.opposite, d.Create, match))
		}
	}
	if d.Kind != "DEFAULT ACL" {
		return ""
	}
	text := ""
	for _, line := range slices.Backward(strings.Split(d.Create, "\n")) {
		if parts := defaultGrant.FindStringSubmatch(line); parts != nil && parts[2] == "GRANT" {
			text += parts[1] + " REVOKE " + parts[3] + " FROM " + parts[4] + ";\n"
		} else if parts != nil {
			text += parts[1] + " GRANT " + parts[3] + " TO " + parts[4] + ";\n"
		}
	}
	return text
}
