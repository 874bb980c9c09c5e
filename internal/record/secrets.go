package record

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/gather/keystores"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/digests"
)

// This file notes which secrets a session knows, so that its review can mask those that have changed by then.

// secretSearch is a keeper's latest search for secrets.
type secretSearch struct {
	// mu is held for as long as the search takes.
	mu      sync.Mutex
	session string
	places  keystores.Places
	began   time.Time
	// err is a failure that is yet to be reported.
	err error
}

// searchEvery spares the many shells of a build a search each.
const searchEvery = time.Second

// NoteSecrets begins to note the secrets of a situation, in the background. The session must have a record already.
func (keeper *Keeper) NoteSecrets(s judgement.Situation) {
	keeper.secrets.mu.Lock()
	keeper.searchAndUnlock(keeper.SessionOf(s.Caller), keeper.SecretPlaces(s))
}

func (keeper *Keeper) searchAndUnlock(session string, places keystores.Places) {
	search := &keeper.secrets
	if session == "" || search.isFreshFor(session, places) {
		search.mu.Unlock()
		return
	}
	search.session, search.places, search.began = session, places, time.Now()
	list := digests.Of(keeper.Journal(), session)
	go func() {
		defer search.mu.Unlock()
		err := list.Add(keystores.Find(places).All())
		// In these cases the session's other records are missing too, and that is said.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !durable.IsFull(err) && !durable.IsUnwritable(err) {
			search.err = err
		}
	}()
}

func (s *secretSearch) isFreshFor(session string, places keystores.Places) bool {
	isSame := s.session == session && s.places.At == places.At && slices.Equal(s.places.Env, places.Env)
	return isSame && time.Since(s.began) < searchEvery
}

// awaitSecrets returns once the latest search has ended.
func (keeper *Keeper) awaitSecrets() error {
	keeper.secrets.mu.Lock()
	defer keeper.secrets.mu.Unlock()
	err := keeper.secrets.err
	keeper.secrets.err = nil
	return err
}

// finishSecrets notes those that have come since the latest search, as during a long command.
func (keeper *Keeper) finishSecrets() error {
	keeper.secrets.mu.Lock()
	keeper.searchAndUnlock(keeper.secrets.session, keeper.secrets.places)
	return keeper.awaitSecrets()
}
