package postgres

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// This file reads the table of contents of an archive in pg_dump's custom format.

// entry is one object of an archive.
type entry struct {
	definition
	id          int
	schema, tag string
	needs       []int
}

var errBadArchive = errors.New("pg_dump's archive cannot be read")

// archiveReader keeps its first failure, after which it gives zero values.
type archiveReader struct {
	data    []byte
	intSize int
	failed  bool
}

func (r *archiveReader) take(n int) []byte {
	if r.failed = r.failed || n > len(r.data); r.failed {
		return make([]byte, min(n, 16))
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *archiveReader) number() (n int) {
	data := r.take(1 + r.intSize)
	for i, b := range data[1:] {
		n |= int(b) << (8 * i)
	}
	if data[0] != 0 {
		return -n
	}
	return n
}

func (r *archiveReader) text() string { return string(r.take(max(r.number(), 0))) }

func (r *archiveReader) numberInText() int {
	n, _ := strconv.Atoi(r.text()) // An absent text is zero.
	return n
}

// The minor versions of the format that are known. They are those of PostgreSQL 12 to 18.
const oldestFormat, newestFormat = 14, 16

func readArchive(data []byte) (entries []entry, err error) {
	r := &archiveReader{data: data}
	header := r.take(11)
	minor, offsetSize := header[6], int(header[9])
	if !strings.HasPrefix(string(header), "PGDMP\x01") || header[8] > 8 {
		return nil, errBadArchive
	}
	if minor < oldestFormat || minor > newestFormat {
		return nil, fmt.Errorf("pg_dump's archive has version 1.%d, which this hermes-sh does not know", minor)
	}
	r.intSize = int(header[8])
	// How it is compressed, when it was made, and the names of the database and of two versions.
	if minor >= 15 {
		r.take(1)
	} else {
		r.number()
	}
	r.take(7 * (1 + r.intSize))
	_, _, _ = r.text(), r.text(), r.text()
	for count := r.number(); count > 0 && !r.failed; count-- {
		entries = append(entries, r.entry(minor))
		r.take(1 + offsetSize)
	}
	if r.failed {
		return nil, errBadArchive
	}
	return entries, nil
}

// beforeData is the section of what must exist before the rows are loaded.
const beforeData = 2

func (r *archiveReader) entry(minor byte) (e entry) {
	e.id = r.number()
	r.number() // Whether it has rows.
	e.Catalog, e.OID = uint32(r.numberInText()), uint32(r.numberInText())
	e.tag, e.Kind = r.text(), r.text()
	e.IsLate = r.number() != beforeData
	e.Create, e.Drop = strings.TrimSpace(r.text()), strings.TrimSpace(r.text())
	r.text() // The statement that loads its rows.
	e.schema, e.Tablespace, e.AccessMethod = r.text(), r.text(), r.text()
	if minor >= 16 {
		r.number() // The kind of relation.
	}
	e.Owner = r.text()
	r.text() // Whether its rows have OIDs.
	for need := r.numberInText(); need != 0; need = r.numberInText() {
		e.needs = append(e.needs, need)
	}
	return e
}
