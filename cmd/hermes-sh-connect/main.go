// Command hermes-sh-connect is the companion of hermes-sh. It has the features whose
// libraries would slow the start of every command. hermes-sh starts it when one is needed.
package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/clouds"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/export"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/model"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/pairing"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/relay"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/screen"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
)

// job is one of the things that the companion does.
type job struct {
	// arguments is how many it takes, after the path of hermes-sh.
	arguments int
	do        func(hermes string, args []string) error
}

func newGuard() *guard.Guard { return guard.New(cmdline.Flags{}, nil) }

var jobs = map[companion.Job]job{
	companion.Review:         {1, func(hermes string, args []string) error { return screen.Review(hermes, args[0]) }},
	companion.Overview:       {0, func(hermes string, _ []string) error { return screen.Overview(hermes) }},
	companion.Detach:         {2, func(hermes string, args []string) error { return detach(args[0], args[1], hermes) }},
	companion.Relay:          {0, func(string, []string) error { return relay.Serve(newGuard()) }},
	companion.Export:         {0, func(string, []string) error { return export.Serve(newGuard()) }},
	companion.Flush:          {0, func(string, []string) error { return export.Flush(newGuard()) }},
	companion.Model:          {0, func(string, []string) error { return model.Serve(os.Stdin, os.Stdout) }},
	companion.Databases:      {0, serveDatabases},
	companion.ExportDatabase: {0, func(string, []string) error { return databases.Export(os.Stdin, os.Stdout) }},
	companion.Cloud:          {0, serveCloud},
	companion.Pair: {2, func(_ string, args []string) error {
		return pairing.Run(newGuard(), config.Service(args[0]), args[1])
	}},
}

// serveCloud goes on when hermes-sh has gone, to end its jobs.
func serveCloud(string, []string) error {
	signal.Ignore(syscall.SIGPIPE)
	return clouds.Serve(os.Stdin, os.Stdout)
}

// serveDatabases finishes a write that it has begun, also if hermes-sh has gone.
func serveDatabases(string, []string) error {
	signal.Ignore(syscall.SIGPIPE)
	return databases.Serve(os.Stdin, os.Stdout)
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	var chosen job
	if len(args) >= 2 {
		chosen = jobs[companion.Job(args[0])]
	}
	if chosen.do == nil || len(args) != 2+chosen.arguments {
		return voice.Complain(voice.Usage,
			errors.New(companion.Name+" is started by hermes-sh, of the same version; see `hermes-sh --help`"))
	}
	if err := chosen.do(args[1], args[2:]); err != nil {
		return voice.Complain(1, err)
	}
	return 0
}
