package mongo

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// definition is that of a collection, a view or an index.
type definition struct {
	Collection string `json:"collection"`
	// Index is empty for all but an index.
	Index string `json:"index,omitempty"`
	// Options is a document, as the server has given it.
	Options []byte `json:"options"`
	// IsUnsaved says that it has documents which cannot be put back one by one.
	IsUnsaved bool `json:"unsaved,omitempty"`
}

func definitionOf(o objects.Object) definition { return objects.DefinitionOf[definition](o) }

// The fields of a document's row.
const (
	fieldID = iota
	fieldDocument
	fieldExpiry
)

// stagingName is that of a collection that an undo is building.
const stagingName = "hermes_sh_new"

// Read implements [engine.Server].
func (s *server) Read(ctx context.Context, name string, r *engine.Reader) (objects.Set, []objects.Obstacle, error) {
	if err := s.connect(ctx); err != nil {
		return nil, nil, err
	}
	db := s.client.Database(name)
	collections, err := db.ListCollectionSpecifications(ctx, bson.D{})
	if err != nil {
		return nil, nil, err
	}
	obstacles, err := s.obstacles(ctx, name)
	found := objects.Set{}
	for _, c := range collections {
		if err != nil || c.Name == stagingName || strings.HasPrefix(c.Name, "system.") && c.Name != "system.js" {
			continue
		}
		d := definition{Collection: c.Name, Options: c.Options, IsUnsaved: c.Type == "timeseries"}
		o := objects.Define(d, sortedText(c.Options))
		if o.Label = c.Name; c.Type == "collection" {
			o.Rows, err = readCollection(ctx, r, db.Collection(c.Name), found)
		}
		if found["collection "+c.Name] = o; d.IsUnsaved {
			reason := "the time series " + c.Name + " is not saved"
			obstacles = append(obstacles, objects.Obstacle{Harm: objects.ToObjects, Reason: reason})
		}
	}
	return found, obstacles, err
}

// sortedText returns the same for two documents whose fields differ only in their order.
func sortedText(document bson.Raw) string {
	elements, _ := document.Elements() // The driver has checked it.
	var texts []string
	for _, element := range elements {
		texts = append(texts, string(element))
	}
	slices.Sort(texts)
	return strings.Join(texts, "")
}

// lifetime says that a document goes some seconds after the date in a field.
type lifetime struct {
	path    []string
	seconds int64
}

// readCollection returns the documents, and adds the indexes to a version.
func readCollection(
	ctx context.Context, r *engine.Reader, c *mongo.Collection, found objects.Set,
) (*objects.Rows, error) {
	var indexes []bson.Raw
	cursor, err := c.Indexes().List(ctx)
	if err == nil {
		err = cursor.All(ctx, &indexes)
	}
	if err != nil {
		return nil, err
	}
	var lifetimes []lifetime
	for _, index := range indexes {
		d := definition{Collection: c.Name(), Index: index.Lookup("name").StringValue(), Options: index}
		// These come with the collection.
		if d.Index == "_id_" || !index.Lookup("clustered").IsZero() {
			continue
		}
		o := objects.Define(d, sortedText(index))
		o.IsMinor, o.Needs = true, []string{"collection " + c.Name()}
		found["index "+d.Index+" of "+c.Name()] = o
		seconds, expires := index.Lookup("expireAfterSeconds").AsInt64OK()
		if expires && index.Lookup("partialFilterExpression").IsZero() {
			lifetimes = append(lifetimes,
				lifetime{strings.Split(index.Lookup("key").Document().Index(0).Key(), "."), seconds})
		}
	}
	return readDocuments(ctx, r, c, lifetimes)
}

var documents = objects.Layout{Unit: "document", Key: []int{fieldID}, Compared: fieldExpiry}

func readDocuments(
	ctx context.Context, r *engine.Reader, c *mongo.Collection, lifetimes []lifetime,
) (*objects.Rows, error) {
	layout := documents
	if len(lifetimes) > 0 {
		layout.Expiry = fieldExpiry
	}
	return r.Rows(layout, func(add func(objects.Row) error) error {
		cursor, err := c.Find(ctx, bson.D{})
		if err != nil {
			return err
		}
		defer func() { _ = cursor.Close(ctx) }() // The server ends it by itself in time.
		for cursor.Next(ctx) {
			if err := add(rowOf(cursor.Current, lifetimes)); err != nil {
				return err
			}
		}
		return cursor.Err()
	})
}

func rowOf(document bson.Raw, lifetimes []lifetime) objects.Row {
	var expiry int64
	for _, l := range lifetimes {
		date, isDate := document.Lookup(l.path...).DateTimeOK()
		if end := date + l.seconds*1000; isDate && (expiry == 0 || end < expiry) {
			expiry = end
		}
	}
	id := document.Lookup("_id")
	key := append([]byte{byte(id.Type)}, id.Value...)
	return objects.AppendRow(nil, key, document, strconv.AppendInt(nil, expiry, 10))
}

// obstacles says so if the user may remove what it may not make.
func (s *server) obstacles(ctx context.Context, name string) (all []objects.Obstacle, err error) {
	if s.User == "" {
		return nil, nil
	}
	var status struct {
		AuthInfo struct {
			Privileges []struct {
				Resource struct{ DB, Collection *string }
				Actions  []string
			} `bson:"authenticatedUserPrivileges"`
		} `bson:"authInfo"`
	}
	request := bson.D{{Key: "connectionStatus", Value: 1}, {Key: "showPrivileges", Value: true}}
	err = s.client.Database("admin").RunCommand(ctx, request).Decode(&status)
	var actions []string
	for _, p := range status.AuthInfo.Privileges {
		isAnyOr := func(text *string, wanted string) bool { return text != nil && (*text == "" || *text == wanted) }
		if isAnyOr(p.Resource.DB, name) && isAnyOr(p.Resource.Collection, "") {
			actions = append(actions, p.Actions...)
		}
	}
	for _, pair := range []struct {
		harm                 objects.Harm
		destroying, creating string
	}{
		{objects.ToRows, "remove", "insert"},
		{objects.ToObjects, "dropCollection", "insert"},
		{objects.ToObjects, "dropCollection", "createIndex"},
	} {
		if slices.Contains(actions, pair.destroying) && !slices.Contains(actions, pair.creating) {
			reason := "its user may not use " + pair.creating
			all = append(all, objects.Obstacle{
				Harm:   pair.harm,
				Reason: reason,
				Fix:    "give that user the role readWrite",
			})
		}
	}
	return all, err
}
