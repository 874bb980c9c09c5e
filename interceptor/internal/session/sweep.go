package session

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// folderPrefix starts the name of a session's folder. Digits follow.
const folderPrefix = "hermes-sh-"

// Sweep removes the folders that killed sessions have left in the temporary folder. One that
// cannot be removed is tried again by a later session.
func (s *Supervisor) Sweep() {
	parent := filepath.Dir(s.Dir)
	if s.Child.Box != nil {
		parent = "/tmp"
	}
	f, err := os.Open(parent)
	if err != nil {
		return
	}
	defer f.Close()
	names, _ := f.Readdirnames(-1)
	for _, name := range names {
		dir := filepath.Join(parent, name)
		if wild.Match(folderPrefix+"[0-9]*", name) && isAbandoned(dir) {
			_ = os.RemoveAll(dir)
		}
	}
}

// isAbandoned reports a folder of this user's whose socket no one listens on.
func isAbandoned(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return false
	}
	socket, err := os.Lstat(dir + "/socket")
	if err != nil || socket.Mode().Type() != os.ModeSocket || !isRefused(dir+"/socket") {
		return false
	}
	// A socket that was made just now is refused until its maker listens.
	time.Sleep(min(time.Until(socket.ModTime().Add(200*time.Millisecond)), 200*time.Millisecond))
	return isRefused(dir + "/socket")
}

func isRefused(socket string) bool {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
