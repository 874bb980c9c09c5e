// Package notify tells the user's notify command of an event.
package notify
