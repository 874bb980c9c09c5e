// Command packaging writes the man page and the completions into a folder, from
// the program's own help and table of commands.
//
//	go run ./packaging DIR
package main

import (
	"bytes"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/template"

	"github.com/hermes-sh/hermes-sh/internal/cli"
)

//go:embed templates
var templates embed.FS

func main() {
	err := errors.New("usage: go run ./packaging DIR")
	if len(os.Args) == 2 {
		err = generate(os.Args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "packaging:", err)
		os.Exit(1)
	}
}

// roff keeps text as it is in a man page.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n", "\n\\&").Replace(strings.TrimSpace(text))
}

func generate(dir string) error {
	functions := template.FuncMap{"roff": roff, "words": func(words []string) string { return strings.Join(words, " ") }, "cut": strings.TrimPrefix}
	all, err := template.New("").Funcs(functions).ParseFS(templates, "templates/*")
	if err = errors.Join(err, os.MkdirAll(dir+"/completions", 0o755)); err != nil {
		return err
	}
	for source, name := range map[string]string{
		"man": "hermes-sh.1", "bash": "completions/hermes-sh.bash", "zsh": "completions/_hermes-sh", "fish": "completions/hermes-sh.fish",
	} {
		var text bytes.Buffer
		if err := errors.Join(all.ExecuteTemplate(&text, source+".tmpl", cli.Describe()), os.WriteFile(dir+"/"+name, text.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	page, err := os.ReadFile(dir + "/hermes-sh.1")
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, packErr := packer.Write(page)
	return errors.Join(err, packErr, packer.Close(), os.WriteFile(dir+"/hermes-sh.1.gz", packed.Bytes(), 0o644))
}
