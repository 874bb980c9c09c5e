// Package unwatched saves before and after a command that no gate watches.
package unwatched
