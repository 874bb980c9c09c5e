package gitwork

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// In what [ReadUnpushed] gives, each commit starts with a line that has the first of these and its id.
// Its message follows, up to a line with the second, and then its patch.
const (
	CommitMark = "\x01\x01commit "
	MessageEnd = "\x01\x01end"
)

// IsRepository reports whether git finds one from a folder.
func IsRepository(dir string) bool {
	if Root(dir) != "" {
		return true
	}
	_, err := run(dir, "rev-parse", "--git-dir")
	return err == nil
}

// ReadUnpushed has read take the commits that some revisions lead to, and that no remote is known to have.
// A revision that does not exist is passed over.
func ReadUnpushed(dir string, revisions []string, read func(io.Reader) error) error {
	if len(revisions) == 0 {
		return nil
	}
	// The repository's settings must neither name a program to run nor change the form of a patch.
	cmd := command(dir, slices.Concat([]string{
		"-c", "core.quotePath=false", "-c", "log.showRoot=true", "log", "--cc", "--unified=0", "--no-ext-diff", "--no-textconv", "--no-color",
		"--no-show-signature", "--no-prefix", "--no-relative", "--no-notes", "--ignore-missing",
		"--format=" + CommitMark + "%h%n%B%n" + MessageEnd,
	}, revisions, []string{"--not", "--remotes", "--"})...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	readErr := read(out)
	if err := cmd.Wait(); err != nil {
		return failure("log", dir, err, &stderr)
	}
	return readErr
}

// Uncommitted returns the files of a work tree that differ from HEAD, and the new ones that are not ignored.
func Uncommitted(dir string) ([]string, error) {
	root := Root(dir)
	changed, changedErr := Differing(root, "HEAD", nil)
	added, addedErr := absolute(root, []string{"ls-files", "-z", "--full-name", "--others", "--exclude-standard"}, nil)
	return append(changed, added...), errors.Join(changedErr, addedErr)
}
