package review

import (
	"slices"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/gather/keystores"
	"github.com/hermes-sh/hermes-sh/internal/record/digests"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file finds what a view of a session must mask: the secrets of today, those that the session noted,
// and those in the versions that it saved of the files that hold some.

// projectSecrets are those of one project, as they are now.
type projectSecrets struct {
	known   []secrets.Secret
	holders keystores.Holders
}

// searchingOnce returns a function that searches each project only once. It may be used concurrently.
func searchingOnce(placesOf func(project string) keystores.Places) func(project string) projectSecrets {
	var mu sync.Mutex
	byProject := map[string]projectSecrets{}
	return func(project string) projectSecrets {
		mu.Lock()
		defer mu.Unlock()
		if _, isSearched := byProject[project]; !isSearched {
			places := placesOf(project)
			byProject[project] = projectSecrets{keystores.Find(places).All(), keystores.HoldersIn(places)}
		}
		return byProject[project]
	}
}

// finderFor returns one that knows a session's secrets, and some more. It can be used even with an error.
func (s shared) finderFor(session *journal.Session, more []secrets.Secret) (*secrets.Finder, error) {
	known := slices.Concat(s.secretsOf(string(session.Project)).known, more)
	return digests.Of(s.sessions, session.ID).Extend(secrets.NewFinder(known, nil))
}

// maskSecrets masks the report's own texts, and readies it to mask all else.
func (s shared) maskSecrets(r *Report) {
	r.holders = s.secretsOf(r.Project).holders
	saved, savedErr := r.secretsInSavedFiles()
	var notedErr error
	r.finder, notedErr = s.finderFor(r.session, saved)
	for _, err := range []error{savedErr, notedErr} {
		if err != nil {
			r.NotCovered = append(r.NotCovered, "a secret that has changed since may show: "+err.Error())
		}
	}
	for i := range r.Prompts {
		r.Prompts[i].Text = r.finder.Hide(r.Prompts[i].Text)
	}
	for _, c := range r.Commands {
		c.Text = r.finder.Hide(c.Text)
		c.Line = c.Text
		c.Whole = r.finder.Hide(c.Whole)
		c.Reason = r.finder.Hide(c.Reason)
		if c.MCP != nil {
			c.MCP = new(*c.MCP)
			c.MCP.Arguments = r.finder.Hide(c.MCP.Arguments)
		}
	}
}

// secretsInSavedFiles returns those on both sides of each command's change to a file that holds some.
func (r *Report) secretsInSavedFiles() (found []secrets.Secret, _ error) {
	var changes []journal.Change
	for _, c := range r.Commands {
		for _, change := range c.Changes {
			if r.holders.Has(change.Path) {
				changes = append(changes, change)
			}
		}
	}
	if len(changes) == 0 {
		return nil, nil
	}
	differ, err := r.Differ()
	if err != nil {
		return nil, err
	}
	defer differ.Close()
	for _, c := range changes {
		before, after, _ := differ.sides(c, maxShown) // A side that was not saved is empty, and its change says so.
		for _, side := range []journal.Version{before, after} {
			for _, s := range r.holders.SecretsIn(c.Path, string(side.Content)) {
				if !slices.Contains(found, s) {
					found = append(found, s)
				}
			}
		}
	}
	return found, nil
}
