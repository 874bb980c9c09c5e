package objects

import (
	"slices"
	"strings"
)

// Harm is how much a command can destroy. Each includes those before it.
type Harm int

// The harms.
const (
	// ToRows deletes or changes rows.
	ToRows Harm = iota + 1
	// ToObjects drops or alters tables, views and the like.
	ToObjects
	// ToDatabase drops the database itself.
	ToDatabase
)

// Obstacle is something that a database's user could destroy, but not make again.
type Obstacle struct {
	// Harm is the least that destroys it.
	Harm Harm `json:"harm"`
	// Names are the plain names by which a statement hits it. Without any, every statement may.
	Names []string `json:"names,omitempty"`
	// IsBeyondCascade says that it does not go with whatever else a statement names, even by CASCADE.
	IsBeyondCascade bool `json:"beyond_cascade,omitempty"`
	// Reason says what cannot be done, and Fix what would change that.
	Reason string `json:"reason"`
	Fix    string `json:"fix,omitempty"`
}

// AsAdministrator is the fix of most obstacles.
const AsAdministrator = "give an address whose user is an administrator"

// IsHitBy reports whether a command could destroy it. The words are those of a statement that hits only what it names,
// and with CASCADE what depends on that. Without any, it may hit anything.
func (o Obstacle) IsHitBy(harm Harm, words []string) bool {
	isNamed := slices.ContainsFunc(o.Names, func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, name) })
	})
	mayCascade := slices.Contains(words, "cascade") && !o.IsBeyondCascade
	return harm >= o.Harm && (isNamed || mayCascade || len(words) == 0 || len(o.Names) == 0)
}
