package screen

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/rivo/tview"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
)

const (
	maxFiles = 200
	// maxLines bounds what is highlighted and laid out for one row.
	maxLines = 3000
)

// details returns all there is to say of a row, with tview's tags for colour.
func details(report *review.Report, row *review.Row) string {
	var b strings.Builder
	if row.Command != nil {
		fmt.Fprintf(&b, "\n[::b]%s[::-]\n\n", tview.Escape(display.Text(row.Command.Text)))
		b.WriteString(tview.Escape(strings.Join(report.Details(row.Command), "\n")) + "\n")
	} else if len(row.Changes) == 0 {
		b.WriteString("\n" + tview.Escape(strings.TrimSpace(row.Text+"\n"+row.Note)) + "\n\n")
		for _, folded := range row.Folded[:min(len(row.Folded), maxLines)] {
			b.WriteString(tview.Escape(folded.String()) + "\n")
		}
		return b.String()
	}
	differ, err := report.Differ()
	if err != nil {
		return b.String() + tview.Escape(display.Text(err.Error()))
	}
	defer differ.Close()
	files := report.FileRows(row.Changes)
	if row.Command == nil && len(row.Changes) > 1 {
		// A folder that was folded is opened.
		files = nil
		for i := range row.Changes[:min(len(row.Changes), maxFiles+1)] {
			files = append(files, report.FileRows(row.Changes[i:i+1])...)
		}
	}
	linesLeft := maxLines
	for i, file := range files {
		if i == maxFiles {
			return b.String() + "\n… and more; `hermes-sh review --json` lists them all\n"
		}
		fmt.Fprintf(&b, "\n[%s::b]%s[-] %s[::-]  %s\n",
			colours[file.Tone], file.Label, tview.Escape(file.Text), tview.Escape(file.Note))
		if len(file.Changes) > 1 || file.Changes[0].Folder || linesLeft <= 0 {
			continue
		}
		hunks, whyNot := differ.Hunks(file.Changes[0])
		if whyNot != "" {
			b.WriteString(tview.Escape(whyNot) + "\n")
		}
		lexer := lexers.Match(filepath.Base(file.Path))
		for line := range strings.Lines(hunks) {
			linesLeft--
			if linesLeft < 0 {
				b.WriteString("… `hermes-sh review --diff` has the rest\n")
				break
			}
			b.WriteString(paint(strings.TrimSuffix(line, "\n"), lexer) + "[-::-]\n")
		}
	}
	return b.String()
}

// paint colours a line of a diff by its sign. Within it, the lexer's keywords are bold and
// its comments dim, which leaves the colours to say what came and went.
func paint(line string, lexer chroma.Lexer) string {
	colour := map[byte]string{'+': "green", '-': "maroon", '@': "teal"}[line[0]]
	if colour == "" {
		colour = "-"
	}
	painted := "[" + colour + "]"
	if lexer == nil || line[0] == '@' || len(line) > 500 {
		return painted + tview.Escape(line)
	}
	tokens, err := lexer.Tokenise(nil, line[1:])
	if err != nil {
		return painted + tview.Escape(line)
	}
	// Text is escaped a stretch at a time, since a bracket and its end may be two tokens.
	style, stretch := "-", line[:1]
	for _, token := range tokens.Tokens() {
		next := map[chroma.TokenType]string{chroma.Keyword: "b", chroma.Comment: "d"}[token.Type.Category()]
		if next == "" {
			next = "-"
		}
		if next != style {
			painted += tview.Escape(stretch) + "[::-][::" + next + "]"
			style, stretch = next, ""
		}
		stretch += strings.TrimSuffix(token.Value, "\n")
	}
	return painted + tview.Escape(stretch)
}
