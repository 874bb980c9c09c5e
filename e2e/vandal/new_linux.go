//go:build !amd64 && !386

package main

func (vandal) oldCalls() []func() error { return nil }
