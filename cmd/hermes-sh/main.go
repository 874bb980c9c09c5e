// Command hermes-sh is a shell wrapper that judges each command before the real
// shell runs it. See the README for its use.
//
// The runtime's settings below each save a little of every start.
//
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0
package main

import (
	"os"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh/internal/cli"
	_ "github.com/hermes-sh/hermes-sh/cmd/hermes-sh/internal/early"
)

func main() { os.Exit(cli.Main(os.Args)) }
