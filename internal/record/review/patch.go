package review

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/ascii85"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// maxPatched is the size of the largest file that goes into a patch.
const maxPatched = 50 << 20

// WritePatch writes the project's changes as a patch that `git apply` takes. It is exact, so nothing in it
// is masked: a file with a secret is left out, and the patch says so.
// It returns a line for each change that it does not hold.
func (r *Report) WritePatch(w io.Writer) (leftOut []string, err error) {
	differ, err := r.Differ()
	if err != nil {
		return nil, err
	}
	defer differ.Close()
	var notes, out bytes.Buffer
	// name is "" for a path that git would not take.
	name := func(path string) string {
		if !paths.Beneath(path, r.Project) || strings.Contains(path+"/", "/.git/") {
			return ""
		}
		return path[len(r.Project)+1:]
	}
	for _, c := range r.Changes {
		from, to := name(cmp.Or(c.From, c.Path)), name(c.Path)
		if from == "" && to == "" {
			if !c.Folder && !r.isScratch(c.Path) {
				leftOut = append(leftOut, r.Short(c.Path)+": it is not one of the project's files")
			}
			continue
		}
		before, after, err := differ.sides(c, maxPatched)
		if err != nil {
			leftOut = append(leftOut, r.Short(c.Path)+": "+err.Error())
			continue
		}
		if why := differ.whySecret(c, before, after); why != "" {
			leftOut = append(leftOut, r.Short(c.Path)+": "+why)
			fmt.Fprintf(&notes, "# This patch leaves out %s: %s.\n", r.Short(c.Path), why)
			continue
		}
		writeChange(&out, side{from, before}, side{to, after})
	}
	_, err = io.Copy(w, io.MultiReader(&notes, &out))
	return leftOut, err
}

// side is a file on one side of a patch.
type side struct {
	name string
	journal.Version
}

// mode is "" where git sees nothing.
func (s side) mode() string {
	switch {
	case s.name == "" || s.Kind != disk.File && s.Kind != disk.Link:
		return ""
	case s.Kind == disk.Link:
		return "120000"
	case s.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

func (s side) id() gitobj.ID {
	if s.mode() == "" {
		return gitobj.ID{}
	}
	return gitobj.Sum(gitobj.Blob, s.Content)
}

// label returns the name as it stands in a header.
func (s side) label(prefix string) string {
	if s.mode() == "" {
		return "/dev/null"
	}
	return quote(prefix + s.name)
}

// quote writes a name as git does, with octal escapes.
func quote(name string) string {
	var b strings.Builder
	for _, c := range []byte(name) {
		if c <= ' ' || c >= 0x7f || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	if b.Len() == len(name) {
		return name
	}
	return `"` + b.String() + `"`
}

func writeChange(w io.Writer, old, now side) {
	if old.mode() == "" {
		old = side{name: now.name}
	}
	if now.mode() == "" {
		now = side{name: old.name}
	}
	switch {
	case old.name == now.name && old.mode() == now.mode() && old.id() == now.id():
		return
	case old.Kind != now.Kind && old.Kind != disk.Absent && now.Kind != disk.Absent:
		writeChange(w, old, side{})
		writeChange(w, side{}, now)
		return
	}
	fmt.Fprintf(w, "diff --git %s %s\n", quote("a/"+old.name), quote("b/"+now.name))
	switch {
	case old.mode() == "":
		fmt.Fprintf(w, "new file mode %s\n", now.mode())
	case now.mode() == "":
		fmt.Fprintf(w, "deleted file mode %s\n", old.mode())
	case old.mode() != now.mode():
		fmt.Fprintf(w, "old mode %s\nnew mode %s\n", old.mode(), now.mode())
	}
	if old.name != now.name {
		fmt.Fprintf(w, "rename from %s\nrename to %s\n", quote(old.name), quote(now.name))
	}
	if old.id() == now.id() {
		return
	}
	sameMode := ""
	if old.mode() == now.mode() {
		sameMode = " " + now.mode()
	}
	fmt.Fprintf(w, "index %s..%s%s\n", old.id(), now.id(), sameMode)
	switch {
	case isBinary(old.Content) || isBinary(now.Content):
		fmt.Fprint(w, "GIT binary patch\n", literal(now.Content), literal(old.Content))
	case len(old.Content)+len(now.Content) > 0:
		fmt.Fprintf(w, "--- %s\n+++ %s\n%s", old.label("a/"), now.label("b/"), unified(old.Content, now.Content))
	}
}

// gitDigits are git's for base 85, where package ascii85 counts up from "!".
const gitDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

// literal returns content as a binary patch holds it: compressed, and in lines of at most
// 52 bytes, each after a letter for its length.
func literal(content []byte) string {
	var packed bytes.Buffer
	z := zlib.NewWriter(&packed)
	_, _ = z.Write(content) // A buffer takes all.
	_ = z.Close()
	var b strings.Builder
	fmt.Fprintf(&b, "literal %d\n", len(content))
	for line := range slices.Chunk(packed.Bytes(), 52) {
		b.WriteByte(gitDigits[9+len(line)])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			digits := []byte("!!!!!")
			if padded != [4]byte{} {
				ascii85.Encode(digits, padded[:])
			}
			for _, digit := range digits {
				b.WriteByte(gitDigits[digit-'!'])
			}
		}
		b.WriteByte('\n')
	}
	return b.String() + "\n"
}
