// Command hermes-sh-connect is the companion of hermes-sh. It has the features whose
// libraries would slow the start of every command. hermes-sh starts it when one is needed.
package main

import (
	"errors"
	"os"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/screen"
	"github.com/hermes-sh/hermes-sh/internal/companion"
	"github.com/hermes-sh/hermes-sh/internal/voice"
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if len(args) != 3 || companion.Job(args[0]) != companion.Review {
		return voice.Complain(voice.Usage, errors.New(companion.Name+" is started by hermes-sh; see `hermes-sh review --help`"))
	}
	if err := screen.Review(args[1], args[2]); err != nil {
		return voice.Complain(1, err)
	}
	return 0
}
