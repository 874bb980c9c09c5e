//go:build !linux

package sandbox

import "errors"

func openBwrap(*Spec) (Backend, error) {
	return nil, errors.New("the bwrap backend needs Linux; use --backend docker")
}

// Helper does the work of a process that a backend started under a name of its own.
func Helper([]string) (handled bool, err error) { return false, nil }
