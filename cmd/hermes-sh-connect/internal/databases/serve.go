// Package databases answers the calls of package drivers, each through its engine's driver.
package databases

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/mongo"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/mysql"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/postgres"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/redis"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/drivers"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

var engines = map[database.Kind]struct {
	open   func(engine.Link) engine.Server
	export func(_ *bufio.Writer, _ objects.Content, name string, _ objects.Set) error
}{
	database.Postgres: {postgres.Open, postgres.Export},
	database.MySQL:    {mysql.Open, mysql.Export},
	database.Redis:    {redis.Open, redis.Export},
	database.Mongo:    {mongo.Open, mongo.Export},
}

// Serve answers calls until there are no more. It then gives up all but the writes, which it lets finish.
func Serve(in io.Reader, out io.Writer) error {
	if err := forgetForeignSettings(); err != nil {
		return err
	}
	var (
		calls    = json.NewDecoder(in)
		servers  = map[string]*server{}
		cancels  sync.Map
		replying sync.Mutex
		running  sync.WaitGroup
	)
	whileAsked, stop := context.WithCancel(context.Background())
	defer func() {
		stop()
		running.Wait()
		for _, s := range servers {
			s.disconnect()
		}
	}()
	for {
		var call drivers.Call
		if err := calls.Decode(&call); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if call.Verb == drivers.Cancel {
			if cancel, isRunning := cancels.Load(call.ID); isRunning {
				cancel.(context.CancelFunc)()
			}
			continue
		}
		key := fmt.Sprint(call.Address.Kind, " ", call.Address.Server())
		if servers[key] == nil {
			servers[key] = newServer()
		}
		s := servers[key]
		ctx, cancel := context.WithCancel(whileAsked)
		cancels.Store(call.ID, cancel)
		running.Go(func() {
			reply := s.answer(ctx, call)
			cancels.Delete(call.ID)
			cancel()
			replying.Lock()
			defer replying.Unlock()
			_ = json.NewEncoder(out).Encode(reply) // Then no one is left to read it.
		})
	}
}

// forgetForeignSettings keeps the drivers from going elsewhere than they are told.
func forgetForeignSettings() (err error) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); wild.OneOf(name, tool.ForeignSettings...) {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return err
}

// withContent runs f on a store, whose lock the caller of this process holds. With "", nothing is kept.
func withContent(dir string, room int64, f func(objects.Content) error) (added int64, err error) {
	if dir == "" {
		return 0, f(engine.Nowhere{})
	}
	db, err := store.At(dir, store.Limits{}).OpenContent()
	if err != nil {
		return 0, err
	}
	defer db.Close()
	packs := &objects.Packs{DB: db, Room: room}
	defer packs.Close()
	if err = f(packs); err == nil {
		err = packs.Flush()
	}
	return packs.Added, err
}

// Export prints the version that a [drivers.Export] names.
func Export(in io.Reader, out io.Writer) error {
	var request drivers.Export
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return err
	}
	w := bufio.NewWriter(out) // It keeps its first error for Flush.
	_, err := withContent(request.Store, 0, func(content objects.Content) error {
		return engines[request.Kind].export(w, content, request.Name, request.Objects)
	})
	return errors.Join(err, w.Flush())
}
