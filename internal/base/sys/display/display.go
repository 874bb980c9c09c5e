// Package display makes untrusted text safe to put on a terminal.
package display

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// Text shows control characters, invisible ones and invalid bytes as escapes.
// Line breaks and tabs are kept.
func Text(s string) string {
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == '\n' || r == '\t' || unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(s[:size])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// Line is Text on one line, with the middle left out past a number of characters.
func Line(s string, most int) string {
	if len(s) <= most && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	if len(s) > 8*most {
		s = s[:4*most] + s[len(s)-4*most:]
	}
	runes := []rune(strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(Text(s)))
	if len(runes) <= most {
		return string(runes)
	}
	return string(runes[:most*2/3]) + " … " + string(runes[len(runes)-most/3:])
}

// Start returns the first so many characters of a text. An ellipsis stands for the rest.
func Start(s string, most int) string {
	if runes := []rune(s); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return s
}

// Words renders an argument list as a command that a shell would read back.
func Words(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		var err error
		if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// Count returns a number with its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Style is a terminal attribute.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Danger Style = "1;4;31"
	Red    Style = "31"
	Green  Style = "32"
	Cyan   Style = "36"
)

// Palette says whether styles are applied.
type Palette bool

// Colours returns the palette for a terminal, following NO_COLOR.
func Colours() Palette { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

// Paint returns s in a style.
func (p Palette) Paint(style Style, s string) string {
	if !p || s == "" {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + "\x1b[0m"
}

// Span returns where a part stands in a text, or the whole text if it does not.
func Span(text, part string) (start, end int) {
	if at := strings.Index(text, part); at >= 0 {
		return at, at + len(part)
	}
	return 0, len(text)
}

// Ago says roughly how long ago a time was.
func Ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return "never"
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return Count(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return Count(int(d.Hours()), "hour") + " ago"
	default:
		return Count(int(d.Hours()/24), "day") + " ago"
	}
}

// Bytes returns a size as people say it.
func Bytes(n int64) string {
	size := float64(n)
	for _, unit := range []string{"kB", "MB", "GB", "TB"} {
		size /= 1000
		if n >= 1000 && size < 999.95 {
			return fmt.Sprintf("%.1f %s", size, unit)
		}
	}
	return Count(int(n), "byte")
}

// List joins names with commas.
func List[Name ~string](names []Name) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}

// Number writes a number that is not negative with its thousands apart, as in 2,000.
func Number(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}
