package mysql

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// Export prints a script that the engine's client loads into an empty database, whatever that is called.
func Export(out *bufio.Writer, content objects.Content, _ string, version objects.Set) error {
	print := func(statement string) error {
		_, err := fmt.Fprintf(out, "%s\n;;\n", statement)
		return err
	}
	fmt.Fprintf(out, "DELIMITER ;;\n%s\n;;\n", settings)
	all := inOrder(version, kindSequence, kindTable, kindPosition, kindFunction, "PROCEDURE", "EVENT", kindTrigger)
	for _, d := range slices.Concat(all, viewsInOrder(version)) {
		if d.Create == "" {
			continue
		}
		for _, statement := range d.making() {
			_ = print(statement) // The writer keeps its first error.
		}
		if rows := version[nameOf(d.Kind, d.Name)].Rows; rows != nil {
			if err := insertAll(d.Name, content, rows, print); err != nil {
				return err
			}
		}
	}
	return nil
}

// viewsInOrder puts each view after those whose name is in its definition.
func viewsInOrder(version objects.Set) (ordered []definition) {
	views, needing := inOrder(version, kindView), objects.Set{}
	var names []string
	for _, d := range views {
		var needs []string
		for _, other := range views {
			if strings.Contains(string(d.Create), quote(other.Name)) {
				needs = append(needs, other.Name)
			}
		}
		names, needing[d.Name] = append(names, d.Name), d.object(needs...)
	}
	for _, name := range needing.InOrder(names) {
		ordered = append(ordered, definitionOf(needing[name]))
	}
	return ordered
}
