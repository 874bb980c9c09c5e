package review

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/sqlite"
)

// This file says what became of the tables in a SQLite database, from the versions of its file.

const (
	// sqlitePatience is how long all of a review's comparisons may take.
	// The net effect comes first, and then the latest commands.
	sqlitePatience = 2 * time.Second
	largestSQLite  = 200 << 20
)

var sqliteNames = wild.Set{"*.db", "*.sqlite", "*.sqlite3", "*.db3"}

func (r *Report) addSQLite() {
	isDatabase := func(c journal.Change) bool {
		return c.Kind == journal.Modified && c.IsRecorded() &&
			sqliteNames.Has(c.Path) && paths.Within(c.Path, r.Project)
	}
	if !slices.ContainsFunc(r.Changes, isDatabase) {
		return
	}
	differ, err := r.Differ()
	if err != nil {
		return // The file's own row says what there is to say.
	}
	defer differ.Close()
	ctx, cancel := context.WithTimeout(context.Background(), sqlitePatience)
	defer cancel()
	reportsOn := func(changes []journal.Change) (reports []resource.Report) {
		for _, c := range changes {
			if ctx.Err() != nil || !isDatabase(c) {
				continue
			}
			if found, err := differ.tables(ctx, c, changes); err == nil && len(found) > 0 {
				ref := resource.Ref{Kind: string(database.SQLite), Name: c.Path}
				reports = append(reports, resource.Report{Ref: ref, Saved: c.Saved, Reason: c.Reason, Changes: found})
			}
		}
		return reports
	}
	r.Resources = append(r.Resources, reportsOn(r.Changes)...)
	for _, c := range slices.Backward(r.Commands) {
		c.Resources = append(c.Resources, reportsOn(c.Changes)...)
	}
}

// tables compares both sides of a database's change. Its log is among the changes, if that has changed too.
func (d *Differ) tables(ctx context.Context, main journal.Change, changes []journal.Change) ([]resource.Change, error) {
	dir, err := os.MkdirTemp("", "hermes-sh-review-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for _, c := range changes {
		suffix, isPart := strings.CutPrefix(c.Path, main.Path)
		if !isPart || suffix != "" && suffix != "-wal" {
			continue
		}
		before, after, err := d.sides(c, largestSQLite)
		err = errors.Join(err, os.WriteFile(dir+"/before"+suffix, before.Content, 0o600),
			os.WriteFile(dir+"/after"+suffix, after.Content, 0o600))
		if err != nil {
			return nil, err
		}
	}
	before, beforeErr := sqlite.Summarize(ctx, dir+"/before")
	after, afterErr := sqlite.Summarize(ctx, dir+"/after")
	return resource.Compare(before, after, time.Now()), errors.Join(beforeErr, afterErr)
}
