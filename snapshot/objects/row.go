package objects

import (
	"bytes"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Row is fields with tabs between them. A field has a backslash before each backslash, and \t, \n and \r for those
// characters, and is \N for none. That is the text form of PostgreSQL's COPY, whose rows are stored as they come.
type Row []byte

const null = `\N`

var (
	escapes   = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}
	unescapes = [256]byte{'\\': '\\', 't': '\t', 'n': '\n', 'r': '\r', 'b': '\b', 'f': '\f', 'v': '\v'}
)

// AppendRow adds the row that has some values. A nil value stands for none.
func AppendRow(row Row, values ...[]byte) Row {
	for i, value := range values {
		if i > 0 {
			row = append(row, '\t')
		}
		if value == nil {
			row = append(row, null...)
		}
		for _, b := range value {
			if escapes[b] != 0 {
				row = append(row, '\\', escapes[b])
			} else {
				row = append(row, b)
			}
		}
	}
	return row
}

// Values returns what [AppendRow] was given.
func (r Row) Values() (values [][]byte) {
	for field := range bytes.SplitSeq(r, []byte{'\t'}) {
		values = append(values, valueOf(field))
	}
	return values
}

func valueOf(field []byte) []byte {
	if string(field) == null {
		return nil
	}
	value := make([]byte, 0, len(field))
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+1 < len(field) {
			i++
			value = append(value, unescapes[field[i]])
		} else {
			value = append(value, field[i])
		}
	}
	return value
}

// field returns one as it is written.
func (r Row) field(index int) []byte {
	for range index {
		r = r[bytes.IndexByte(r, '\t')+1:]
	}
	field, _, _ := bytes.Cut(r, []byte{'\t'})
	return field
}

// compared returns the part of a row that says whether it is the same as another.
func (l Layout) compared(row Row) []byte {
	if l.Compared == 0 {
		return row
	}
	end := 0
	for range l.Compared {
		end += bytes.IndexByte(row[end:], '\t') + 1
	}
	return row[:end]
}

// SumOf returns a hash of a row's value. It is never zero.
func (l Layout) SumOf(row Row) uint64 { return max(xxhash.Sum64(l.compared(row)), 1) }

// ExpiryOf returns when a row goes by itself, in milliseconds since 1970, or zero.
func (l Layout) ExpiryOf(row Row) int64 {
	if l.Expiry == 0 {
		return 0
	}
	expiry, _ := strconv.ParseInt(string(row.field(l.Expiry)), 10, 64) // One that stays has no number there.
	return expiry
}

// HasExpired reports whether a row's time is over.
func (l Layout) HasExpired(row Row, at time.Time) bool {
	expiry := l.ExpiryOf(row)
	return expiry != 0 && expiry <= at.UnixMilli()
}
