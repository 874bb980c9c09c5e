package redis

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// Write implements [engine.Server]. Each batch of keys is a transaction, which fails if any of them has changed.
func (s *server) Write(ctx context.Context, _ string, c engine.Change) error {
	f, err := s.greet(ctx)
	if err != nil {
		return engine.Refuse(err)
	}
	defer s.Close()
	w := &writing{server: s, facts: f}
	for _, name := range objects.Differing(c.From, c.To) {
		o, _ := c.To.Find(name, c.From)
		if err = w.writeDatabase(ctx, c, name, o); err != nil {
			break
		}
	}
	if !w.hasWritten {
		return engine.Refuse(err)
	}
	return err
}

type writing struct {
	*server
	facts      facts
	batch      []keyEdit
	hasWritten bool
}

type keyEdit struct {
	objects.Edit
	values [][]byte
}

func (w *writing) writeDatabase(ctx context.Context, c engine.Change, name string, o objects.Object) error {
	if err := w.conn.Select(ctx, objects.DefinitionOf[int](o)).Err(); err != nil {
		return err
	}
	err := c.Edits(name, func(e objects.Edit) error {
		if e.Kind != objects.Replaced {
			w.batch = append(w.batch, keyEdit{e, e.Row.Values()})
		}
		if len(w.batch) < batchSize {
			return nil
		}
		return w.flush(ctx, o.Rows.Layout)
	})
	if err != nil || len(w.batch) == 0 {
		return err
	}
	return w.flush(ctx, o.Rows.Layout)
}

func (w *writing) flush(ctx context.Context, layout objects.Layout) error {
	batch, watch := w.batch, []any{"WATCH"}
	w.batch = nil
	var names []string
	for _, e := range batch {
		names, watch = append(names, string(e.values[fieldName])), append(watch, e.values[fieldName])
	}
	if err := w.conn.Do(ctx, watch...).Err(); err != nil {
		return err
	}
	found, err := w.rowsOf(ctx, w.facts, names)
	if err != nil {
		return err
	}
	transaction := w.conn.TxPipeline()
	for i, e := range batch {
		// A key that has gone meanwhile is not in the way.
		if found[i] != nil && layout.SumOf(found[i]) != e.Was {
			return engine.ErrChanged
		}
		if e.Kind == objects.Deleted {
			transaction.Del(ctx, names[i])
		} else {
			transaction.Do(ctx, restoring(e.values)...)
		}
	}
	err = execute(ctx, transaction)
	if errors.Is(err, redis.TxFailedErr) {
		return engine.ErrChanged
	}
	w.hasWritten = true
	return err
}

func restoring(values [][]byte) []any {
	return []any{"RESTORE", values[fieldName], values[fieldExpiry], values[fieldPayload], "REPLACE", "ABSTTL"}
}

// Export prints the commands that `redis-cli --pipe` loads.
func Export(out *bufio.Writer, content objects.Content, _ string, version objects.Set) error {
	for _, name := range objects.NamesIn(version) {
		o := version[name]
		if o.Rows == nil {
			continue
		}
		printCommand(out, "SELECT", fmt.Sprint(objects.DefinitionOf[int](o)))
		err := o.Rows.Each(content, func(row objects.Row) error {
			if !o.Rows.HasExpired(row, time.Now()) {
				printCommand(out, restoring(row.Values())...)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func printCommand(out *bufio.Writer, words ...any) {
	fmt.Fprintf(out, "*%d\r\n", len(words))
	for _, word := range words {
		text := fmt.Sprintf("%s", word)
		fmt.Fprintf(out, "$%d\r\n%s\r\n", len(text), text)
	}
}
