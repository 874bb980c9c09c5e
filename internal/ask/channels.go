package ask

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/ask/mailbox"
	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
)

// Mailbox returns the folder through which the relay is reached.
func (asker *Asker) Mailbox() mailbox.Box { return mailbox.In(asker.Loader.Home) }

// WithholdSecrets takes the channels' tokens out of this process's environment, so that nothing
// that it starts has them. It must be called before the guard is used concurrently.
func (asker *Asker) WithholdSecrets(c config.Config) error {
	var names []string
	for _, channel := range c.Via {
		names = append(names, channel.Secrets...)
	}
	entries, err := environ.Erase(names...)
	asker.Loader.Withhold(entries)
	return err
}

// Channels returns the way to the channels of some settings, for a caller at a place.
// The error says why none of them can be used.
func (asker *Asker) Channels(c config.Config, at project.Place, agent, session string) (approve.Channels, error) {
	machine, _ := os.Hostname() // The message does without it.
	channels := approve.Channels{
		Box:   asker.Mailbox(),
		List:  c.Via,
		Lasts: c.RemoteTimeout,
		Origin: mailbox.Origin{
			Machine: machine,
			Project: cmp.Or(at.Project, at.Dir),
			Agent:   agent,
			Session: session,
		},
		StartRelay: asker.startRelay,
	}
	if channels.Box.HasRelay() {
		return channels, nil
	}
	var faults []string
	for _, channel := range c.Via {
		if channel.Fault != "" {
			faults = append(faults, fmt.Sprintf("%s: %s", channel.Service, channel.Fault))
		}
	}
	if len(faults) == len(c.Via) {
		return channels, errors.New(strings.Join(faults, "; "))
	}
	_, err := companion.Command(companion.Relay)
	return channels, cmp.Or(err, mayStartCompanion())
}

// mayStartCompanion fails behind a gate, where each of its writes would be asked about.
func mayStartCompanion() error {
	if probe.Gated() {
		return errors.New(companion.Name + " cannot be started from behind the exec gate; use another terminal")
	}
	return nil
}

func (asker *Asker) startRelay() error {
	box := asker.Mailbox()
	if box.HasRelay() {
		return nil
	}
	if err := errors.Join(mayStartCompanion(), box.Make(), box.ForgetHealth()); err != nil {
		return err
	}
	env := append([]string{"HERMES_HOME=" + string(asker.Loader.Home)}, asker.Loader.Withheld()...)
	return companion.Start(companion.Relay, box.LogFile(), env)
}
