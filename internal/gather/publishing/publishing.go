// Package publishing finds the secrets that a command would put where others can read them: on a git remote,
// in a gist, an issue or a package. It reads files and asks git, and sends nothing.
package publishing

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Leak is a secret, and where it is. It never has the value.
type Leak struct {
	// Secret is its name or its kind.
	Secret string
	// File is empty for one among the command's own arguments. Line is zero where there are none to count.
	File string
	Line int
	// Commit is set for one that is in git's history.
	Commit string
}

// String says what it is and where.
func (l Leak) String() string {
	place := cmp.Or(l.File, "the arguments")
	if l.Line > 0 {
		place += fmt.Sprint(":", l.Line)
	}
	if l.Commit != "" {
		place += " of commit " + l.Commit
	}
	return l.Secret + " in " + place
}

// Publication is a command that publishes something.
type Publication struct {
	// To says where it goes, in words.
	To string
	// IsPush says that it is git's.
	IsPush bool
	search func(*Search) error
}

// Of returns what a command in a folder would publish, if anything.
func Of(argv []string, dir string) (p Publication, publishes bool) {
	if len(argv) < 2 || dir == "" {
		return p, false
	}
	switch program := filepath.Base(argv[0]); program {
	case "git":
		return pushOf(argv[1:], dir)
	case "gh", "glab":
		return postOf(program, argv[1:], dir)
	case "npm", "pnpm", "yarn", "bun", "cargo", "twine", "uv", "poetry":
		return packageOf(program, argv[1:], dir)
	}
	return p, false
}

// Search collects the leaks of one publication.
type Search struct {
	Finder *secrets.Finder
	// Inputs are the files that the line gives the command by a pipe or a redirection.
	Inputs []string
	// IsBeforeCommit says that the line first commits what is in the work tree.
	IsBeforeCommit bool

	leaks    []Leak
	isListed map[string]bool
}

// In returns each secret once, where it is first found.
func (s *Search) In(p Publication) ([]Leak, error) {
	err := p.search(s)
	return s.leaks, err
}

// InText is [Search.In] for text that is sent as it is.
func (s *Search) InText(text string) []Leak {
	s.look([]byte(text), Leak{})
	return s.leaks
}

// testFiles are where a project keeps the throwaway keys of its tests and examples.
var testFiles = wild.Set{"*test*", "*fixture*", "*example*", "*sample*", "*spec/*", "*mock*", "*demo*"}

// look searches a text that starts at a place.
func (s *Search) look(text []byte, start Leak) {
	for _, m := range s.Finder.All(text) {
		if s.isListed[m.Value] || m.IsKeyByFormAlone() && testFiles.Has(strings.ToLower(start.File)) {
			continue
		}
		if s.isListed == nil {
			s.isListed = map[string]bool{}
		}
		s.isListed[m.Value] = true
		leak := start
		leak.Secret = m.Description()
		if leak.Line > 0 {
			leak.Line += bytes.Count(text[:m.Start], []byte("\n"))
		}
		s.leaks = append(s.leaks, leak)
	}
}

// pieceSize is how much of a file is searched at a time.
const pieceSize = 4 << 20

// read searches all that a reader has, in pieces that end with a line.
func (s *Search) read(r io.Reader, name string) error {
	in := bufio.NewReader(r)
	for line := 1; ; {
		piece, err := io.ReadAll(io.LimitReader(in, pieceSize))
		if err != nil || len(piece) == 0 {
			return err
		}
		rest, _ := in.ReadSlice('\n') // A line that is longer still is cut, and an error comes again.
		piece = append(piece, rest...)
		s.look(piece, Leak{File: name, Line: line})
		line += bytes.Count(piece, []byte("\n"))
	}
}

// readFile searches a file, or the files in an archive. It passes over what is no regular file.
func (s *Search) readFile(path, name string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if wild.OneOf(path, "*.zip", "*.whl") {
		return s.readZip(path, name)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !wild.OneOf(path, "*.tgz", "*.gz", "*.crate") {
		return s.read(file, name)
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return s.read(unpacked, name)
}

func (s *Search) readZip(path, name string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, member := range archive.File {
		content, openErr := member.Open()
		if openErr == nil {
			openErr = errors.Join(s.read(content, name+"/"+member.Name), content.Close())
		}
		err = errors.Join(err, openErr)
	}
	return errors.Join(err, archive.Close())
}
