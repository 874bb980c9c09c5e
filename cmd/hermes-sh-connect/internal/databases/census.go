package databases

import (
	"crypto/rand"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
)

// census tells, from one probe of a database to the next, whether a stranger may have been at work. A stranger is a
// client that is neither the session's nor this process. The zero value is ready.
type census struct {
	takenAt time.Time
	// unexplained is how many more connections the server has counted than the session and this process have made.
	unexplained int64
	open        map[string]engine.Client
	isStranger  map[string]bool
	witness     string
}

// take returns a text that stays the same for as long as no stranger can have written. It is "" if that is not known.
func (c *census) take(clients engine.Clients, explained int64, now time.Time) string {
	if !clients.IsKnown {
		*c = census{}
		return ""
	}
	unexplained := clients.Arrived - explained
	haveArrived := c.witness == "" || unexplained > c.unexplained
	if haveArrived || c.hasStrangerMoved(clients, now) {
		c.witness = rand.Text()
	}
	isStranger := map[string]bool{}
	for id := range clients.Open {
		_, wasOpen := c.open[id]
		isStranger[id] = c.isStranger[id] || !wasOpen && haveArrived
	}
	c.takenAt, c.unexplained, c.open, c.isStranger = now, unexplained, clients.Open, isStranger
	return c.witness
}

// hasStrangerMoved reports whether one that was connected has left, or cannot be shown to have done nothing.
func (c *census) hasStrangerMoved(clients engine.Clients, now time.Time) bool {
	for id, was := range c.open {
		client := clients.Open[id]
		isIdle := client.Stamp != "" && client.Stamp == was.Stamp || client.Idle > now.Sub(c.takenAt)
		if c.isStranger[id] && !isIdle {
			return true
		}
	}
	return false
}
