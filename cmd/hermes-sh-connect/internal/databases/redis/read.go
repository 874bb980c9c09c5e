package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// The fields of a key's row. Its payload is not compared, since that also depends on how the key came to be.
const (
	fieldName = iota
	fieldExpiry
	fieldSum
	fieldPayload
)

// batchSize is how many keys are asked for or written at a time.
const batchSize = 200

func layoutOf(number int) objects.Layout {
	layout := objects.Layout{Unit: "key", Key: []int{fieldName}, Compared: fieldPayload, Expiry: fieldExpiry}
	layout.IsNamedByKey = true
	if number != 0 {
		layout.Suffix = fmt.Sprint(" in database ", number)
	}
	return layout
}

// Read implements [engine.Server].
func (s *server) Read(ctx context.Context, _ string, r *engine.Reader) (objects.Set, []objects.Obstacle, error) {
	f, err := s.greet(ctx)
	if err != nil {
		return nil, nil, err
	}
	found := objects.Set{objects.Root: {IsMinor: true}}
	for _, number := range f.numbers() {
		o := objects.Define(number)
		o.IsImplicit = true
		o.Rows, err = r.Rows(layoutOf(number), func(add func(objects.Row) error) error {
			return s.scan(ctx, f, number, add)
		})
		if err != nil {
			return nil, nil, err
		}
		found[fmt.Sprint("database ", number)] = o
	}
	return found, s.obstacles(ctx), nil
}

func (s *server) obstacles(ctx context.Context) (all []objects.Obstacle) {
	// No key can be made from this payload, so the server either says that, or that the command is not allowed.
	err := s.conn.Restore(ctx, "hermes-sh:none", 0, "none").Err()
	if err != nil && !strings.Contains(err.Error(), "payload") {
		reason := "it does not take RESTORE: " + err.Error()
		all = append(all, objects.Obstacle{Harm: objects.ToRows, Reason: reason, Fix: objects.AsAdministrator})
	}
	// A server without that module has none.
	if indexes, _ := s.conn.Do(ctx, "FT._LIST").Slice(); len(indexes) > 0 {
		all = append(all, objects.Obstacle{Harm: objects.ToObjects, Reason: "its search indexes are not saved"})
	}
	return all
}

func (s *server) scan(ctx context.Context, f facts, number int, add func(objects.Row) error) error {
	if err := s.conn.Select(ctx, number).Err(); err != nil {
		return err
	}
	// A scan may give a key twice.
	isSeen := map[uint64]struct{}{}
	isRepeat := func(name string) bool {
		count := len(isSeen)
		isSeen[xxhash.Sum64String(name)] = struct{}{}
		return len(isSeen) == count
	}
	for cursor := uint64(0); ; {
		names, next, err := s.conn.Scan(ctx, cursor, "", batchSize).Result()
		if err != nil {
			return err
		}
		rows, err := s.rowsOf(ctx, f, slices.DeleteFunc(names, isRepeat))
		for _, row := range rows {
			if err == nil && row != nil {
				err = add(row)
			}
		}
		if cursor = next; cursor == 0 || err != nil {
			return err
		}
	}
}

// readers give what is in a key whose payload depends on its history too.
var readers = map[string][]any{
	"hash": {"HGETALL"},
	"set":  {"SMEMBERS"},
	"zset": {"ZRANGE", 0, -1, "WITHSCORES"},
	"list": {"LRANGE", 0, -1},
}

// rowsOf returns the row of each of some keys. It is nil for one that does not exist.
func (s *server) rowsOf(ctx context.Context, f facts, names []string) ([]objects.Row, error) {
	type asked struct {
		kind            *redis.StatusCmd
		payload         *redis.StringCmd
		expiry, content *redis.Cmd
	}
	keys, pipe := make([]asked, len(names)), s.conn.Pipeline()
	expiryCommand, now := "PEXPIRETIME", pipe.Time(ctx)
	if f["redis_version"] < "7" && f["redis_version"][1] == '.' {
		expiryCommand = "PTTL"
	}
	for i, name := range names {
		keys[i] = asked{
			kind:    pipe.Type(ctx, name),
			payload: pipe.Dump(ctx, name),
			expiry:  pipe.Do(ctx, expiryCommand, name),
		}
	}
	if err := execute(ctx, pipe); err != nil {
		return nil, err
	}
	for i, name := range names {
		if reader := readers[keys[i].kind.Val()]; reader != nil {
			keys[i].content = pipe.Do(ctx, slices.Insert(slices.Clone(reader), 1, any(name))...)
		}
	}
	if err := execute(ctx, pipe); err != nil {
		return nil, err
	}
	rows := make([]objects.Row, len(names))
	for i, k := range keys {
		if k.payload.Val() == "" {
			continue
		}
		expiry, _ := k.expiry.Int64() // The command has not failed.
		if expiry >= 0 && expiryCommand == "PTTL" {
			// Such a server says only how long is left, which gives a slightly different time on each reading.
			expiry = (now.Val().UnixMilli() + expiry + 500) / 1000 * 1000
		}
		sum := sumOf(k.kind.Val(), k.payload.Val(), k.content)
		rows[i] = objects.AppendRow(nil, []byte(names[i]), strconv.AppendInt(nil, max(expiry, 0), 10),
			strconv.AppendUint(nil, sum, 16), []byte(k.payload.Val()))
	}
	return rows, nil
}

// execute returns the first failure of some commands. That a key does not exist is none.
func execute(ctx context.Context, pipe redis.Pipeliner) error {
	commands, err := pipe.Exec(ctx)
	for _, command := range commands {
		if failure := command.Err(); failure != nil && !errors.Is(failure, redis.Nil) {
			return failure
		}
	}
	if errors.Is(err, redis.Nil) {
		return nil
	}
	return err
}

// payloadTrailer is the length of the version and the checksum at a payload's end.
const payloadTrailer = 10

// sumOf returns a hash of what is in a key. In a hash and a set, the order does not count.
func sumOf(kind, payload string, content *redis.Cmd) uint64 {
	if content == nil {
		return xxhash.Sum64String(payload[:len(payload)-payloadTrailer])
	}
	items, _ := content.StringSlice() // The command has not failed.
	sum := xxhash.Sum64String(kind)
	for i, item := range items {
		switch hash := xxhash.Sum64String(item); {
		case kind == "set":
			sum += hash
		case kind == "hash" && i%2 == 1:
			sum += hash * (xxhash.Sum64String(items[i-1]) | 1)
		case kind != "hash":
			sum = sum*31 + hash
		}
	}
	return sum
}
