package effects

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// IsRemotePath reports whether a word has the form host:path.
func IsRemotePath(word string) bool {
	before, _, found := strings.Cut(word, ":")
	return found && before != "" && !strings.Contains(before, "/")
}

// SendFiles judges copying local files to another machine.
func (f Files) SendFiles(names []string, dest string) {
	var found Batch
	for _, name := range names {
		if !IsRemotePath(name) && !IsLoopback(dest) && strings.Contains(f.disk.ContentOf(name), opaque.Secret) {
			found.Add(rules.SendSecret, f.disk.Target(name, true), false)
		}
	}
	f.RaiseAll(found)
}

// IsLoopback reports whether a URL or host names this machine.
func IsLoopback(address string) bool {
	if _, rest, found := strings.Cut(address, "://"); found {
		address = rest
	}
	address, _, _ = strings.Cut(address, "/")
	address = address[strings.LastIndexByte(address, '@')+1:]
	if strings.HasPrefix(address, "[::1]") || strings.HasPrefix(address, ":") {
		return true
	}
	name, _, _ := strings.Cut(strings.ToLower(address), ":")
	return name == "localhost" || name == "0.0.0.0" ||
		strings.HasPrefix(name, "127.") && strings.Trim(name, "0123456789.") == ""
}
