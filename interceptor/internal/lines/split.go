package lines

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify"
)

// lineReader gives the parser one line at a time, and keeps what it has given.
type lineReader struct {
	in    *bufio.Reader
	taken strings.Builder
	rest  string
	// ended says that the input has no more.
	ended bool
}

// plainBytes hides from the parser what it would misread and the shell takes
// for ordinary characters.
var plainBytes = strings.NewReplacer("\r", "_", "\x00", "")

func (r *lineReader) Read(p []byte) (int, error) {
	for r.rest == "" {
		if r.ended || r.taken.Len() > classify.MaxSize {
			r.ended = true
			return 0, io.EOF
		}
		line, err := r.in.ReadSlice('\n')
		r.taken.Write(line)
		r.ended = err != nil && !errors.Is(err, bufio.ErrBufferFull)
		r.rest = strings.ToValidUTF8(plainBytes.Replace(string(line)), "_")
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (r *lineReader) take() string {
	defer r.taken.Reset()
	return r.taken.String()
}

// pieces yields each complete command of the input as soon as its last line has
// arrived, and at the end whatever is left unfinished.
func pieces(input io.Reader, dialect classify.Dialect) iter.Seq2[string, bool] {
	variant := syntax.LangBash
	if dialect == classify.Zsh {
		variant = syntax.LangZsh
	}
	return func(yield func(text string, complete bool) bool) {
		r := &lineReader{in: bufio.NewReaderSize(input, 64<<10)}
		for !r.ended {
			parser := syntax.NewParser(syntax.Variant(variant))
			for _, err := range parser.InteractiveSeq(r) {
				if r.ended || err == nil && (parser.Incomplete() || r.rest != "") {
					continue
				}
				// Text that does not parse is judged, with the rest of its line, as it is.
				for err != nil && !r.ended && !strings.HasSuffix(r.taken.String(), "\n") {
					r.rest = ""
					_, _ = r.Read(nil)
				}
				r.rest = ""
				if r.taken.Len() > 0 && !yield(r.take(), true) {
					return
				}
			}
		}
		if r.taken.Len() > 0 {
			yield(r.take(), false)
		}
	}
}

// commands yields the input in the pieces in which the shell would run it.
func commands(input io.Reader, dialect classify.Dialect) iter.Seq[string] {
	return func(yield func(string) bool) {
		if dialect == classify.Fish {
			// Fish reads all of its input before it runs any.
			text, _ := io.ReadAll(io.LimitReader(input, classify.MaxSize+1))
			yield(string(text))
			return
		}
		for text := range pieces(input, dialect) {
			if !yield(text) {
				return
			}
		}
	}
}
