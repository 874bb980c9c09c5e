package procstat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Executable returns the path of this program. Linux tells that only through /proc, so without it the
// program is looked for by the name that it was started with.
var Executable = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err == nil {
		return path, nil
	}
	for _, name := range []string{strings.TrimPrefix(os.Args[0], "-"), "hermes-sh"} {
		found, lookErr := exec.LookPath(name)
		real, linkErr := filepath.EvalSymlinks(found)
		if lookErr == nil && linkErr == nil && strings.HasPrefix(filepath.Base(real), "hermes-sh") {
			return filepath.Abs(real)
		}
	}
	return "", err
})
