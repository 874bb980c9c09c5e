package mongo

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc64"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// An archive is a number, and then blocks of documents that each end with a terminator. The first block has a header,
// and then describes each collection. Each later one names a collection, and then has its documents or says that it
// ends.
const (
	archiveNumber = 0x8199e26d
	terminator    = 0xffffffff
)

// archive keeps its first failure.
type archive struct {
	out      *bufio.Writer
	database string
	err      error
}

func (a *archive) number(n uint32) {
	a.err = errors.Join(a.err, binary.Write(a.out, binary.LittleEndian, n))
}

func (a *archive) document(fields bson.M) {
	data, err := bson.Marshal(fields)
	a.err = errors.Join(a.err, err)
	_, _ = a.out.Write(data) // It keeps its first error.
}

// Export prints an archive that `mongorestore --archive` loads.
func Export(out *bufio.Writer, content objects.Content, name string, version objects.Set) error {
	a := &archive{out: out, database: name}
	var collections []objects.Object
	indexes := map[string][]bson.Raw{}
	for _, name := range objects.NamesIn(version) {
		if d := definitionOf(version[name]); d.Index != "" {
			indexes[d.Collection] = append(indexes[d.Collection], d.Options)
		} else if !d.IsUnsaved {
			collections = append(collections, version[name])
		}
	}
	a.number(archiveNumber)
	a.document(bson.M{
		"version": "0.1", "concurrent_collections": 1, "server_version": "6.0.0", "tool_version": "hermes-sh",
	})
	for _, o := range collections {
		a.describe(o, indexes[o.Label])
	}
	a.number(terminator)
	for _, o := range collections {
		a.addDocuments(content, o)
	}
	return a.err
}

func (a *archive) describe(o objects.Object, indexes []bson.Raw) {
	kind := "collection"
	if o.Rows == nil {
		kind = "view"
	}
	options := bson.Raw(definitionOf(o).Options)
	indexes = append([]bson.Raw{}, indexes...)
	facts := bson.M{"options": options, "indexes": indexes, "collectionName": o.Label, "type": kind}
	metadata, err := bson.MarshalExtJSON(facts, true, false)
	a.err = errors.Join(a.err, err)
	a.document(bson.M{"db": a.database, "collection": o.Label, "metadata": string(metadata), "size": 0, "type": kind})
}

func (a *archive) addDocuments(content objects.Content, o objects.Object) {
	sum := crc64.New(crc64.MakeTable(crc64.ECMA))
	if o.Rows != nil && o.Rows.Count > 0 {
		a.document(bson.M{"db": a.database, "collection": o.Label, "EOF": false, "CRC": int64(0)})
		a.err = errors.Join(a.err, o.Rows.Each(content, func(row objects.Row) error {
			document := row.Values()[fieldDocument]
			_, _ = sum.Write(document) // A hash takes all that it is given.
			_, err := a.out.Write(document)
			return err
		}))
		a.number(terminator)
	}
	a.document(bson.M{"db": a.database, "collection": o.Label, "EOF": true, "CRC": int64(sum.Sum64())})
	a.number(terminator)
}
