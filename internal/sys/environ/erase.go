package environ

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sys/procstat"
)

// Erase takes variables out of this process's environment, and returns them as entries.
// They also go from the copy that Linux shows in /proc.
func Erase(names ...string) (entries []string, err error) {
	for _, name := range names {
		if value, isSet := os.LookupEnv(name); isSet {
			entries = append(entries, name+"="+value)
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	if len(entries) == 0 {
		return nil, err
	}
	memory, openErr := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	if errors.Is(openErr, fs.ErrNotExist) {
		return entries, err
	} else if openErr != nil {
		return entries, errors.Join(err, openErr)
	}
	defer memory.Close()
	self, _ := procstat.Read(os.Getpid()) // Without it the address is zero, and the write fails.
	at := self.EnvStart
	for _, entry := range procstat.List(os.Getpid(), "environ") {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(names, name) {
			_, writeErr := memory.WriteAt([]byte(strings.Repeat("*", len(value))), at+int64(len(name)+1))
			err = errors.Join(err, writeErr)
		}
		at += int64(len(entry) + 1)
	}
	return entries, err
}
