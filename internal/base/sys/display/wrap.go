package display

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// ColumnsOf returns the width of the terminal that w writes to, or zero if it writes to none.
func ColumnsOf(w io.Writer) int {
	file, isFile := w.(*os.File)
	if !isFile {
		return 0
	}
	columns := 0
	// File.Fd would make the file blocking. What is no terminal has no size.
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { columns, _, _ = term.GetSize(int(fd)) })
	}
	return columns
}

// narrowest is the width below which wrapping would make a text harder to read.
const narrowest = 20

// Wrap breaks each line that is wider than so many columns between its words. The rest of such a line is
// indented beneath it. With zero columns, nothing is changed.
func Wrap(text string, columns int) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		content, hasEnd := strings.CutSuffix(line, "\n")
		b.WriteString(Hang(content, columns, indentOf(content)+2))
		if hasEnd {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// Hang is [Wrap] for one line, whose rest gets a given indent.
func Hang(line string, columns, indent int) string {
	if columns-indent < narrowest || widthOf(line) <= columns {
		return line
	}
	var b strings.Builder
	used := 0
	for _, word := range wordsOf(line, columns-indent) {
		if used > indent && used+widthOf(word) > columns {
			word = strings.Repeat(" ", indent) + strings.TrimLeft(word, " ")
			b.WriteByte('\n')
			used = 0
		}
		b.WriteString(word)
		used += widthOf(word)
	}
	return b.String()
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// wordsOf splits a line before each run of spaces. A command between backquotes stays whole if it fits
// the room, so that it can be copied.
func wordsOf(line string, room int) (words []string) {
	for line != "" {
		start := indentOf(line)
		end := start
		command, _, isClosed := strings.Cut(strings.TrimPrefix(line[start:], "`"), "`")
		if isClosed && line[start] == '`' && len(command) < room-3 {
			end += len(command)
		}
		if length := strings.IndexByte(line[end:], ' '); length >= 0 {
			end += length
		} else {
			end = len(line)
		}
		words = append(words, line[:end])
		line = line[end:]
	}
	return words
}

// widthOf counts characters, but not those of a [Style].
func widthOf(text string) (width int) {
	for {
		plain, styled, hasStyle := strings.Cut(text, "\x1b[")
		width += utf8.RuneCountInString(plain)
		if !hasStyle {
			return width
		}
		_, text, _ = strings.Cut(styled, "m")
	}
}
