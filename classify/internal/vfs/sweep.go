package vfs

// Sweep is a glob, such as dir/*, that names everything in a folder.
type Sweep struct {
	// Dir is the folder as it was written, made absolute.
	Dir  string
	size int
	hit  map[string]bool
}

// NoteSweep records that these names are all that a folder holds.
func (v *View) NoteSweep(dir string, names []string) {
	if v.swept == nil {
		v.swept = map[string]*Sweep{}
	}
	s := &Sweep{Dir: v.Absolute(dir + "."), size: len(names), hit: map[string]bool{}}
	for _, name := range names {
		v.swept[v.Absolute(dir+name)] = s
	}
}

// SweepOf returns the sweep that gave an absolute name, or nil.
func (v *View) SweepOf(name string) *Sweep { return v.swept[name] }

// Hit notes that one of the sweep's names is taken, and reports whether it was the last.
func (s *Sweep) Hit(name string) bool {
	if s.hit[name] {
		return false
	}
	s.hit[name] = true
	if len(s.hit) < s.size {
		return false
	}
	clear(s.hit)
	return true
}
