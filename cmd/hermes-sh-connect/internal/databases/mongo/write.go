package mongo

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

type writing struct {
	engine.Change
	db *mongo.Database
}

// Write implements [engine.Server]. A lone server has no transactions, so each document is written by itself, and only
// if it is still as it was found.
func (s *server) Write(ctx context.Context, name string, c engine.Change) error {
	if err := s.connect(ctx); err != nil {
		return engine.Refuse(err)
	}
	w := writing{c, s.client.Database(name)}
	// An index that goes may be in the way of the documents that come, and one that comes, of those that go.
	for _, step := range []func(context.Context, string) error{w.dropIndex, w.writeCollection, w.makeIndex} {
		for _, name := range objects.NamesIn(c.From, c.To) {
			if err := step(ctx, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (w writing) isRedefined(name string) bool { return w.From[name].Sum != w.To[name].Sum }

func (w writing) dropIndex(ctx context.Context, name string) error {
	d := definitionOf(w.From[name])
	if d.Index == "" || !w.isRedefined(name) || w.isRedefined(w.From[name].Needs[0]) {
		return nil
	}
	return w.db.Collection(d.Collection).Indexes().DropOne(ctx, d.Index)
}

func (w writing) makeIndex(ctx context.Context, name string) error {
	d := definitionOf(w.To[name])
	if d.Index == "" || !w.isRedefined(name) && !w.isRedefined(w.To[name].Needs[0]) {
		return nil
	}
	request := bson.D{{Key: "createIndexes", Value: d.Collection}, {Key: "indexes", Value: bson.A{bson.Raw(d.Options)}}}
	return w.db.RunCommand(ctx, request).Err()
}

func (w writing) writeCollection(ctx context.Context, name string) error {
	now, wanted := definitionOf(w.From[name]), definitionOf(w.To[name])
	switch {
	case now.Index != "" || wanted.Index != "" || w.From[name].IsSameAs(w.To[name]):
		return nil
	case now.IsUnsaved || wanted.IsUnsaved:
		return errors.New("its documents are not saved")
	case !w.isRedefined(name):
		return w.edit(ctx, now.Collection, w.From[name].Rows, w.To[name].Rows)
	case w.From[name].Rows != nil && w.To[name].Rows != nil:
		return w.replace(ctx, name)
	}
	if now.Collection != "" {
		if err := w.holds(ctx, now.Collection, w.From[name].Rows); err != nil {
			return err
		}
		if err := w.db.Collection(now.Collection).Drop(ctx); err != nil || wanted.Collection == "" {
			return err
		}
	}
	return w.make(ctx, wanted.Collection, w.To[name])
}

// replace builds and checks a collection, and then puts it in the old one's place in one step.
func (w writing) replace(ctx context.Context, name string) (err error) {
	staged, collection := w.db.Collection(stagingName), definitionOf(w.To[name]).Collection
	defer func() { err = errors.Join(err, staged.Drop(ctx)) }()
	if err := staged.Drop(ctx); err != nil {
		return err
	}
	if err := w.make(ctx, stagingName, w.To[name]); err != nil {
		return err
	}
	err = errors.Join(w.holds(ctx, stagingName, w.To[name].Rows), w.holds(ctx, collection, w.From[name].Rows))
	if err != nil {
		return err
	}
	return w.db.Client().Database("admin").RunCommand(ctx, bson.D{
		{Key: "renameCollection", Value: w.db.Name() + "." + stagingName},
		{Key: "to", Value: w.db.Name() + "." + collection},
		{Key: "dropTarget", Value: true},
	}).Err()
}

func (w writing) make(ctx context.Context, collection string, o objects.Object) error {
	request := bson.D{{Key: "create", Value: collection}}
	settings, _ := bson.Raw(definitionOf(o).Options).Elements() // The driver has checked it.
	for _, setting := range settings {
		request = append(request, bson.E{Key: setting.Key(), Value: setting.Value()})
	}
	if err := w.db.RunCommand(ctx, request).Err(); err != nil {
		return err
	}
	return w.edit(ctx, collection, nil, o.Rows)
}

// holds returns nil if a collection has just some documents.
func (w writing) holds(ctx context.Context, collection string, rows *objects.Rows) error {
	if rows == nil {
		return nil
	}
	found, err := readDocuments(ctx, engine.Counter(), w.db.Collection(collection), nil)
	if err == nil && !found.AreSame(rows) {
		return engine.ErrChanged
	}
	return err
}

// batchBytes is about how much is written with one command.
const batchBytes = 1 << 20

// edit deletes, then replaces, and then inserts, so that no unique index is in the way.
func (w writing) edit(ctx context.Context, collection string, from, to *objects.Rows) error {
	c := w.db.Collection(collection)
	for _, kind := range []objects.EditKind{objects.Deleted, objects.Replacing, objects.Inserted} {
		var batch []mongo.WriteModel
		size := 0
		err := objects.Edits(w.Content, from, to, func(e objects.Edit) error {
			if e.Kind != kind {
				return nil
			}
			model, err := modelOf(ctx, c, e)
			if batch, size = append(batch, model), size+len(e.Row); err == nil && size > batchBytes {
				err = writeBatch(ctx, c, batch)
				batch, size = nil, 0
			}
			return err
		})
		if err == nil && len(batch) > 0 {
			err = writeBatch(ctx, c, batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func modelOf(ctx context.Context, c *mongo.Collection, e objects.Edit) (mongo.WriteModel, error) {
	document := bson.Raw(e.Row.Values()[fieldDocument])
	switch e.Kind {
	case objects.Inserted:
		return mongo.NewInsertOneModel().SetDocument(document), nil
	case objects.Deleted:
		return mongo.NewDeleteOneModel().SetFilter(exactly(document)), nil
	}
	now, err := c.FindOne(ctx, exactly(document)[:1]).Raw()
	if errors.Is(err, mongo.ErrNoDocuments) || err == nil && documents.SumOf(rowOf(now, nil)) != e.Was {
		return nil, engine.ErrChanged
	}
	return mongo.NewReplaceOneModel().SetFilter(exactly(now)).SetReplacement(document), err
}

// exactly returns the filter for a document that is all as given. Its first term finds that by its id.
func exactly(document bson.Raw) bson.D {
	return bson.D{
		{Key: "_id", Value: bson.M{"$eq": document.Lookup("_id")}},
		{Key: "$expr", Value: bson.M{"$eq": bson.A{"$$ROOT", bson.M{"$literal": document}}}},
	}
}

// writeBatch passes over a validator if the user may, since a document can be older than that.
func writeBatch(ctx context.Context, c *mongo.Collection, batch []mongo.WriteModel) error {
	_, err := c.BulkWrite(ctx, batch, options.BulkWrite().SetBypassDocumentValidation(true))
	if hasCode(err, unauthorized) {
		_, err = c.BulkWrite(ctx, batch)
	}
	return err
}
