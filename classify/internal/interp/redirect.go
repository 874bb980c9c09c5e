package interp

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
)

// redirected runs a statement with its redirections.
func (sh *shell) redirected(s *syntax.Stmt) outcome {
	stdin := sh.stdin
	var files []string
	diverted := false
	sh.argv = nil
	for _, r := range s.Redirs {
		fd := ""
		if r.N != nil {
			fd = r.N.Value
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			sh.open(fd, sh.heredoc(r))
		case syntax.WordHdoc:
			sh.open(fd, sh.literal(r.Word)+"\n")
		case syntax.RdrIn:
			for _, name := range sh.fields(r.Word) {
				sh.Use(sh.disk.Target(name, true), true, false)
				sh.open(fd, sh.disk.ContentOf(name))
			}
		case syntax.DplIn:
			if from := sh.literal(r.Word); from != "0" {
				sh.open(fd, sh.disk.ContentOf("/dev/fd/"+from))
			}
		default:
			toStdout := fd == "" && r.Op != syntax.RdrInOut || fd == "1"
			for _, name := range sh.fields(r.Word) {
				if r.Op == syntax.DplOut && strings.Trim(name, "0123456789-") == "" {
					if fd == "0" && len(files) > 0 {
						sh.open(fd, sh.disk.ContentOf(files[0]))
					}
					diverted = diverted || toStdout && name != "1"
					continue
				}
				sh.files.Write(name, redirectMode(r.Op))
				if r.Op == syntax.RdrInOut {
					sh.open(fd, sh.disk.ContentOf(name))
				}
				if toStdout {
					files = append(files, name)
					diverted = true
				}
			}
		}
	}
	var o outcome
	switch {
	case sh.dead:
	case diverted:
		text := sh.Capture(func() { o = sh.command(s.Cmd) })
		for _, name := range files {
			sh.files.Feed(name, text)
		}
	default:
		o = sh.command(s.Cmd)
	}
	sh.stdin = stdin
	return o
}

func redirectMode(op syntax.RedirOperator) effects.WriteMode {
	switch op {
	case syntax.AppOut, syntax.AppClob, syntax.AppAll, syntax.AppAllClob:
		return effects.Appending
	case syntax.RdrInOut:
		return effects.Editing
	}
	return effects.Truncating
}

// open makes text readable on a descriptor.
func (sh *shell) open(fd, text string) {
	if fd == "" || fd == "0" {
		sh.stdin = text
		return
	}
	sh.disk.Record("/dev/fd/"+fd, vfs.Entry{Kind: vfs.Regular, Texts: []string{text}})
}

func (sh *shell) heredoc(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	delimiter := sh.src.slice(r.Word.Pos(), r.Word.End())
	var text string
	if strings.ContainsAny(delimiter, `'"\`) {
		text = decode(r.Hdoc.Lit())
	} else {
		text = sh.document(r.Hdoc)
		sh.splitDelimiter(r, delimiter)
	}
	if r.Op == syntax.DashHdoc {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimLeft(line, "\t")
		}
		text = strings.Join(lines, "\n")
	}
	return text
}

// splitDelimiter follows the commands after a delimiter that is split by
// backslash-newline, where the shell ends a heredoc and the parser does not.
func (sh *shell) splitDelimiter(r *syntax.Redirect, delimiter string) {
	start := strings.LastIndexByte(sh.src.text[:r.Hdoc.Pos().Offset()], '\n')
	raw := sh.src.text[max(start, 0):min(int(r.Hdoc.End().Offset()), len(sh.src.text))]
	if !strings.Contains(raw, "\\\n") {
		return
	}
	raw = strings.ReplaceAll(raw, "\\\n", "")
	if r.Op == syntax.DashHdoc {
		raw = strings.ReplaceAll(raw, "\t", "")
	}
	if _, rest, found := strings.Cut(raw, "\n"+delimiter+"\n"); found && rest != "" {
		sh.Raise(rules.Unparsed, report.Evidence{Note: "a heredoc's delimiter is split across lines", Vague: true})
		sh.isolated(func() outcome { return sh.evaluate(decode(rest)) })
	}
}
