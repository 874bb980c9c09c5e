package cloud

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// share is the folder of an interactive shell's hook. Its files are copied to the sandbox, and
// its two named pipes are carried as two more streams of the job. Package shellinit has their protocol.
type share struct {
	host, inside string
	ask, reply   *os.File
}

// Share implements [sandbox.Backend], for a hook alone.
func (r *rented) Share() (host, inside string, err error) {
	if runtime.GOOS != "linux" {
		return "", "", errors.New("an interactive shell in a sandbox needs a Linux host; " +
			"use -c, or run --commands-only")
	}
	if !r.hasTerminals {
		return "", "", fmt.Errorf("an interactive shell needs the program script, from util-linux, which %s lacks",
			r.wanted.Image)
	}
	if host, err = os.MkdirTemp("", "hermes-sh-cloud-"); err != nil {
		return "", "", err
	}
	r.shared = &share{host: host, inside: scratchPath()}
	return host, r.shared.inside, nil
}

// open returns the lines of sh that make the folder there, and connect its pipes.
func (s *share) open() (string, error) {
	entries, err := os.ReadDir(s.host)
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	fmt.Fprintf(&lines, "mkdir %[1]s; mkfifo %[1]s/ask %[1]s/reply\n", s.inside)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		content, err := os.ReadFile(filepath.Join(s.host, entry.Name()))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&lines, "printf %%s %s >%s\n",
			sandbox.Quote(string(content)), sandbox.Quote(s.inside+"/"+entry.Name()))
	}
	fmt.Fprintf(&lines, "cat 0<>%[1]s/ask >>ask &\nfeed reply 1<>%[1]s/reply &\n", s.inside)
	if s.ask, err = os.OpenFile(s.host+"/ask", os.O_RDWR, 0); err == nil {
		s.reply, err = os.OpenFile(s.host+"/reply", os.O_RDWR, 0)
	}
	return lines.String(), err
}

// isBetweenCommands reports whether the hook says that a line has ended, or is about to start.
func isBetweenCommands(asked []byte) bool {
	return bytes.Contains(asked, []byte("\x00prompt\x00")) || bytes.Contains(asked, []byte("\x00line\x00"))
}

func (s *share) close() { _ = errors.Join(s.ask.Close(), s.reply.Close()) }
