package gitwork

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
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
		"-c", "core.quotePath=false", "-c", "log.showRoot=true", "log",
		"--cc", "--unified=0", "--no-ext-diff", "--no-textconv", "--text",
		"--no-color", "--no-show-signature", "--no-prefix", "--no-relative", "--no-notes", "--ignore-missing",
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

// TagMessages returns those of the annotated tags that match some patterns, by the tag's name.
func TagMessages(dir string, patterns []string) (map[string]string, error) {
	const format = "--format=%(if)%(taggerdate)%(then)%(refname:short)%00%(contents)%00%(end)"
	out, err := run(dir, append([]string{"for-each-ref", format}, patterns...)...)
	messages := map[string]string{}
	for pair := range slices.Chunk(strings.Split(out, "\x00"), 2) {
		if len(pair) == 2 {
			messages[strings.TrimSpace(pair[0])] = pair[1]
		}
	}
	return messages, err
}

// Uncommitted returns the files of a work tree that differ from HEAD, and the new ones that are not ignored.
func Uncommitted(dir string) ([]string, error) {
	root := Root(dir)
	changed, changedErr := Differing(root, "HEAD", nil)
	added, addedErr := absolute(root, []string{"ls-files", "-z", "--full-name", "--others", "--exclude-standard"}, nil)
	return append(changed, added...), errors.Join(changedErr, addedErr)
}
