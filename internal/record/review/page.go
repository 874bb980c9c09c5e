package review

import (
	"bufio"
	_ "embed" // For the style sheet.
	"errors"
	"fmt"
	"html"
	"io"
	"strings"
)

//go:embed page.css
var style string

// maxPageDiffs is the space that a page gives to diffs.
const maxPageDiffs = 8 << 20

// page is being written. It is made without package html/template, which would slow the
// start of every command. All text goes through its method text.
type page struct {
	*bufio.Writer
	report *Report
	differ *Differ
	spent  int
}

func (p *page) text(tag, class, text string) {
	fmt.Fprintf(p, `<%s class="%s">%s</%[1]s>`, tag, class, html.EscapeString(text))
}

// WritePage writes one page that needs no other file, runs no script and loads nothing.
func (r *Report) WritePage(w io.Writer) error {
	p := &page{Writer: bufio.NewWriter(w)}
	p.head(r)
	return errors.Join(p.addReport(r), p.Flush())
}

func (p *page) head(view View) {
	fmt.Fprint(
		p, `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">`,
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`,
		"<style>", style, "</style>")
	title, _ := view.Heading()
	p.text("title", "", title)
}

func (p *page) addReport(r *Report) error {
	differ, err := r.Differ()
	if err != nil {
		return err
	}
	defer differ.Close()
	p.report, p.differ = r, differ
	p.add(r)
	return nil
}

func (p *page) add(view View) {
	title, counts := view.Heading()
	p.text("h1", "", title)
	p.text("p", "note", counts)
	for _, section := range view.Sections() {
		p.text("h2", "", section.Title)
		if len(section.Rows) == 0 {
			p.text("p", "note", "nothing")
		}
		for _, row := range section.Rows {
			p.row(row)
		}
	}
}

func (p *page) row(row Row) {
	fmt.Fprint(p, "\n<details><summary>")
	p.text("span",
		"label "+map[Tone]string{Good: "good", Notable: "notable", Bad: "bad", Heading: "heading"}[row.Tone], row.Label)
	p.text("code", "", row.Text)
	p.text("span", "note", row.Note)
	fmt.Fprint(p, "</summary><pre>")
	defer fmt.Fprint(p, "</pre></details>")
	if row.Command == nil && len(row.Changes) == 1 {
		p.diff(row)
		return
	}
	var lines []string
	if row.Prompt != nil {
		lines = append(lines, row.Text)
	}
	for _, folded := range row.Folded {
		lines = append(lines, folded.String())
	}
	if row.Command != nil {
		lines = p.report.Details(row.Command)
		for _, file := range p.report.FileRows(row.Changes) {
			lines = append(lines, fmt.Sprintf("%-9s%s  %s", file.Label, file.Text, file.Note))
		}
	}
	p.text("span", "", strings.Join(lines, "\n"))
}

func (p *page) diff(row Row) {
	var hunks, whyNot string
	switch c := row.Changes[0]; {
	case HoldsSecrets(c):
		whyNot = "such a file holds secrets, so its content is not shown"
	case p.spent > maxPageDiffs:
		whyNot = "the page is full; `hermes-sh review --diff` has the rest"
	default:
		hunks, whyNot = p.differ.Hunks(c)
	}
	p.spent += len(hunks)
	p.text("span", "note", whyNot)
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '+':
			p.text("ins", "", line)
		case '-':
			p.text("del", "", line)
		default:
			p.text("span", "", line)
		}
	}
}
