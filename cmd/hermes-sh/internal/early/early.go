// Package early shortens the program's start. It imports nothing else, so it is
// initialised before the libraries are.
package early

import "runtime"

func init() {
	runtime.MemProfileRate = 0
	growStack(1)
}

// growStack takes the stack to its working size at once. Left to grow by itself
// it is copied several times, deep in the libraries' set-up, and each copy reads
// the tables of every function on it from pages that nothing else needs.
//
//go:noinline
func growStack(i int) byte {
	var frame [28 << 10]byte
	frame[i] = 1
	return frame[i/2]
}
