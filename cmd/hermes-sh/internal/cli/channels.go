package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/prompt"
)

func initChannel(in *invocation, service config.Service) error {
	if in.Remove {
		return usagef("to turn a channel off, take %s out of approvals.via in config.yaml", string(service))
	}
	return companion.Become(companion.Pair, string(service), in.APIURL)
}

// confirmTakingBack asks whether to make some edits.
func (in *invocation) confirmTakingBack(t takingBack) error {
	edits := t.Edits
	question := "Make " + display.Count(t.Count(), "change") + "?"
	settings := in.guard.Config(in.at)
	if !in.AskEverywhere || in.Yes || len(settings.Via) == 0 {
		return in.confirm(question)
	}
	channels, err := in.guard.Channels(settings, in.at, "", "")
	if err != nil {
		voice.Warn("no channel was asked: " + err.Error())
		return in.confirm(question)
	}
	concern := prompt.Concern{Rule: string(in.Command), Reason: "makes " + display.Count(t.Count(), "change")}
	for _, r := range t.Resources.Restores {
		concern.Hits = append(concern.Hits, describeRestore(r))
	}
	for _, e := range edits[:min(len(edits), 5)] {
		concern.Hits = append(concern.Hits, in.describe(e))
	}
	beside := approve.Beside{Console: approve.Terminal{}, Elsewhere: approve.Elsewhere{Waiting: in.guard.Waiting()}}
	answer, err := approve.Everywhere{Beside: beside, Channels: channels}.Ask(context.Background(), approve.Question{
		Question: prompt.Question{
			Command:  "hermes-sh " + t.text,
			Dir:      in.at.Dir,
			Concerns: []prompt.Concern{concern},
			Timeout:  channels.Lasts,
		},
		// What it would change is known only now, so no answer fits another attempt.
		Subject: rand.Text(),
	})
	if answer.Approves() {
		return nil
	}
	said := strings.Join(append([]string{"nothing was changed"}, answer.Faults...), "; ")
	return errors.Join(errors.New(said), err, in.guard.Waiting().Withdraw(answer.RequestID))
}

type channelReport struct {
	Service config.Service `json:"service"`
	// Fault is empty for a channel that works.
	Fault string `json:"fault,omitempty"`
}

// tryChannels has the relay connect to each channel.
func (in *invocation) tryChannels(settings config.Config) []channelReport {
	reports := []channelReport{}
	if len(settings.Via) == 0 {
		return reports
	}
	channels, err := in.guard.Channels(settings, in.at, "", "")
	deadline := time.Now().Add(15 * time.Second)
	for _, channel := range settings.Via {
		for err == nil && time.Now().Before(deadline) {
			if health := channels.Box.Health(channel.Service); channels.Box.HasRelay() &&
				(health.Connected || health.Fault != "") {
				break
			}
			err = channels.StartRelay()
			time.Sleep(200 * time.Millisecond)
		}
	}
	if err == nil {
		time.Sleep(time.Second) // A conflict shows only when the other program asks again.
	}
	for _, channel := range settings.Via {
		health := channels.Box.Health(channel.Service)
		fault := health.Fault
		if err != nil {
			fault = cmp.Or(channel.Fault, err.Error())
		} else if !health.Connected {
			fault = cmp.Or(fault, "it did not connect in time; see "+channels.Box.LogFile())
		}
		reports = append(reports, channelReport{channel.Service, fault})
	}
	return reports
}

func printChannels(reports []channelReport) {
	for _, r := range reports {
		fmt.Printf("\nchannel %s: %s\n", r.Service, display.Text(cmp.Or(r.Fault, "connected")))
	}
}
