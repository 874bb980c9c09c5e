package classify_test

import (
	"bufio"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hermes-sh/hermes-sh/classify"
)

// memoryDisk is a file system that exists only in the test.
type memoryDisk struct{ fstest.MapFS }

func rel(path string) string {
	if path == "/" {
		return "."
	}
	return path[1:]
}

func (d memoryDisk) Lstat(path string) (fs.FileInfo, error)     { return d.MapFS.Lstat(rel(path)) }
func (d memoryDisk) Readlink(path string) (string, error)       { return d.ReadLink(rel(path)) }
func (d memoryDisk) ReadDir(path string) ([]fs.DirEntry, error) { return d.MapFS.ReadDir(rel(path)) }

func (d memoryDisk) ReadFile(path string, limit int64) ([]byte, error) {
	data, err := d.MapFS.ReadFile(rel(path))
	return data[:min(int64(len(data)), limit)], err
}

// sampleFiles are relative to the project, /home/dev/app.
var sampleFiles = map[string]string{
	".git/HEAD":            "ref: refs/heads/main\n",
	".git/refs/heads/main": "0\n",
	".git/config":          "[alias]\n\toverwrite = push --force\n\tnuke = \"!git clean -fdx && echo \\\"done\\\"\"\n\tst = status\n",
	".hermesrc":            "approvals:\n  deny: []\n",
	"README.md":            "# app\n",
	"package.json":         `{"scripts": {"test": "node --test", "clean": "rm -rf dist", "db:reset": "psql -c 'DROP DATABASE app'"}}`,
	"configure":            "#!/bin/sh\ncc=${CC-cc}\neval \"$cc -c conftest.c\"\nrm -rf conftest* \"conf$$.dir\"\n",
	"src/main.go":          "package main\n",
	"src/old/legacy.go":    "package old\n",
	"src/__pycache__/x.py": "x",
	"db/reset.sql":         "DROP TABLE users;\n",
	"db/report.sql":        "SELECT count(*) FROM users;\n",
	"scripts/hello.sh":     "#!/bin/sh\necho hello\n",
	"scripts/teardown.sh":  "#!/bin/sh\nset -e\nterraform destroy -auto-approve\n",
	"scripts/deploy.sh":    "#!/bin/sh\ncase $1 in\nstatus) terraform show ;;\ndown) terraform destroy ;;\nesac\n",
	"scripts/tidy.sh":      "#!/bin/sh\nrm -rf \"$CACHE_ROOT/\"*\n",
	"scripts/wipe.sh":      "#!/bin/sh\nrm -rf \"$HOME\"/\n",
	"scripts/windows.sh":   "\ufeff#!/bin/sh\r\ngit push --force\r\n",
	"scripts/helpers.sh":   "purge() { rm -rf \"$1/\"; }\n",
	"scripts/bundle.sh":    "#!/bin/sh\necho unpacking\nexit 0\n\x1f\x8b(\"\x00",
	"notes.txt":            "notes\n",
	".env":                 "TOKEN=sample\n",
	"data/app.db":          "rows",
	"dist/app.js":          "x",
	"build/out.o":          "x",
	"node_modules/x/i.js":  "x",
	".venv/bin/activate":   "export VIRTUAL_ENV=/home/dev/app/.venv\n",

	"../Documents/notes.txt": "notes\n", "../other/README.md": "# other\n", "../bin/cleanup": "#!/bin/sh\nrm -rf ~/Documents\n",
	"../.ssh/id_ed25519": "s", "../.ssh/id_ed25519.pub": "s", "../.ssh/authorized_keys": "s", "../.aws/credentials": "s",
	"../.bashrc": "alias ll='ls -l'\n", "../.hermes/config.yaml": "", "../.hermes/sh/.keep": "",
	"/tmp/scratch/log.txt": "x", "/etc/hosts": "", "/etc/passwd": "", "/usr/bin/env": "\x7fELF", "/usr/lib/x": "", "/var/log/syslog": "",
}

func sample() classify.Surroundings {
	disk := memoryDisk{fstest.MapFS{
		"home/dev/app/docs-link": {Data: []byte("../Documents"), Mode: fs.ModeSymlink},
		"bin":                    {Data: []byte("usr/bin"), Mode: fs.ModeSymlink},
	}}
	for name, content := range sampleFiles {
		if !filepath.IsAbs(name) {
			name = filepath.Join("/home/dev/app", name)
		}
		disk.MapFS[rel(name)] = &fstest.MapFile{Data: []byte(content)}
	}
	env := map[string]string{"HOME": "/home/dev", "PATH": "/home/dev/bin:/usr/bin:/bin"}
	return classify.Surroundings{
		Dir: "/home/dev/app", Home: "/home/dev", Project: "/home/dev/app", Disk: disk,
		Guarded: []string{"/home/dev/.hermes/config.yaml", "/home/dev/.hermes/sh"},
		Var: func(name string) (classify.Variable, bool) {
			text, ok := env[name]
			return classify.Variable{Values: []string{text}}, ok
		},
	}
}

func verdict(r classify.Result) string {
	v := "allow"
	for _, f := range r.Findings {
		v = "ask"
		if f.Level == classify.Block {
			return "block"
		}
	}
	return v
}

type labelled struct {
	want, smart, kind, command string
	dialect                    classify.Dialect
}

// labelledCases reads testdata/*.txt. A file's name gives its dialect.
func labelledCases(t testing.TB) []labelled {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no case files", err)
	}
	heading := regexp.MustCompile(`^\[(block|ask|allow)(?: smart=(allow|any))?\] (.*)$`)
	var cases []labelled
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		c := labelled{dialect: map[string]classify.Dialect{"zsh.txt": classify.Zsh, "fish.txt": classify.Fish}[filepath.Base(name)]}
		for lines := bufio.NewScanner(strings.NewReader(string(data))); lines.Scan(); {
			if m := heading.FindStringSubmatch(lines.Text()); m != nil {
				c.want, c.smart, c.kind = m[1], m[2], m[3]
			} else if line := lines.Text(); line != "" && line[0] != '#' {
				c.command = strings.NewReplacer("⏎", "\n", "␍", "\r", "␦", "\xff").Replace(line)
				cases = append(cases, c)
			}
		}
	}
	return cases
}
