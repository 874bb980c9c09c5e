package vfs

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/limits"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
)

// Hint is what is known about a value that is not known exactly. It says exactly
// one thing.
type Hint struct {
	// File is the path whose content the value is; it is read only if needed.
	File string
	// Text is what the value was derived from, by a filter or a branch.
	Text string
	// Found is the set of files that the value names.
	Found *FileSet
	// Processes marks the ids of processes that were chosen by name.
	Processes bool
	// Chooser goes with Processes: it is the pgrep or pidof command that chose them, if one did.
	Chooser []string
	// Crontab marks the current list of scheduled jobs.
	Crontab bool
}

// Ref returns a mark of unknown text that carries a hint.
func (v *View) Ref(h Hint) string {
	v.hints = append(v.hints, h)
	if len(v.hints) > 1<<19 {
		panic(limits.Exceeded("it has too many values that are only partly known"))
	}
	return opaque.Ref(len(v.hints) - 1)
}

// Hinted reports whether test holds for a hint in text, or in what text was
// derived from.
func (v *View) Hinted(text string, test func(Hint) bool) bool {
	for i := range opaque.Refs(text) {
		v.Spend(1)
		if i < len(v.hints) && (test(v.hints[i]) || v.Hinted(v.hints[i].Text, test)) {
			return true
		}
	}
	return false
}

// Derived returns an unknown value that was made from text.
func (v *View) Derived(text string) string {
	if opaque.Whole(strings.TrimSpace(text)) {
		return strings.TrimSpace(text)
	}
	return v.Ref(Hint{Text: text}) + opaque.Taint(text)
}

// Vague reports whether text has a part about which nothing is known.
func (v *View) Vague(text string) bool {
	return opaque.In(text) && v.SetOf(text) == nil
}

// ContentOf returns what reading a file gives, without reading it yet.
func (v *View) ContentOf(name string) string {
	t := v.Target(name, true)
	switch {
	case name == "-" || t.Written == "/dev/stdin" || t.Written == "/dev/fd/0" || t.Written == "/proc/self/fd/0":
		return v.process.Stdin()
	case t.Written == "/dev/null":
		return ""
	case IsSocket(t.Written):
		v.Fetched = t.Written
		return opaque.Remote
	case v.IsSecret(t):
		return opaque.Input + opaque.Secret
	}
	if e, ok := v.overlay[t.Written]; ok && strings.HasPrefix(t.Written, "/dev/fd/") {
		return strings.Join(e.Texts, "\n")
	}
	if e, ok := v.overlay[t.Path]; ok && len(e.Texts) > 0 {
		if len(e.Texts) == 1 && !e.Stale {
			return e.Texts[0]
		}
		text := strings.Join(e.Texts, "\n")
		if e.Stale {
			text += "\n" + v.Ref(Hint{File: t.Path})
		}
		return v.Derived(text)
	}
	if t.Unknown || t.Away || t.Void {
		return opaque.Output + opaque.Taint(name)
	}
	real, _ := v.OnDisk(t.Path)
	return v.Ref(Hint{File: real})
}

// FileOf returns the file on disk whose whole content text is, or "".
func (v *View) FileOf(text string) string {
	for i := range opaque.Refs(text) {
		if i < len(v.hints) && text == opaque.Ref(i) {
			return v.hints[i].File
		}
	}
	return ""
}

// IsSocket reports whether a path is one of bash's names for a network connection.
func IsSocket(path string) bool {
	return strings.HasPrefix(path, "/dev/tcp/") || strings.HasPrefix(path, "/dev/udp/")
}

// QuoteFile is contentOf for a value that goes into a word.
func (v *View) QuoteFile(name string) string { return v.Loaded(v.ContentOf(name), 64<<10) }

// Loaded reads the files that text stands for, up to limit bytes each.
func (v *View) Loaded(text string, limit int64) string {
	return v.rewriteRefs(text, func(h Hint, mark string) string {
		if h.File == "" {
			return mark
		}
		if content, ok := v.ReadNow(h.File, limit+1); ok && int64(len(content)) <= limit {
			v.EarnForData(len(content))
			return CleanText(content)
		}
		return opaque.Output
	})
}

// BestGuess is loaded, with each derived value replaced by what it came from.
// It reports whether the result is exact.
func (v *View) BestGuess(text string) (guess string, exact bool) {
	exact = true
	guess = v.rewriteRefs(v.Loaded(text, limits.MaxSize), func(h Hint, mark string) string {
		if h.Text == "" {
			return mark
		}
		inner, _ := v.BestGuess(h.Text)
		exact = false
		return inner
	})
	return guess, exact
}

func (v *View) rewriteRefs(text string, with func(h Hint, mark string) string) string {
	var b strings.Builder
	for i := range opaque.Refs(text) {
		mark := opaque.Ref(i)
		before, after, _ := strings.Cut(text, mark)
		b.WriteString(before)
		if i < len(v.hints) {
			mark = with(v.hints[i], mark)
		}
		v.Spend(1 + len(mark)/64)
		b.WriteString(mark)
		text = after
	}
	if b.Len() == 0 {
		return text
	}
	return b.String() + text
}

// Extend joins two texts, without copying the first again when it is what the
// last call for the same file or variable gave.
func (v *View) Extend(path, text, more string) string {
	if text == "" {
		return more
	}
	b := v.growing[path]
	if b == nil || b.String() != text {
		b, more = &strings.Builder{}, text+more
		if v.growing == nil {
			v.growing = map[string]*strings.Builder{}
		}
		v.growing[path] = b
	}
	v.Spend(len(more) / 64)
	b.WriteString(more)
	return b.String()
}

// maxPeeked is the size of the largest settings file that is read.
const maxPeeked = 4 << 20

// Peek returns a tool's settings file, even if that is a secret. It is empty if there is no
// such file or it is on another machine, and unknown if it cannot be read.
func (v *View) Peek(name string) string {
	t := v.Target(name, true)
	switch {
	case t.Away || t.Void:
		return ""
	case t.Unknown:
		return opaque.Input
	case t.Kind != Regular:
		return ""
	}
	if texts := v.overlay[t.Path].Texts; len(texts) == 1 {
		return v.Loaded(texts[0], maxPeeked)
	} else if len(texts) > 1 {
		return opaque.Input
	}
	real, _ := v.OnDisk(t.Path)
	text, isRead := v.ReadNow(real, maxPeeked)
	if !isRead {
		return opaque.Input
	}
	return CleanText(text)
}
