package review

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/keystores"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Differ compares the two sides of a report's changes.
type Differ struct {
	report   *Report
	versions *journal.Versions
}

// Differ opens the session's content. Close must be called soon.
func (r *Report) Differ() (*Differ, error) {
	versions, err := journal.In(r.sources.Store).Versions(r.session)
	return &Differ{r, versions}, err
}

// Close lets go of the store.
func (d *Differ) Close() { d.versions.Close() }

func (d *Differ) sides(c journal.Change, limit int64) (before, after journal.Version, err error) {
	if c.IsRecorded() {
		return d.versions.Of(c, limit)
	}
	// No gate saw it, so its checkpoint is compared with the disk as it is now.
	content, mode, err := checkpoint.In(d.report.sources.Store).ReadFile(d.report.heldIn[c.Path], c.Path)
	if err == nil {
		before = versionOf(content, mode)
	} else if c.Kind != journal.Created {
		return before, after, errors.New("it was not saved")
	}
	now, err := os.Lstat(c.Path)
	switch {
	case err != nil || now.IsDir():
		return before, after, nil
	case now.Size() > limit || int64(len(content)) > limit:
		return before, after, journal.ErrTooLarge
	case now.Mode().IsRegular():
		content, err = os.ReadFile(c.Path)
		return before, versionOf(content, now.Mode()), err
	}
	target, err := os.Readlink(c.Path)
	return before, versionOf([]byte(target), now.Mode()), err
}

func versionOf(content []byte, mode fs.FileMode) journal.Version {
	v := journal.Version{Kind: disk.File, Mode: uint32(mode.Perm()), Content: content}
	if mode&fs.ModeSymlink != 0 {
		v.Kind = disk.Link
	}
	return v
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

func unified(before, after []byte) string {
	return strings.TrimPrefix(udiff.Unified("a", "b", string(before), string(after)), "--- a\n+++ b\n")
}

// maxShown is the size of the largest file whose diff is shown.
const maxShown = 1 << 20

// Hunks returns a change's diff as it may be shown, with secrets masked, or says why there
// is none.
func (d *Differ) Hunks(c journal.Change) (hunks, whyNot string) {
	before, after, err := d.sides(c, maxShown)
	switch {
	case err != nil:
		return "", display.Line(err.Error(), 300)
	case c.Kind == journal.Mode:
		return "", "mode " + fs.FileMode(before.Mode).Perm().String() +
			" became " + fs.FileMode(after.Mode).Perm().String()
	case isBinary(before.Content) || isBinary(after.Content):
		return "", "binary: " + display.Bytes(int64(len(before.Content))) +
			" became " + display.Bytes(int64(len(after.Content)))
	}
	masked := func(v journal.Version) []byte {
		return []byte(secrets.MaskFile(d.report.finder.Hide(string(v.Content))))
	}
	hunks = unified(masked(before), masked(after))
	if hunks == "" && !bytes.Equal(before.Content, after.Content) {
		return "", "only a secret changed"
	}
	return display.Text(hunks), ""
}

// whySecret returns why a change must be left out of a patch, which can mask nothing, or "".
func (d *Differ) whySecret(c journal.Change, sides ...journal.Version) string {
	for _, path := range []string{c.Path, cmp.Or(c.From, c.Path)} {
		if keystores.IsEnvFile(filepath.Base(path)) || d.report.holders.IsListed(path) {
			return "such a file holds secrets"
		}
	}
	for _, side := range sides {
		if found := d.report.finder.All(side.Content); len(found) > 0 {
			return "it holds a secret: " + found[0].Description()
		}
	}
	return ""
}

// secretFiles are the names of files that hold little but secrets.
var secretFiles = wild.Set{
	".env", ".env.*", "*.env", ".envrc", "*.pem", "*.key", "*.p12",
	"*.pfx", "*.keystore", "id_*", ".netrc", ".npmrc", ".pypirc",
	".pgpass", ".htpasswd", ".git-credentials", "credentials",
	"credentials.*", "*.credentials.json", "secret*", "*.secret*",
	"*.tfvars", "*.tfstate*", "kubeconfig", "shadow",
}

// HoldsSecrets reports a change whose content is not shown in a page.
func HoldsSecrets(c journal.Change) bool {
	for _, path := range []string{c.Path, cmp.Or(c.From, c.Path)} {
		path = strings.ToLower(path)
		if secretFiles.Has(filepath.Base(path)) ||
			wild.OneOf(path, "*/.ssh/*", "*/.aws/*", "*/.kube/*", "*/.gnupg/*", "*/.docker/*") {
			return true
		}
	}
	return false
}
