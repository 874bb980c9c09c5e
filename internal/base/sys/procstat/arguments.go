package procstat

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Overwrite changes this process's own memory, and so what /proc shows of its arguments
// or its environment. Where there is no /proc it does nothing.
func Overwrite(address int64, data []byte) error {
	memory, err := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = memory.WriteAt(data, address)
	return errors.Join(err, memory.Close())
}

// CopyArguments returns words that [HideArguments] leaves alone. Those of [os.Args] lie in the
// very memory that it clears.
func CopyArguments(words []string) []string {
	copies := make([]string, len(words))
	for i, word := range words {
		copies[i] = strings.Clone(word)
	}
	return copies
}

// HideArguments leaves ps and pgrep only this process's name and first argument to see.
func HideArguments() error {
	const kept = 2
	self, hasProc := Read(os.Getpid())
	shown := List(os.Getpid(), "cmdline")
	if !hasProc || len(shown) <= kept {
		return nil
	}
	os.Args = CopyArguments(os.Args)
	start := len(strings.Join(shown[:kept], " ")) + 1
	return Overwrite(self.ArgStart+int64(start), make([]byte, len(strings.Join(shown[kept:], " "))))
}

// Arguments returns a process's, or just its name if it has none. One that has given itself a
// shorter title has empty words after that, which are left out.
func Arguments(pid int, name string) []string {
	argv := List(pid, "cmdline")
	for len(argv) > 0 && argv[len(argv)-1] == "" {
		argv = argv[:len(argv)-1]
	}
	if len(argv) == 0 {
		return []string{name}
	}
	return argv
}

// splitArguments reads what macOS tells of how a process was started: the number of its arguments, the path
// of its program, some padding, the arguments and then the environment, each ended by a zero byte.
func splitArguments(data []byte) (arguments, environment []string) {
	if len(data) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(data)), len(words))
	arguments, environment = words[:count], words[count:]
	if end := slices.Index(environment, ""); end >= 0 {
		environment = environment[:end]
	}
	return arguments, environment
}
