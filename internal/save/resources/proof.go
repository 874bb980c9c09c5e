package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// This file lets a finding run unasked only on proof that what it does to a database could be taken back.

// SaveDatabases saves those that a command's findings would change, before anyone is asked. A finding
// whose database cannot be saved loses its cover, and the question says why.
func (watch *Watch) SaveDatabases(ctx context.Context, m judgement.Assessed, r judgement.Ruling) judgement.Ruling {
	var hit []database.Address
	for _, f := range r.Findings {
		if f.Cover != policy.ByLine {
			hit = append(hit, f.Effect.Databases...)
		}
	}
	if len(hit) == 0 {
		return r
	}
	watch.databases.addNamed(hit...)
	watcher := watch.watcher(watch.SessionOf(m.Caller), m.Config)
	save := func(w resource.Watcher, all []resource.Resource) (resource.Outcome, error) {
		return w.Before(ctx, all, resource.Actor{})
	}
	done, err := watch.lookAt(ctx, watcher, hit, m.Config, save)
	r.Findings = slices.Clone(r.Findings)
	for i, f := range r.Findings {
		if f.Cover == policy.ByLine || len(f.Effect.Databases) == 0 {
			continue
		}
		lack := err
		if lack == nil {
			lack = done.prove(watcher.Log, f.Effect)
		}
		if lack == nil {
			continue
		}
		if note := withFix(lack); !slices.Contains(r.Background, note) {
			r.Background = append(slices.Clip(r.Background), note)
		}
		if r.Findings[i].Effect = (policy.Effect{}); f.Cover == policy.ByCheckpoint {
			r.Findings[i].Cover = policy.Uncovered
		}
	}
	return r
}

func withFix(err error) string {
	return strings.TrimSuffix(err.Error()+"; to mend that, "+resource.FixFor(err), "; to mend that, ")
}

// prove returns nil if all that an effect can destroy has just been saved, and could be made again.
func (l looked) prove(log resource.Log, effect policy.Effect) error {
	harm := objects.ToObjects
	if effect.DeletesThem {
		harm = objects.ToDatabase
	} else if effect.OnlyRows {
		harm = objects.ToRows
	}
	hit := slices.Clone(effect.Databases)
	if effect.IsGuessed {
		if l.siblingsLack != nil {
			return fmt.Errorf("the databases beside %s cannot be saved: %w", refOf(hit[0]), l.siblingsLack)
		}
		for _, d := range l.siblings {
			hit = append(hit, d.Address)
		}
	}
	// A project may name some that it has not made yet, but one must be there to show that the server is the right one.
	absence := error(nil)
	isAnyThere := false
	for i, a := range hit {
		switch err := proveOne(log, l.Outcome, refOf(a), harm, effect.Words); {
		case errors.Is(err, errAbsent):
			absence = cmp.Or(absence, err)
		case err != nil:
			return err
		default:
			isAnyThere = isAnyThere || i < len(effect.Databases)
		}
	}
	if isAnyThere {
		return nil
	}
	return absence
}

var errNotTried = errors.New("it was not tried")

// proveOne returns nil only if a look has left a version of a database from which some harm could be taken back.
func proveOne(log resource.Log, done resource.Outcome, ref resource.Ref, harm objects.Harm, words []string) error {
	if done.Saved[ref] == nil {
		return fmt.Errorf("%s cannot be saved: %w", ref, cmp.Or(done.Unsaved[ref], errNotTried))
	}
	found, err := log.SummaryOf(done.Saved[ref])
	if found.IsAbsent {
		err = errAbsent
	}
	if err != nil {
		return fmt.Errorf("%s cannot be saved: %w", ref, err)
	}
	if err := found.Check(harm, words); err != nil {
		return fmt.Errorf("%s could not be put back: %w", ref, err)
	}
	return nil
}
