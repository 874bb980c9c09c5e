package review

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// notableGrowth is the number of bytes from which a review shows that something grew.
const notableGrowth = 500_000_000

// grownRows has a row for each file that grew by that much, and for each folder that did through smaller ones.
func (r *Report) grownRows() (rows []Row) {
	changes := slices.Concat(r.Changes, r.AgentsFiles)
	var total int64
	for _, c := range changes {
		total += max(c.Growth(), 0)
	}
	if total <= notableGrowth {
		return nil
	}
	growth := map[string]int64{}
	for _, c := range changes {
		growth[c.Path] += c.Growth()
		for dir := filepath.Dir(c.Path); len(dir) > 1; dir = filepath.Dir(dir) {
			growth[dir+"/"] += c.Growth()
		}
	}
	// What is in a folder comes before it, and is then not counted for it again.
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(growth))) {
		bytes := growth[path]
		if bytes <= notableGrowth {
			continue
		}
		for dir := filepath.Dir(filepath.Clean(path)); len(dir) > 1; dir = filepath.Dir(dir) {
			growth[dir+"/"] -= bytes
		}
		rows = append(rows, Row{
			Label: labelGrew,
			Text:  r.Short(path),
			Note:  "by " + display.Bytes(bytes),
			Tone:  Notable,
		})
	}
	return r.folded(rows, "path")
}
