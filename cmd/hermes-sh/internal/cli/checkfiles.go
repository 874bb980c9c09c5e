package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/smallfile"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// checkFiles judges scripts, each as if it were run from here with any arguments.
func checkFiles(in *invocation) error {
	if len(in.Operands) == 0 {
		return usageError{errors.New("--files needs the path of a script or a folder")}
	}
	files, err := scriptsAt(in.Operands)
	if err != nil {
		return err
	}
	situation, err := in.situationOfCheck()
	if err = cmp.Or(err, situation.Config.Err); err != nil {
		return err
	}
	all := checkReport{Verdict: config.Allow, Findings: []checkFinding{}}
	for _, file := range files {
		one, err := in.checkFile(situation, file)
		if err != nil {
			return err
		}
		all.Findings = append(all.Findings, one.Findings...)
		all.Checkpoint = all.Checkpoint || one.Checkpoint
		if one.Verdict == classify.Block || all.Verdict == config.Allow {
			all.Verdict = one.Verdict
		}
	}
	switch {
	case in.SARIF:
		err = printJSON(sarifOf(all.Findings))
	case in.JSON:
		err = printJSON(all)
	default:
		all.printLocated(len(files))
	}
	return cmp.Or(err, all.status())
}

func (in *invocation) checkFile(situation judgement.Situation, file string) (checkReport, error) {
	data, err := smallfile.Read(file, classify.MaxSize>>20)
	if err != nil {
		return checkReport{}, fmt.Errorf("%s: %w", file, err)
	}
	// As its author sees it, so that lines and columns are an editor's.
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	situation.Caller.Shell = caller.Shell{
		Dialect:     classify.DialectOf(shellOf(file, text)),
		Args:        []string{file},
		UnknownArgs: true,
	}
	a := in.guard.Converse(situation).Assess(guard.Submission{Text: text})
	report := reportOf(a)
	slices.SortStableFunc(report.Findings, func(a, b checkFinding) int { return a.start - b.start })
	line, lineStart, counted := 1, 0, 0
	for i := range report.Findings {
		f := &report.Findings[i]
		passed := text[counted:min(f.start, len(text))]
		line += strings.Count(passed, "\n")
		if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
			lineStart = counted + last + 1
		}
		counted += len(passed)
		// Editors and SARIF count columns in UTF-16 units.
		f.File, f.Line, f.Column = file, line, len(utf16.Encode([]rune(text[lineStart:counted])))+1
	}
	return report, a.Config.Err
}

// shellOf returns the shell that a file is for, by its first line or else its name. It is
// empty if neither says.
func shellOf(file, text string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(text, "\ufeff"), "\n")
	words := []string{strings.ToLower(strings.TrimPrefix(filepath.Ext(file), "."))}
	if interpreter, hasShebang := strings.CutPrefix(first, "#!"); hasShebang {
		words = strings.Fields(interpreter)
	}
	for _, word := range words {
		if kind := filepath.Base(word); realshell.IsReadable(kind) {
			return kind
		}
	}
	return ""
}

// scriptsAt returns the named files, and the shell scripts in the named folders.
func scriptsAt(names []string) (files []string, err error) {
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, name)
			continue
		}
		err = filepath.WalkDir(name+"/", func(path string, e fs.DirEntry, err error) error {
			if err == nil && e.IsDir() && wild.OneOf(e.Name(), ".git", "node_modules") {
				return filepath.SkipDir
			}
			if err != nil || !e.Type().IsRegular() {
				return err
			}
			head, err := classify.OSDisk{}.ReadFile(path, 256)
			if shellOf(path, string(head)) != "" {
				files = append(files, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// printLocated prints a line for each finding, as a compiler would.
func (r checkReport) printLocated(files int) {
	for _, f := range r.Findings {
		verdict := string(f.Level)
		if f.AllowedBy != "" {
			verdict = "allowed by " + string(f.AllowedBy)
		}
		fmt.Printf("%s:%d:%d: %s: %s: %s\n", display.Line(f.File, 1000), f.Line, f.Column, verdict,
			display.Line(string(f.Rule), 100), display.Line(f.message(), 800))
	}
	fmt.Printf("%s: %s in %s\n", r.Verdict, display.Count(len(r.Findings), "finding"), display.Count(files, "script"))
}

func (f checkFinding) message() string {
	command, _, _ := strings.Cut(f.Command, "\n")
	return "`" + command + "` " + f.Reason
}
