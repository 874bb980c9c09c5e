package mysql

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// definition is that of one object.
type definition struct {
	// Kind is what a statement calls it, or kindPosition.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Create bytes  `json:"create,omitempty"`
	// Gist stands for that of a view, which the server spells otherwise while one of its tables is missing.
	Gist bytes `json:"-"`
	// Settings is the statement that sets what held when it was made.
	Settings string `json:"settings,omitempty"`
	Definer  string `json:"definer,omitempty"`
	// Table, Event and Order are those of a trigger.
	Table string `json:"table,omitempty"`
	Event string `json:"event,omitempty"`
	Order int    `json:"order,omitempty"`
	// Engine is a table's.
	Engine string `json:"engine,omitempty"`
}

const (
	kindDatabase = "DATABASE"
	kindTable    = "TABLE"
	kindSequence = "SEQUENCE"
	kindView     = "VIEW"
	kindTrigger  = "TRIGGER"
	kindFunction = "FUNCTION"
	// kindPosition is the next number of a table or a sequence. Its Create sets that.
	kindPosition = "POSITION"
)

// bytes is a text that JSON keeps whole, though it may not be UTF-8.
type bytes string

func (b bytes) MarshalText() ([]byte, error) { return []byte(strconv.Quote(string(b))), nil }

func (b *bytes) UnmarshalText(quoted []byte) error {
	text, err := strconv.Unquote(string(quoted))
	*b = bytes(text)
	return err
}

func definitionOf(o objects.Object) definition { return objects.DefinitionOf[definition](o) }

func nameOf(kind, name string) string { return strings.ToLower(kind) + " " + name }

// spelledOut is what MySQL adds to a column once it has read its own definition of that back.
var spelledOut = regexp.MustCompile(` CHARACTER SET \w+( COLLATE )`)

func (d definition) object(needs ...string) objects.Object {
	o := objects.Define(d, spelledOut.ReplaceAllString(string(cmp.Or(d.Gist, d.Create)), "$1"))
	o.Needs, o.IsMinor = needs, d.Kind == kindTrigger || d.Kind == kindDatabase || d.Kind == kindPosition
	return o
}

// making returns the statements that make the object, and leave the connection's settings as they were.
func (d definition) making() []string {
	if d.Settings == "" {
		return []string{string(d.Create)}
	}
	return []string{d.Settings, string(d.Create), settings}
}

func (d definition) dropping() string { return "DROP " + d.Kind + " IF EXISTS " + quote(d.Name) }

// under returns the statement that makes a table under another name, and the constraints that it then lacks. Their
// names are taken for as long as the old table is there.
func (d definition) under(name string) (create string, constraints []string) {
	lines := strings.Split(string(d.Create), "\n")
	create = "CREATE TABLE " + quote(name) + " ("
	for _, line := range lines[1:] {
		if strings.HasPrefix(line, "  CONSTRAINT `") {
			constraints = append(constraints, "ADD "+strings.TrimSuffix(line, ","))
			continue
		}
		if strings.HasPrefix(line, ")") {
			create = strings.TrimSuffix(create, ",")
		}
		create += "\n" + line
	}
	return create, constraints
}
