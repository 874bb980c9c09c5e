package record

import "time"

// Prompt is what the person asked the agent. The commands that follow it are its turn.
type Prompt struct {
	ID string `json:"id"`
	// Text is shortened, and has its secrets masked.
	Text string    `json:"text"`
	Time time.Time `json:"time,omitzero"`
}
