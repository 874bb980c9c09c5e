package classify

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// hint is what is known about a value that is not known exactly. Exactly one
// field is set.
type hint struct {
	// file is the path whose content the value is; it is read only if needed.
	file string
	// text is what the value was derived from, by a filter or a branch.
	text string
	// found is the set of files that the value names.
	found *fileSet
	// processes marks the ids of processes that were chosen by name.
	processes bool
	// crontab marks the current list of scheduled jobs.
	crontab bool
}

func (r *run) ref(h hint) string {
	r.hints = append(r.hints, h)
	if len(r.hints) > 1<<19 {
		panic(limitError("it has too many values that are only partly known"))
	}
	return opaque.Ref(len(r.hints) - 1)
}

// hinted reports whether test holds for a hint in text, or in what text was
// derived from.
func (r *run) hinted(text string, test func(hint) bool) bool {
	for i := range opaque.Refs(text) {
		r.spend(1)
		if i < len(r.hints) && (test(r.hints[i]) || r.hinted(r.hints[i].text, test)) {
			return true
		}
	}
	return false
}

// derived returns an unknown value that was made from text.
func (r *run) derived(text string) string {
	if opaque.Whole(strings.TrimSpace(text)) {
		return strings.TrimSpace(text)
	}
	return r.ref(hint{text: text}) + opaque.Taint(text)
}

// vague reports whether text has a part about which nothing is known.
func (r *run) vague(text string) bool {
	return opaque.In(text) && r.setOf(text) == nil
}

// contentOf returns what reading a file gives, without reading it yet.
func (sh *shell) contentOf(name string) string {
	t := sh.target(name, true)
	switch {
	case name == "-" || t.written == "/dev/stdin" || t.written == "/dev/fd/0" || t.written == "/proc/self/fd/0":
		return sh.stdin
	case t.written == "/dev/null":
		return ""
	case isSocket(t.written):
		sh.fetched = t.written
		return opaque.Remote
	case sh.isSecret(t):
		return opaque.Input + opaque.Secret
	}
	if e, ok := sh.overlay[t.written]; ok && strings.HasPrefix(t.written, "/dev/fd/") {
		return strings.Join(e.texts, "\n")
	}
	if e, ok := sh.overlay[t.path]; ok && len(e.texts) > 0 {
		if len(e.texts) == 1 && !e.stale {
			return e.texts[0]
		}
		text := strings.Join(e.texts, "\n")
		if e.stale {
			text += "\n" + sh.ref(hint{file: t.path})
		}
		return sh.derived(text)
	}
	if t.unknown || t.away || t.void {
		return opaque.Output + opaque.Taint(name)
	}
	real, _ := sh.onDisk(t.path)
	return sh.ref(hint{file: real})
}

// fileOf returns the file on disk whose whole content text is, or "".
func (r *run) fileOf(text string) string {
	for i := range opaque.Refs(text) {
		if i < len(r.hints) && text == opaque.Ref(i) {
			return r.hints[i].file
		}
	}
	return ""
}

func isSocket(path string) bool {
	return strings.HasPrefix(path, "/dev/tcp/") || strings.HasPrefix(path, "/dev/udp/")
}

// quoteFile is contentOf for a value that goes into a word.
func (sh *shell) quoteFile(name string) string { return sh.loaded(sh.contentOf(name), 64<<10) }

// loaded reads the files that text stands for, up to limit bytes each.
func (r *run) loaded(text string, limit int64) string {
	return r.rewriteRefs(text, func(h hint, mark string) string {
		if h.file == "" {
			return mark
		}
		if content, ok := r.readNow(h.file, limit+1); ok && int64(len(content)) <= limit {
			r.budget += len(content) / 8
			return cleanFile(content)
		}
		return opaque.Output
	})
}

// bestGuess is loaded, with each derived value replaced by what it came from.
// It reports whether the result is exact.
func (r *run) bestGuess(text string) (guess string, exact bool) {
	exact = true
	guess = r.rewriteRefs(r.loaded(text, MaxSize), func(h hint, mark string) string {
		if h.text == "" {
			return mark
		}
		inner, _ := r.bestGuess(h.text)
		exact = false
		return inner
	})
	return guess, exact
}

func (r *run) rewriteRefs(text string, with func(h hint, mark string) string) string {
	var b strings.Builder
	for i := range opaque.Refs(text) {
		mark := opaque.Ref(i)
		before, after, _ := strings.Cut(text, mark)
		b.WriteString(before)
		if i < len(r.hints) {
			mark = with(r.hints[i], mark)
		}
		r.spend(1 + len(mark)/64)
		b.WriteString(mark)
		text = after
	}
	if b.Len() == 0 {
		return text
	}
	return b.String() + text
}

// feed adds text to a file that write has opened.
func (sh *shell) feed(name, text string) {
	t := sh.target(name, true)
	if isSocket(t.written) {
		if host, _, _ := strings.Cut(t.written[len("/dev/tcp/"):], "/"); strings.Contains(text, opaque.Secret) && !isLoopback(host) {
			sh.raise(rules.SendSecret, evidence{})
		}
		return
	}
	if t.written == "/dev/stdout" {
		sh.print(text)
	}
	if e := sh.overlay[t.written]; e.sink != nil {
		stdin, src := sh.stdin, sh.src
		sh.stdin, sh.src = text, e.src
		sh.nested(func() outcome {
			sh.substitute(e.sink)
			return success
		})
		sh.stdin, sh.src = stdin, src
		return
	}
	if e, ok := sh.overlay[t.path]; ok && len(e.texts) > 0 {
		last := len(e.texts) - 1
		e.texts = append(e.texts[:last:last], sh.extend(t.path, e.texts[last], text))
		sh.record(t.path, e)
	}
}

// extend joins two texts, without copying the first again when it is what the
// last write to the same file gave.
func (r *run) extend(path, text, more string) string {
	if text == "" {
		return more
	}
	b := r.growing[path]
	if b == nil || b.String() != text {
		b, more = &strings.Builder{}, text+more
		if r.growing == nil {
			r.growing = map[string]*strings.Builder{}
		}
		r.growing[path] = b
	}
	r.spend(len(more) / 64)
	b.WriteString(more)
	return b.String()
}
