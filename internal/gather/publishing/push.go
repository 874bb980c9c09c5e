package publishing

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

var pushFlags = args.Spec{
	Style:  args.GNU,
	Values: wild.Set{"-o", "--push-option", "--repo", "--receive-pack", "--exec"},
}

func pushOf(words []string, dir string) (Publication, bool) {
	global := args.GitGlobals.Parse(words)
	own := pushFlags.Parse(global.From(1))
	if global.Operand(0) != "push" || own.Has("-n", "--dry-run", "-h", "--help", "-d", "--delete") {
		return Publication{}, false
	}
	for _, name := range slices.Concat(global.All("-C"), global.All("--git-dir")) {
		dir = paths.From(dir, name)
	}
	search := func(s *Search) error {
		if !gitwork.IsRepository(dir) {
			return nil // The push fails by itself.
		}
		err := errors.Join(gitwork.ReadUnpushed(dir, pushedBy(&own), s.readPatches), s.readTags(dir, &own))
		if s.IsBeforeCommit {
			err = errors.Join(err, s.readUncommitted(dir))
		}
		return err
	}
	to := strings.TrimSpace("the git remote " + secrets.Mask(own.Operand(0)))
	return Publication{To: to, IsPush: true, search: search}, true
}

// pushedBy returns the revisions that a push sends, as `git log` takes them.
func pushedBy(push *args.Parsed) (revisions []string) {
	if push.Has("--all", "--branches", "--mirror") {
		revisions = append(revisions, "--branches")
	}
	if push.Has("--tags", "--mirror") {
		revisions = append(revisions, "--tags")
	}
	refspecs := push.From(1)
	for _, refspec := range refspecs {
		switch source, _, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":"); {
		case refspec == ":" || strings.ContainsAny(source, "*<"):
			revisions = append(revisions, "--branches")
		case source != "" && source[0] != '-':
			revisions = append(revisions, source)
		}
	}
	if len(revisions)+len(refspecs) == 0 {
		return []string{"HEAD"}
	}
	return revisions
}

// readTags searches the messages of those that a push may send.
func (s *Search) readTags(dir string, push *args.Parsed) error {
	var patterns []string
	if push.Has("--tags", "--follow-tags", "--mirror") {
		patterns = append(patterns, "refs/tags")
	}
	for _, refspec := range push.From(1) {
		if source, _, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":"); source != "" {
			patterns = append(patterns, "refs/tags/"+strings.TrimPrefix(source, "refs/tags/"))
		}
	}
	if len(patterns) == 0 {
		return nil
	}
	messages, err := gitwork.TagMessages(dir, patterns)
	for _, tag := range slices.Sorted(maps.Keys(messages)) {
		s.look([]byte(messages[tag]), Leak{File: "the message of tag " + tag})
	}
	return err
}

// readUncommitted searches the files that `git add -A` would take.
func (s *Search) readUncommitted(dir string) error {
	files, err := gitwork.Uncommitted(dir)
	root := gitwork.Root(dir)
	for _, path := range files {
		err = errors.Join(err, s.readFile(path, strings.TrimPrefix(path, root+"/")))
	}
	return err
}

// patches reads what [gitwork.ReadUnpushed] gives. It gathers the lines that belong together, since a key has several.
type patches struct {
	*Search
	// place is where the gathered lines start.
	place Leak
	lines []byte
	// columns is the number of signs before each line of a hunk, which is one for each parent.
	// It is zero outside a hunk.
	columns     int
	isInMessage bool
}

func (s *Search) readPatches(r io.Reader) error {
	p := patches{Search: s}
	in := bufio.NewReaderSize(r, 1<<16)
	for {
		line, err := in.ReadBytes('\n')
		if len(line) > 0 {
			p.add(line)
		}
		if err != nil {
			p.flush()
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
	}
}

func (p *patches) flush() {
	p.look(p.lines, p.place)
	if p.place.Line > 0 {
		p.place.Line += bytes.Count(p.lines, []byte("\n"))
	}
	p.lines = p.lines[:0]
}

func (p *patches) add(line []byte) {
	startsWith := func(text string) bool { return bytes.HasPrefix(line, []byte(text)) }
	switch {
	case startsWith(gitwork.CommitMark):
		p.flush()
		p.place = Leak{File: "the message", Commit: strings.TrimSpace(string(line[len(gitwork.CommitMark):]))}
		p.columns, p.isInMessage = 0, true
	case p.isInMessage && !startsWith(gitwork.MessageEnd):
		p.lines = append(p.lines, line...)
	case p.isInMessage, startsWith("diff "):
		p.flush()
		p.columns, p.isInMessage = 0, false
	case startsWith("@@"):
		p.flush()
		p.beginHunk(string(line))
	case p.columns == 0 && startsWith("+++ "):
		p.place.File = strings.Trim(string(line[len("+++ "):]), "\"\t\n")
	case p.columns > 0 && len(line) > p.columns:
		p.addOfHunk(string(line[:p.columns]), line[p.columns:])
	}
}

// beginHunk reads a line such as "@@ -1,2 +3,4 @@".
func (p *patches) beginHunk(header string) {
	p.columns = strings.IndexByte(header, ' ') - 1
	_, after, _ := strings.Cut(header, " +")
	first, _, _ := strings.Cut(strings.Replace(after, ",", " ", 1), " ")
	p.place.Line, _ = strconv.Atoi(first) // Without it, the leak has no line.
}

// addOfHunk takes a line that none of the parents has. Any other has been there before, or is gone.
func (p *patches) addOfHunk(signs string, content []byte) {
	switch {
	case strings.Trim(signs, "+") == "":
		p.lines = append(p.lines, content...)
		if len(p.lines) > pieceSize {
			p.flush()
		}
	case !strings.ContainsAny(signs, `-\`):
		p.lines = append(p.lines, '\n')
	}
}
