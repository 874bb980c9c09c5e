package agents

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// This file has the notes that one call of a hook leaves for the next.

const (
	notesFolder = "turns"
	notesLast   = 24 * time.Hour
)

// NoteFile returns where the note of some name is.
func NoteFile(home config.Home, name string) string {
	return home.Own(notesFolder + "/" + filepath.Base("/"+name))
}

// SweepNotes removes the old ones. One that stays does no harm.
func SweepNotes(home config.Home) { sweep(home.Own(notesFolder), notesLast) }

func sweep(folder string, kept time.Duration) {
	entries, _ := os.ReadDir(folder)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > kept {
			_ = os.RemoveAll(filepath.Join(folder, e.Name()))
		}
	}
}

// startTurn notes a new turn for an agent whose calls do not name theirs. If it
// cannot, calls join the last turn, and each still saves its own targets.
func startTurn(home config.Home, file string) (turn string) {
	turn = rand.Text()
	SweepNotes(home)
	_ = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(turn), 0o600))
	return turn
}
