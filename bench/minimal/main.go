// Command minimal is the least that a shell wrapper in Go can cost: it only
// becomes bash.
package main

import (
	"os"
	"syscall"
)

func main() { panic(syscall.Exec("/bin/bash", append([]string{"bash"}, os.Args[1:]...), os.Environ())) }
