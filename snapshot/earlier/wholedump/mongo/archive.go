package mongo

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// An archive is a number, and then blocks of documents that each end with a terminator. The first block has
// a header, and then describes each collection. Each later one names a collection, and then has some of its documents.

const (
	terminator = 0xffffffff
	// largestDocument is twice what a server takes.
	largestDocument = 32 << 20
)

var errBadArchive = errors.New("mongodump's archive cannot be read")

func summarize(archive *bufio.Reader, s *resource.Summary) error {
	if _, err := archive.Discard(4); err != nil {
		return ignoreEnd(err) // A database without collections may have no archive at all.
	}
	var document bsoncore.Document
	for isFirstBlock := true; ; isFirstBlock = false {
		var name string
		var found resource.Part
		for n := 0; ; n++ {
			var err error
			if document, err = readDocument(archive, document); err != nil {
				return ignoreEnd(err)
			}
			if len(document) == 0 {
				break
			}
			switch {
			case n == 0:
				name = textOf(document, "collection")
			case isFirstBlock:
				describe(s, textOf(document, "collection"), textOf(document, "metadata"))
			default:
				found.Count++
				found.Add(document)
			}
		}
		if found.Count > 0 {
			s.Update(name, func(p *resource.Part) { p.Count, p.Sum = p.Count+found.Count, p.Sum+found.Sum })
		}
	}
}

func ignoreEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// readDocument returns an empty one for a terminator. It uses the space of the one before.
func readDocument(archive *bufio.Reader, space []byte) (bsoncore.Document, error) {
	start, err := archive.Peek(4)
	if err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(start)
	switch {
	case size == terminator:
		_, err = archive.Discard(4)
		return space[:0], err
	case size < 5 || size > largestDocument:
		return nil, errBadArchive
	}
	space = slices.Grow(space[:0], int(size))[:size]
	_, err = io.ReadFull(archive, space)
	return space, err
}

func textOf(document bsoncore.Document, key string) string {
	text, _ := document.Lookup(key).StringValueOK()
	return text
}

// describe adds a collection's options and indexes. Its UUID is left out, since a restore gives it a new one.
func describe(s *resource.Summary, collection, metadata string) {
	var described struct {
		Options json.RawMessage
		Indexes []map[string]json.RawMessage
	}
	_ = json.Unmarshal([]byte(metadata), &described) // Its documents are still compared.
	s.Update(collection, func(p *resource.Part) {
		p.Unit = "document"
		if options := string(described.Options); options != "" && options != "{}" {
			p.Add(described.Options)
		}
	})
	for _, index := range described.Indexes {
		sorted, _ := json.Marshal(index) // It has just been read.
		name := strings.Trim(string(index["name"]), `"`)
		s.Update("index "+name+" of "+collection, func(p *resource.Part) {
			p.IsMinor = true
			p.Add(sorted)
		})
	}
}
