package protect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// usesOnlyNames are the programs that do not look inside the files that they are given.
var usesOnlyNames = wild.Set{
	"ls", "stat", "du", "df", "find", "fd", "tree", "test", "[[]", "[[][[]",
	"echo", "printf", "cd", "pushd", "rm", "rmdir", "unlink", "mv", "touch",
	"mkdir", "chmod", "chown", "chgrp", "tee", "truncate",
	"basename", "dirname", "realpath", "readlink", "which", "type",
	"export", "hermes-sh",
}

// takesPatternFirst are the programs whose first operand is no file, unless a flag gives the pattern.
var takesPatternFirst = wild.Set{"*grep", "rg", "ag", "sed", "*awk", "jq", "yq"}

// FilesRead returns the existing files that a command's words name, if it may read them.
func FilesRead(c classify.Command) (files []string) {
	for _, word := range mayBeRead(c) {
		// Also the file in --env-file=.env, in -d @.env and in open('.env').
		for _, name := range append(strings.FieldsFunc(word, func(
			r rune,
		) bool {
			return strings.ContainsRune(`=@'"`, r)
		}), word) {
			name = paths.From(c.Dir, name)
			if _, err := os.Lstat(name); err == nil && filepath.IsAbs(name) && !slices.Contains(files, name) {
				files = append(files, name)
			}
		}
	}
	return files
}

func mayBeRead(c classify.Command) []string {
	name, words := filepath.Base(c.Argv[0]), c.Argv[1:]
	switch {
	case usesOnlyNames.Has(name), c.Wrapper && !wild.OneOf(name, "source", "."):
		return nil
	case name == "git" &&
		!slices.ContainsFunc(words, wild.Set{"diff", "show", "blame", "grep", "log", "hash-object"}.Has):
		return nil
	case name == "cp" && len(words) > 1 && !slices.Contains(words, "-t"):
		return words[:len(words)-1]
	case takesPatternFirst.Has(name):
		p := args.Spec{Values: wild.Set{
			"-e", "-f", "--regexp", "--file", "--exclude", "-g", "--glob", "-A", "-B", "-C", "-m",
		}}.Parse(words)
		if p.Has("-e", "-f", "--regexp", "--file") {
			return append(p.Operands, p.All("-f", "--file")...)
		}
		return p.From(1)
	}
	return words
}
