// Command packaging writes the man pages and the completions into a folder. It makes
// them from the program's own description of its command line.
//
//	go run ./packaging DIR
package main

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
)

// sections are the parts of the main page that the help leaves out.
//
//go:embed sections.md
var sections string

func main() {
	err := errors.New("usage: go run ./packaging DIR")
	if len(os.Args) == 2 {
		err = errors.Join(writeManPages(os.Args[1]+"/man"), writeCompletions(os.Args[1]+"/completions"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "packaging:", err)
		os.Exit(1)
	}
}

// writeManPages writes a page for each command, both plain and compressed.
func writeManPages(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := cmdline.Tree()
	root.Long += "\n\n" + sections
	if err := doc.GenManTree(root, &doc.GenManHeader{Source: "hermes-sh", Manual: "User Commands"}, dir); err != nil {
		return err
	}
	pages, err := filepath.Glob(dir + "/*.1")
	for _, page := range pages {
		err = errors.Join(err, compress(page))
	}
	return err
}

func compress(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(text)
	return errors.Join(err, packer.Close(), os.WriteFile(file+".gz", packed.Bytes(), 0o644))
}

func writeCompletions(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := cmdline.Tree()
	return errors.Join(
		root.GenBashCompletionFileV2(dir+"/hermes-sh.bash", true),
		root.GenZshCompletionFile(dir+"/_hermes-sh"),
		root.GenFishCompletionFile(dir+"/hermes-sh.fish", true),
	)
}
