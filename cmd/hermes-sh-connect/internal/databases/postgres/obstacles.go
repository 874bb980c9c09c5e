package postgres

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// This file finds what the user could destroy, but not make again.

// powers are the user's.
type powers struct {
	MayCreateDatabase bool
	// Roles are those that it can act as.
	Roles []string
	// BarredExtensions are those that are installed, and that it could not install.
	BarredExtensions []string
	HasTimescale     bool
}

const powersQuery = `SELECT rolcreatedb OR rolsuper,
	(SELECT array_agg(rolname::text) FROM pg_roles WHERE pg_has_role(oid, 'USAGE')),
	(SELECT array_agg(extname::text) FROM pg_extension WHERE extname <> 'plpgsql' AND NOT me.rolsuper AND NOT (
		pg_has_role(extowner, 'USAGE') AND has_database_privilege(current_database(), 'CREATE'))),
	EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb')
FROM pg_roles me WHERE rolname = current_user`

func (r *reading) obstacles(ctx context.Context, tables []table) (all []objects.Obstacle, _ error) {
	found, err := list[powers](ctx, r.conn, powersQuery)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	p := found[0]
	if p.HasTimescale {
		all = append(all, objects.Obstacle{Harm: objects.ToRows, Reason: "TimescaleDB's tables cannot be made again"})
	}
	for _, t := range tables {
		all = append(all, t.obstacles()...)
	}
	for _, name := range slices.Sorted(maps.Keys(r.definitions)) {
		all = append(all, r.obstaclesOf(name, p)...)
	}
	if !p.MayCreateDatabase {
		all = append(all, objects.Obstacle{
			Harm: objects.ToDatabase, Reason: "its user may not create a database", Fix: "give that user CREATEDB",
		})
	}
	if !slices.Contains(p.Roles, r.definitions[objects.Root].Owner) {
		// Only its owner can drop it.
		all = slices.DeleteFunc(all, func(o objects.Obstacle) bool { return o.Harm == objects.ToDatabase })
	}
	return all, nil
}

func (t table) obstacles() []objects.Obstacle {
	o := objects.Obstacle{Harm: objects.ToRows, Names: []string{t.Name}, Fix: objects.AsAdministrator}
	isReached := t.MayDestroy || t.IsReachedByCascade
	why := t.WhyNotRestorable
	switch {
	case t.Kind != "r", t.isReadable() && (why == "" || !isReached):
		return nil
	case !t.isReadable():
		why = "may not read all of"
	}
	switch {
	case t.IsReachedByCascade:
		o.Names = nil
	case !isReached && t.MayDrop:
		o.Harm = objects.ToObjects
	case !isReached:
		o.Harm = objects.ToDatabase
	}
	o.Reason = fmt.Sprintf("its user %s the table %s", why, plainName(t.Schema, t.Name))
	return []objects.Obstacle{o}
}

func (r *reading) obstaclesOf(name string, p powers) []objects.Obstacle {
	d := r.definitions[name]
	isOthers := d.Owner != "" && !slices.Contains(p.Roles, d.Owner)
	isBarred := d.Kind == kindExtension && slices.Contains(p.BarredExtensions, d.Name)
	// Each new database has the schema public.
	if !isOthers && !isBarred || name == publicSchema || name == "comment on "+publicSchema {
		return nil
	}
	o := objects.Obstacle{Harm: objects.ToDatabase, Names: []string{d.Name}, Fix: objects.AsAdministrator}
	o.Reason, o.IsBeyondCascade = "its user may not make the "+name+" again", isBarred
	// Whoever owns what it needs, such as its schema, can take it away with that.
	for _, need := range r.found[name].Needs {
		if needed := r.definitions[need]; need != objects.Root && slices.Contains(p.Roles, needed.Owner) {
			if o.Harm = objects.ToObjects; needed.Kind != "SCHEMA" {
				o.Names = append(o.Names, needed.Name)
			}
		}
	}
	return []objects.Obstacle{o}
}
