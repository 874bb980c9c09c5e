package mirror

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// listing says which state of which copy was seen.
type listing struct {
	token, digest string
	// isWhole is false if a folder could not be read, so that what is missing may still be there.
	isWhole bool
}

// lists takes the copy, a temporary file, what to skip, the digest that is known, and the token's file.
// It leaves the listing in the file only if that is another. Older files of that kind are removed.
const lists = `mkdir -p %[1]s && cd %[1]s || exit
find . -mindepth 1 -ignore_readdir_race \( %[3]s \) -prune -o -type d -printf 'd/%%P\0' \
	-o \( -type f -o -type l \) -printf '%%y %%s %%m %%T@ %%C@/%%P\0' >%[2]s.$$ 2>/dev/null
status=$? digest=$(md5sum <%[2]s.$$) || exit
digest=${digest%%%% *}
if [ "$digest" != '%[4]s' ]; then
	gzip -1 <%[2]s.$$ >%[2]s.$$.gz && mv %[2]s.$$.gz %[2]s || exit
	find /tmp -maxdepth 1 -name '.hermes-sh-sync-*' -mmin +10 -delete 2>/dev/null
fi
rm -f %[2]s.$$
echo "$status $digest $(head -c 64 %[5]s 2>/dev/null)"
`

// maxSkipped keeps the script short.
const maxSkipped = 100

// list runs some lines in the sandbox, and then looks at the copy.
func (r *round) list(first, knownDigest string) error {
	r.Skipped = slices.DeleteFunc(r.Skipped, func(name string) bool { return !r.filter.excludes(name, true) })
	skips := "-name .git -o -path ./" + tokenFile
	escaped := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, name := range r.Skipped {
		skips += " -o -type d -path " + sandbox.Quote("./"+escaped.Replace(name))
	}
	file := r.scratch + ".listing"
	out, err := r.Sandbox.Run(first + fmt.Sprintf(lists, sandbox.Quote(r.There), file, skips, knownDigest, tokenFile))
	if err != nil {
		return err
	}
	words := strings.SplitN(strings.TrimSuffix(out, "\n"), " ", 3)
	if len(words) < 3 || strings.Trim(words[1], "0123456789abcdef") != "" {
		return errors.New("the sandbox's listing of the project is garbled")
	}
	r.listed = listing{isWhole: words[0] == "0", digest: words[1], token: words[2]}
	if r.listed.digest == knownDigest && r.listed.token == r.Token {
		return nil
	} else if r.listed.digest == knownDigest {
		return r.list("", "")
	}
	packed, err := r.Sandbox.Download(file)
	if err != nil {
		return err
	}
	return r.readListing(packed)
}

// recall takes the copy to be as it is remembered.
func (r *round) recall() {
	r.there = make(stamps, len(r.Paths))
	for name, was := range r.Paths {
		if was.There != "" {
			r.there[name] = was.There
		}
	}
}

func (r *round) readListing(packed []byte) error {
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return fmt.Errorf("the sandbox's listing of the project is garbled: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(unpacked, service.MaxBytes+1))
	if err != nil || len(text) > service.MaxBytes {
		return errors.Join(errors.New("the sandbox's listing of the project is garbled or too long"), err)
	}
	r.there = make(stamps, len(r.Paths))
	for entry := range strings.SplitSeq(string(text), "\x00") {
		found, name, _ := strings.Cut(entry, "/")
		switch isFolder := stamp(found).isFolder(); {
		case entry == "":
		case !filepath.IsLocal(name) || path.Clean(name) != name || name == ".":
			r.warn("the sandbox sent the path %s, which leaves the project; it was refused", name)
		case !r.filter.excludes(name, isFolder):
			r.there[name] = stamp(found)
		case isFolder && len(r.Skipped) < maxSkipped && len(name) < 200 && !r.filter.folder(path.Dir(name)).isClosed:
			r.Skipped = append(r.Skipped, name)
		}
	}
	return nil
}
