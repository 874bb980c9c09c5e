// Package mounts reads the system's table of mounts.
package mounts

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// Mount is a line of the table.
type Mount struct {
	ID uint64
	// Device names the file system, and Root is the folder of it that is seen at Point.
	Device, Root, Point string
}

// Of returns those that a process sees, given its folder in /proc. Where there is no table, there are none.
func Of(proc string) (all []Mount) {
	table, _ := os.ReadFile(proc + "/mountinfo")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(string(table)) {
		if f := strings.Fields(line); len(f) > 4 {
			id, _ := strconv.ParseUint(f[0], 10, 64) // The kernel has written it.
			all = append(all, Mount{id, f[2], unescape.Replace(f[3]), unescape.Replace(f[4])})
		}
	}
	return all
}

// Points lists this process's mount points.
func Points() (points []string) {
	for _, m := range Of("/proc/self") {
		points = append(points, m.Point)
	}
	return points
}

// PlacesAmong returns the paths at which some other mounts show the folder that this one does.
func (m Mount) PlacesAmong(others []Mount) (places []string) {
	for _, other := range others {
		if other.Device == m.Device && paths.Within(m.Root, other.Root) {
			places = append(places, filepath.Join(other.Point, strings.TrimPrefix(m.Root, other.Root)))
		}
	}
	return places
}
