// Package vfs is the disk as a text has left it so far: the real one, read and never
// written, beneath an overlay of what earlier commands would do. It resolves names,
// follows the content of files, and knows which places are special. It judges nothing.
//
// Start with [New], and take a [View] for each process.
package vfs

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/limits"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
)

// Disk is a read-only file system. Paths are absolute.
type Disk interface {
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	ReadFile(path string, limit int64) ([]byte, error)
}

// Mount is a folder or file of the host that a container sees at another path.
type Mount struct{ Host, Inside string }

// Layout names the places that matter on this machine.
type Layout struct {
	Home, Project string
	Temp, Guarded []string
	// Mounts is set when the classified text itself runs in a container.
	Mounts []Mount
}

// Place is the machine on which a process runs.
type Place uint8

// The places.
const (
	Here Place = iota
	// OtherHost is reached by ssh.
	OtherHost
	// Container is one that is running, whose files outlive the command.
	Container
	// NewContainer is thrown away afterwards, so only its mounted files matter.
	NewContainer
)

// OtherHome stands for the home folder on another machine.
const OtherHome = "/home/user"

// State is what all the processes of one classification share.
type State struct {
	*limits.Budget
	// Dirty says that a program has run whose effect on the disk is unknown.
	Dirty bool
	// Fetched is the latest command that brought text from the network.
	Fetched string

	// disk is nil when no file exists.
	disk     Disk
	layout   Layout
	roots    *Roots
	overlay  map[string]Entry
	stats    map[string]Kind
	listings map[string]*listing
	hints    []Hint
	scripts  map[string]string
	growing  map[string]*strings.Builder
	swept    map[string]*Sweep
}

// Carried is what one text leaves for the next one in the same shell. By then its
// other changes are on the real disk. The zero value is for a first text.
type Carried struct {
	Dirty bool
	hints []Hint
	temps map[string]Entry
}

// New returns the disk as it is before a text runs.
func New(disk Disk, layout Layout, budget *limits.Budget, from Carried) *State {
	return &State{
		Budget:  budget,
		Dirty:   from.Dirty,
		disk:    disk,
		layout:  layout,
		overlay: maps.Clone(from.temps),
		hints:   slices.Clip(from.hints),
	}
}

// Process is what gives a relative name, and /dev/stdin, their meaning.
type Process interface {
	Dir() string
	Stdin() string
}

// View is the disk as one process sees it.
type View struct {
	*State
	Place Place
	// Mounts are those of the container that the process is in.
	Mounts []Mount

	process Process
}

// View returns the disk as a process at a place sees it.
func (s *State) View(p Process, place Place, mounts []Mount) View {
	return View{State: s, Place: place, Mounts: mounts, process: p}
}

// Carry returns what the next text starts from.
func (v *View) Carry() Carried {
	temps := maps.Clone(v.overlay)
	maps.DeleteFunc(temps, func(path string, _ Entry) bool { return !v.InFreshTemp(path) })
	return Carried{Dirty: v.Dirty, hints: v.hints, temps: temps}
}

// HasDisk reports whether files can be looked at.
func (s *State) HasDisk() bool { return s.disk != nil }

// Dir returns the working folder, which may hold marks of unknown text.
func (v *View) Dir() string { return v.process.Dir() }

// LocalDir returns the working folder, or "" if it is unknown or on another machine.
func (v *View) LocalDir() string {
	if dir := v.Dir(); v.Place == Here && !opaque.In(dir) {
		return dir
	}
	return ""
}

// IsAway reports whether the process's files are out of sight, and last.
func (v *View) IsAway() bool { return v.Place == OtherHost || v.Place == Container }

// Layout returns the places as they were given, with their links unresolved.
func (s *State) Layout() Layout { return s.layout }
