//go:build !linux

package bwrap

import (
	"errors"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

func open(*sandbox.Spec, func(string)) (sandbox.Backend, error) {
	return nil, errors.New("the bwrap backend needs Linux; use --backend docker")
}

// Helper does the work of a process that a backend started under a name of its own.
func Helper([]string) (handled bool, err error) { return false, nil }
