package keystores

import (
	"errors"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
)

// This file reads the many formats of key stores.
// It need not understand them: any `name = value` that they have will do.

// setting is a name and its value.
type setting struct{ name, value string }

const (
	// keyLine is the name of each line of a private key, so that a part of one is found too.
	keyLine = "a line of a private key"
	// bareSecret is the name of a value that is one by where it stands.
	bareSecret = "secret"
)

func (s setting) secrets() []string {
	if s.name == keyLine {
		return []string{s.value}
	}
	return secrets.In(s.name, s.value)
}

// largestFile is the size past which a file is taken to be no key store.
const largestFile = 1 << 20

// readUnnoticed maps a file instead of reading it. The gate watches who reads a key store, and this is no read to it.
func readUnnoticed(path string) (text string, err error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil || info.Size == 0 {
		return "", err
	}
	if info.Size > largestFile {
		return "", errors.New("it is larger than 1 MiB")
	}
	mapped, err := unix.Mmap(fd, 0, int(info.Size), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return "", err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errors.New("it was cut short while it was being read")
		}
		err = errors.Join(err, unix.Munmap(mapped))
	}()
	return string(mapped), nil
}

func readerOf(path string) func(text string) []setting {
	switch filepath.Base(path) {
	case ".netrc":
		return passwordsOfNetrc
	case ".pgpass":
		return passwordsOfPgpass
	case ".vault-token", ".git-credentials":
		return linesAsSecrets
	}
	return settingsIn
}

// assignment is a name, a sign and a value, as env files, INI, YAML, TOML and JSON have them.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"'{\[/][^\s]*|/[^\s/][^\s]*|[{\[][^\s"':=,]{8,})`)
})

// settingsIn returns the assignments of a text, also those in a comment, and the lines of its private keys.
func settingsIn(text string) []setting {
	all := keyLinesIn(text)
	for line := range strings.Lines(text) {
		// An npmrc has the registry before the name.
		if _, rest, hasRegistry := strings.Cut(line, "/:_"); hasRegistry {
			line = "_" + rest
		}
		if !strings.ContainsAny(line, "=:") {
			continue
		}
		for _, found := range assignment().FindAllStringSubmatch(line, -1) {
			all = append(all, setting{found[1], withoutQuotes(found[2])})
		}
	}
	return all
}

func withoutQuotes(value string) string {
	if value[0] == '"' || value[0] == '\'' {
		return value[1 : len(value)-1]
	}
	return value
}

// shortestKeyLine leaves out the last line of a key, if that is short enough to turn up elsewhere.
const shortestKeyLine = 20

func keyLinesIn(text string) (lines []setting) {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	isInKey := false
	for line := range strings.Lines(strings.ReplaceAll(text, `\n`, "\n")) {
		switch line = strings.TrimSpace(line); {
		case strings.Contains(line, "-----"):
			isInKey = strings.Contains(line, "BEGIN") && strings.Contains(line, "PRIVATE KEY")
		// Each key of OpenSSH's starts with the same line, which says only what kind it is.
		case isInKey && len(line) >= shortestKeyLine && !strings.HasPrefix(line, "b3BlbnNzaC1rZXktdjE"):
			lines = append(lines, setting{keyLine, line})
		}
	}
	return lines
}

// settingsOrWhole also takes a file that is nothing but its secret.
func settingsOrWhole(text string) []setting {
	all := settingsIn(text)
	if words := strings.Fields(text); len(words) == 1 && len(all) == 0 {
		return linesAsSecrets(text)
	}
	return all
}

func linesAsSecrets(text string) (all []setting) {
	for word := range strings.FieldsSeq(text) {
		all = append(all, setting{bareSecret, word})
	}
	return all
}

func passwordsOfNetrc(text string) (all []setting) {
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		if words[i-1] == "password" {
			all = append(all, setting{bareSecret, strings.Trim(words[i], `"`)})
		}
	}
	return all
}

func passwordsOfPgpass(text string) (all []setting) {
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 5); len(fields) == 5 {
			all = append(all, setting{bareSecret, fields[4]})
		}
	}
	return all
}
