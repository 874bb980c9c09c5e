//go:build !linux

package snapshot

import "golang.org/x/sys/unix"

// searchOnly is as near as this system comes to opening a folder without listing it.
const searchOnly = unix.O_RDONLY
