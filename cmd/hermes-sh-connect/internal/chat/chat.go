// Package chat is what the relay needs of a chat service. Each service has a folder beneath it.
package chat

import (
	"context"
	"fmt"
	"time"
	"unicode/utf16"
)

// Service is one chat, on one service.
type Service interface {
	// Listen tells a listener what people do, until ctx ends or the connection fails.
	// It may be called again.
	Listen(context.Context, Listener) error
	// Send returns the service's id for the message.
	Send(context.Context, Message) (id string, err error)
	Edit(ctx context.Context, id string, m Message) error
	Attach(ctx context.Context, name, content string) error
	// Fits reports whether a message's text is short enough.
	Fits(Message) bool
	Traits() Traits
}

// Traits are the ways in which services differ.
type Traits struct {
	MaxButtons int
	// HasPeople says that it tells who did something, and that they can reply to a message.
	HasPeople bool
}

// Message is something to show.
type Message struct {
	// Title is in hermes-sh's own words.
	Title string
	// Text may hold anything, and must be shown as it is: no markup, mention or preview.
	Text    string
	Buttons []Button
}

// Button is one way to answer.
type Button struct {
	Label string
	// Data comes back with a press. It is at most 64 bytes.
	Data string
}

// Listener is told what people do. Its methods return at once, and may be called concurrently.
type Listener interface {
	// Connected says that events are coming. With a conflict, some go to another program.
	Connected(conflict error)
	// Pressed returns what to tell the person, and whether their press counted.
	Pressed(Event) (reply string, isTaken bool)
	// Said returns the reply to a message, or "".
	Said(Event) (reply string)
}

// Event is a press or a message.
type Event struct {
	// User is the service's stable id.
	User, Chat string
	// Text is the message, or the button's data.
	Text string
	// ReplyTo is the id of the message that it answers, if any.
	ReplyTo string
	Time    time.Time
}

// RateLimit is a service's demand to wait.
type RateLimit time.Duration

func (r RateLimit) Error() string { return fmt.Sprintf("it asks for a wait of %v", time.Duration(r)) }

// ConflictFix ends the message about a second program on the same bot.
const ConflictFix = "such as Hermes Agent's gateway or hermes-sh on another machine; give each a bot of its own"

// Length counts a text as the services do, in UTF-16 units.
func Length(text string) int { return len(utf16.Encode([]rune(text))) }

// RequestTimeout bounds each call to a service.
const RequestTimeout = 20 * time.Second
