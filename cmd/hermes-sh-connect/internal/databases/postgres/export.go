package postgres

import (
	"bufio"
	"fmt"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// Export prints a script that psql loads into an empty database, whatever that is called.
func Export(out *bufio.Writer, content objects.Content, _ string, version objects.Set) error {
	definitions := definitionsOf(version)
	early, late := phasesOf(version, definitions)
	makeAll := func(names []string) {
		for _, name := range names {
			if d := definitions[name]; d.Create != "" && d.Kind != kindDatabase && d.Kind != kindSetting {
				fmt.Fprintf(out, "%s\n\n", d.making())
			}
		}
	}
	fmt.Fprintf(out, "SET client_encoding = UTF8;\n%s;\n\n", settings)
	makeAll(early)
	for _, name := range early {
		if err := exportRows(out, content, definitions[name], version[name].Rows); err != nil {
			return err
		}
	}
	makeAll(late)
	for _, name := range inOrder(version, definitions) {
		switch d := definitions[name]; {
		case d.IsFilled:
			fmt.Fprintf(out, "REFRESH MATERIALIZED VIEW %s;\n", d.Relation)
		case d.Kind == kindPosition:
			fmt.Fprintf(out, "%s;\n", d.positioning())
		case d.Kind == kindGrants && version[name].Needs[0] != objects.Root:
			fmt.Fprintf(out, "REVOKE ALL ON %s FROM PUBLIC;\n%s",
				d.Target, granting(access{Target: d.Target}, d.Grants))
		}
	}
	return nil
}

func exportRows(out *bufio.Writer, content objects.Content, d definition, rows *objects.Rows) error {
	switch {
	case rows == nil:
		return nil
	case d.Kind == kindLargeObjects:
		return rows.Each(content, func(row objects.Row) error {
			_, err := out.WriteString(makingLargeObject(row))
			return err
		})
	}
	fmt.Fprintf(out, "COPY %s%s FROM stdin;\n", d.Relation, columnList(rows.Columns))
	err := printRows(out, content, rows)
	fmt.Fprint(out, "\\.\n\n")
	return err
}
