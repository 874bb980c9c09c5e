//go:build !linux

package procstat

func quickListeners(int) (all []listener, isKnown bool) { return nil, false }
