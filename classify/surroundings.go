package classify

import (
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/hermes-sh/hermes-sh/classify/internal/interp"
)

// Dialect is the language of a shell.
type Dialect string

// The dialects. The zero value is Bash, which also reads POSIX sh.
const (
	Bash Dialect = ""
	Zsh  Dialect = "zsh"
	Fish Dialect = "fish"
)

// DialectOf returns the dialect of the shell with this name, such as zsh.
func DialectOf(shellName string) Dialect { return Dialect(interp.DialectOf(shellName)) }

// Mount is a folder or file of the host that a container sees at another path.
type Mount struct{ Host, Inside string }

// Variable is the value of a shell or environment variable.
type Variable struct {
	// Values holds one element, or any number for an array.
	Values []string
	// Local marks a shell variable that child processes do not inherit.
	Local bool
}

// Surroundings is everything besides its text that decides what a command does.
type Surroundings struct {
	Dialect Dialect
	// Dir is the absolute working folder; empty means that it is unknown.
	Dir string
	// Home is the home folder, whatever the text does to $HOME.
	Home string
	// Project is the project's root; empty means that there is none.
	Project string
	// Temp lists the folders for temporary files; nil means /tmp and /var/tmp.
	Temp []string
	// Guarded lists the files and folders that only a person may change.
	Guarded []string
	// Mounts is for a shell in a container, with the deepest Inside path first. Dir
	// and the text's paths are then the container's, and those that lead into a
	// mount are judged and reported as the host's.
	Mounts []Mount

	// Args holds $0 and the positional parameters.
	Args []string
	// UnknownArgs says that the positional parameters may be anything instead.
	UnknownArgs bool
	// Options names the shell options that are on, such as errexit.
	Options []string
	// Script says that the text is a script file, where unknown values and the
	// clean-up of its own temporary and output files are no findings.
	Script bool
	// Interactive says that an error ends only the current line.
	Interactive bool

	// Var looks up a variable. When nil, none is set.
	Var func(name string) (Variable, bool)
	// Alias returns an alias's replacement text. When nil, there are none.
	Alias func(name string) (string, bool)
	// Function returns a function's whole definition. When nil, there are none.
	Function func(name string) (string, bool)
	// Disk is the view of the file system. When nil, no file exists.
	Disk Disk
}

// Disk is a read-only view of a file system. Paths are absolute.
type Disk interface {
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	// ReadFile returns up to limit bytes of a regular file.
	ReadFile(path string, limit int64) ([]byte, error)
}

// OSDisk is the machine's own file system.
type OSDisk struct{}

// Lstat calls [os.Lstat].
func (OSDisk) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

// Readlink calls [os.Readlink].
func (OSDisk) Readlink(path string) (string, error) { return os.Readlink(path) }

// ReadDir calls [os.ReadDir].
func (OSDisk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// ReadFile reads the start of a file. It does not wait for a writer, should the
// file have been replaced by a named pipe.
func (OSDisk) ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}
