package redis

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// mostKeys is how many are compared one by one. Of more, those that begin alike are compared together.
const mostKeys = 100_000

// saving is one dump in the making.
type saving struct {
	*conn
	dump    *bufio.Writer
	summary resource.Summary
	isBulk  bool
	// number is that of the database at hand.
	number string
	// isSaved has a hash of each of its keys so far, since a scan may give one twice.
	isSaved map[uint64]bool
}

// Save implements [resource.Whole].
func (s Server) Save(ctx context.Context, w io.Writer) (resource.Summary, error) {
	job := &saving{dump: bufio.NewWriterSize(w, 64<<10)}
	err := s.with(ctx, func(c *conn) error {
		job.conn = c
		facts, err := c.info()
		total := 0
		for _, number := range numbersIn(facts) {
			var keys int
			_, _ = fmt.Sscanf(facts["db"+number], "keys=%d", &keys) // Otherwise they are compared one by one.
			total += keys
		}
		job.isBulk = total > mostKeys
		for _, job.number = range numbersIn(facts) {
			if err == nil {
				err = job.database()
			}
		}
		return cmp.Or(err, job.dump.Flush())
	})
	return job.summary, err
}

func (s *saving) database() error {
	s.isSaved = map[uint64]bool{}
	_, err := s.do("SELECT", s.number)
	err = cmp.Or(err, writeCommand(s.dump, "SELECT", s.number))
	for cursor := "0"; err == nil; {
		var page reply
		if page, err = s.do("SCAN", cursor, "COUNT", "200"); err != nil || len(page.list) != 2 {
			return cmp.Or(err, errors.New("the server's list of keys cannot be read"))
		}
		err = s.keys(page.list[1].list)
		if cursor = page.list[0].text; cursor == "0" {
			break
		}
	}
	return err
}

// key is one as it was found.
type key struct {
	name, kind, payload string
	// expires is in milliseconds since 1970, or zero.
	expires int64
}

// readers give what is in a key whose payload depends on its history too.
var readers = map[string][]string{
	"hash":   {"HGETALL"},
	"set":    {"SMEMBERS"},
	"zset":   {"ZRANGE", "0", "-1", "WITHSCORES"},
	"list":   {"LRANGE", "0", "-1"},
	"stream": {"XRANGE", "-", "+"},
}

func (s *saving) keys(names []reply) error {
	for _, name := range names {
		for _, command := range []string{"PTTL", "TYPE", "DUMP"} {
			s.send(command, name.text)
		}
	}
	var toRead []key
	for _, name := range names {
		k, err := s.receiveKey(name.text)
		hash := xxhash.Sum64String(k.name)
		switch {
		case err != nil:
			return err
		case k.payload == "" || s.isSaved[hash]:
			continue // It has gone meanwhile.
		case readers[k.kind] != nil:
			toRead = append(toRead, key{name: k.name, kind: k.kind, expires: k.expires})
		default:
			s.add(k, xxhash.Sum64String(k.payload))
		}
		s.isSaved[hash] = true
		expires := fmt.Sprint(k.expires)
		if err := writeCommand(s.dump, "RESTORE", k.name, expires, k.payload, "REPLACE", "ABSTTL"); err != nil {
			return err
		}
	}
	for _, k := range toRead {
		s.send(slices.Insert(slices.Clone(readers[k.kind]), 1, k.name)...)
	}
	for _, k := range toRead {
		content, err := s.receive()
		if err != nil {
			return err
		}
		s.add(k, sumOf(k.kind, content.list))
	}
	return nil
}

func (s *saving) receiveKey(name string) (k key, err error) {
	var replies [3]reply
	for i := range replies {
		if replies[i], err = s.receive(); err != nil {
			return k, err
		}
	}
	k = key{name: name, kind: replies[1].text, payload: replies[2].text}
	if left, _ := strconv.ParseInt(replies[0].text, 10, 64); left >= 0 {
		k.expires = time.Now().UnixMilli() + left
	}
	return k, nil
}

// sumOf returns a hash of a key's items. In a hash and a set, their order does not count.
func sumOf(kind string, items []reply) uint64 {
	sum := xxhash.Sum64String(kind)
	for i, item := range items {
		hash := xxhash.Sum64String(item.text) + sumOf("", item.list)
		switch {
		case kind == "set":
			sum += hash
		case kind == "hash" && i%2 == 1:
			sum += hash * (xxhash.Sum64String(items[i-1].text) | 1)
		case kind != "hash":
			sum = sum*31 + hash
		}
	}
	return sum
}

func (s *saving) add(k key, sum uint64) {
	name := k.name
	if s.isBulk {
		name = name[:strings.IndexByte(name, ':')+1] + "*"
	}
	if s.number != "0" {
		name += " in database " + s.number
	}
	s.summary.Update(name, func(p *resource.Part) {
		if !s.isBulk {
			p.Sum, p.Expires = sum, k.expires
			return
		}
		p.Unit = "key"
		p.Count++
		p.Add(fmt.Append(nil, k.name, sum))
	})
}
