package mirror

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// send gives the copy what it lacks, and a new token.
func (r *round) send() error {
	if large := beyondLimit(r.up, r.here); large != nil {
		return fmt.Errorf("more than %d MB of the project would go to the sandbox at once; the largest file is %s; "+
			"name what need not go in .gitignore or .git/info/exclude",
			service.MaxBytes>>20, display.Line(large[len(large)-1], longestShown))
	}
	slices.Sort(r.up)
	r.up = slices.Compact(r.up)
	script, err := r.upload()
	if err != nil {
		return err
	}
	token := rand.Text()
	script = fmt.Sprintf("mkdir -p %[1]s && cd %[1]s && %secho %s >%s || exit\n",
		sandbox.Quote(r.There), script, token, tokenFile)
	r.Token, r.Digest = token, r.listed.digest
	if len(r.up) == 0 {
		_, err := r.Sandbox.Run(script)
		return err
	}
	if err := r.list(script, ""); err != nil {
		return err
	}
	for _, name := range r.up {
		now := r.Paths[name]
		now.There = r.there[name]
		r.agree(name, now)
	}
	r.Digest = r.listed.digest
	if !r.isRemembered() {
		r.Digest = "" // Something else has changed there meanwhile.
	}
	return nil
}

func (r *round) isRemembered() bool {
	for name, was := range r.Paths {
		if r.there[name] != was.There {
			return false
		}
	}
	for name := range r.there {
		if _, isKnown := r.Paths[name]; !isKnown {
			return false
		}
	}
	return true
}

func (r *round) agree(name string, now agreed) {
	if now.Here == "" && now.There == "" {
		delete(r.Paths, name)
	} else {
		r.Paths[name] = now
	}
}

// upload sends the files, and returns the commands that put them in place, each with && after it.
func (r *round) upload() (script string, _ error) {
	var removed, emptied []string
	for _, name := range slices.Backward(r.up) {
		switch here, there := r.here[name], r.there[name]; {
		case here == "" && there.isFolder():
			emptied = append(emptied, name) // It stays if it has files that are the sandbox's own.
		case there != "" && (here == "" || here.isFolder() != there.isFolder()):
			removed = append(removed, name)
		}
	}
	archive, err := r.pack()
	if err != nil {
		return "", err
	}
	for i, step := range []struct {
		input   []byte
		command string
	}{
		{nulSeparated(removed), "xargs -0 rm -rf --"},
		{nulSeparated(emptied), "{ xargs -0 rmdir -- 2>/dev/null || true; }"},
		{archive, "tar -xzpm --no-same-owner --warning=none"},
	} {
		if len(step.input) == 0 {
			continue
		}
		file := fmt.Sprint(r.scratch, ".", i)
		if err := r.Sandbox.Upload(file, step.input); err != nil {
			return "", err
		}
		script += fmt.Sprintf("%s <%s && ", step.command, file)
	}
	return script, nil
}

func nulSeparated(names []string) []byte { return []byte(strings.Join(names, "\x00")) }

// pack returns what goes up as an archive, or nil if that is nothing.
func (r *round) pack() ([]byte, error) {
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	archive := tar.NewWriter(zipped)
	isEmpty := true
	for _, name := range r.up {
		c, err := r.read(name)
		if err != nil {
			return nil, fmt.Errorf("a file cannot be copied to the sandbox; mend or ignore it: %w", err)
		}
		r.Paths[name] = agreed{Here: r.here[name], Sum: c.sum()}
		if c == nil {
			continue
		}
		isEmpty = false
		if err := add(archive, name, c); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil || isEmpty {
		return nil, err
	}
	return packed.Bytes(), nil
}

// add sends no time. A file gets that of its arrival, so that make takes it for newer than what was built there.
func add(archive *tar.Writer, name string, c *content) error {
	header := &tar.Header{Name: name, Mode: int64(c.mode.Perm()), Format: tar.FormatGNU}
	switch {
	case c.isFolder():
		header.Typeflag = tar.TypeDir
		header.Mode |= 0o700
	case c.isLink():
		header.Typeflag = tar.TypeSymlink
		header.Linkname = string(c.data)
	default:
		header.Size = int64(len(c.data))
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := archive.Write(c.data[:header.Size])
	return err
}
