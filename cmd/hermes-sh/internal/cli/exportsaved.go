package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
)

// exportable is a file or a resource that was saved before a command.
type exportable struct {
	// names are those by which it can be asked for. The first is shown.
	names      []string
	wasChanged bool
	print      func() error
}

// exportSaved prints one of them. It needs no name if the command changed only one.
func exportSaved(in *invocation) error {
	id, name := in.Operand(0), in.Operand(1)
	all, err := in.savedBefore(id)
	if err != nil {
		return err
	}
	path := in.path(name)
	meant := slices.DeleteFunc(slices.Clone(all), func(e exportable) bool {
		if name == "" {
			return !e.wasChanged
		}
		return !slices.Contains(e.names, name) && !slices.Contains(e.names, path)
	})
	switch {
	case len(meant) == 1:
		return meant[0].print()
	case len(all) == 0:
		return fmt.Errorf("nothing was saved before command %s", id)
	case len(meant) == 0:
		meant = all
	}
	var names []string
	for _, e := range meant[:min(len(meant), previewLines)] {
		names = append(names, display.Words(e.names[:1]))
	}
	return usagef("name one of the things that were saved before that command: %s", strings.Join(names, ", "))
}

func (in *invocation) savedBefore(id string) (all []exportable, err error) {
	sessions := in.sessions()
	i := slices.IndexFunc(sessions, func(s *journal.Session) bool { return s.Command(id) != nil })
	if i < 0 {
		return nil, fmt.Errorf("no session has a command %s; `hermes-sh review` shows their ids", display.Text(id))
	}
	session, err := in.guard.Journal().Load(sessions[i].ID)
	if err != nil {
		return nil, err
	}
	id = cmp.Or(session.Command(id).Within, id)
	resources, err := in.guard.Journal().Resources(session.ID).Before(id)
	for _, r := range resources {
		names := []string{r.Name, r.String(), filepath.Base(r.Name), r.Kind, strings.Fields(r.Name)[0]}
		all = append(all, exportable{names, r.WasChanged, func() error { return kinds.Print(os.Stdout, r) }})
	}
	for _, c := range session.Changes().ByCommand[id] {
		if path := cmp.Or(c.From, c.Path); !c.Folder && c.Kind != journal.Created {
			print := func() error { return in.printBefore(session, c) }
			all = append(all, exportable{[]string{in.short(path), path}, true, print})
		}
	}
	return all, err
}

func (in *invocation) printBefore(session *journal.Session, c journal.Change) error {
	versions, err := in.guard.Journal().Versions(session)
	if err != nil {
		return err
	}
	defer versions.Close()
	before, err := versions.Before(c, math.MaxInt64)
	if err == nil {
		_, err = os.Stdout.Write(before.Content)
	}
	return err
}
