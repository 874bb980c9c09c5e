package relay

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat"
	"github.com/hermes-sh/hermes-sh/internal/ask/mailbox"
	"github.com/hermes-sh/hermes-sh/internal/base/answers"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// This file has what people can do from a channel, and who may.

const notListed = "You are not one of the listed users, so nothing was changed."

// who returns a person's name in the log, and whether they may answer.
func (c *courier) who(e chat.Event) (name string, isListed bool) {
	if !c.service.Traits().HasPeople {
		return string(c.channel.Service), true
	}
	return string(c.channel.Service) + ":" + e.User, slices.Contains(c.channel.Users, e.User)
}

// isOld reports an event from before this relay, which the service has kept.
// Services count in whole seconds.
func (c *courier) isOld(e chat.Event) bool { return e.Time.Before(c.began.Add(-time.Second)) }

func (c *courier) find(matches func(mailbox.Delivery) bool) (mailbox.Key, bool) {
	for _, key := range c.box.Keys() {
		if matches(c.box.Delivery(key, c.channel.Service)) {
			return key, true
		}
	}
	return "", false
}

// Pressed implements [chat.Listener].
func (c *courier) Pressed(e chat.Event) (reply string, isTaken bool) {
	who, isListed := c.who(e)
	if !isListed {
		return notListed, false
	}
	word, token, _ := strings.Cut(e.Text, ":")
	choice, digest := prompt.Choice(word), mailbox.Digest(token)
	key, found := c.find(func(d mailbox.Delivery) bool {
		return d.TokenDigest == digest && slices.Contains(d.Offered, choice)
	})
	reply = "This request has expired, or is another machine's, so nothing was changed."
	if found {
		reply, isTaken = c.settle(key, mailbox.Outcome{Answer: prompt.Answer{Choice: choice}, Who: who})
	}
	if c.isOld(e) {
		return "", isTaken // An earlier relay has replied.
	}
	return reply, isTaken
}

func (c *courier) settle(key mailbox.Key, o mailbox.Outcome) (reply string, isTaken bool) {
	if c.box.IsOpen(key) {
		isFirst, err := c.box.Settle(key, o)
		if isFirst {
			err = answers.Folder(c.waiting).Leave(key.Subject(),
				answers.Answer{Choice: string(o.Choice), Reason: o.Reason, Who: o.Who})
		}
		if err != nil {
			return "The answer could not be saved: " + display.Line(err.Error(), 150), false
		}
		if isFirst {
			logFailure(c.waiting.Withdraw(key.Subject().ID()))
			return headlineOf(o), true
		}
	}
	if earlier, isSettled := c.box.Outcome(key); isSettled && earlier.Choice != prompt.TimedOut {
		return "This request is closed already, so nothing was changed. " + headlineOf(earlier) + ".", false
	}
	return "This request has expired, so nothing was changed.", false
}

// maxReason is the longest reason that an agent is given.
const maxReason = 500

// Said implements [chat.Listener].
func (c *courier) Said(e chat.Event) (reply string) {
	who, isListed := c.who(e)
	word, rest, _ := strings.Cut(strings.TrimSpace(e.Text), " ")
	command, _, _ := strings.Cut(strings.ToLower(word), "@") // In a group, Telegram adds the bot's name.
	isCommand := (command == "/status" || command == "/stop") && !c.isOld(e)
	key, isReply := c.find(func(d mailbox.Delivery) bool {
		return e.ReplyTo != "" && d.Message == e.ReplyTo && e.Chat == c.channel.Chat
	})
	switch {
	case !isCommand && !isReply:
		return ""
	case !isListed:
		return notListed
	case isCommand:
		return c.obey(command == "/stop", strings.TrimSpace(rest), who)
	}
	denial := prompt.Answer{Choice: prompt.Deny, Reason: display.Line(strings.TrimSpace(e.Text), maxReason)}
	if reply, isTaken := c.settle(key, mailbox.Outcome{Answer: denial, Who: who}); !isTaken {
		return reply
	}
	return ""
}

// maxListed keeps the list of runs within every service's limit.
const maxListed = 8

// obey lists the runs, or stops one. Without an id, that is the only one.
func (c *courier) obey(stops bool, id, who string) string {
	runs, err := c.box.Runs()
	logFailure(err)
	if len(runs) == 0 {
		return "No run is going on."
	}
	var lines []string
	for _, r := range runs {
		if stops && (r.Session == id || id == "" && len(runs) == 1) {
			if err := c.box.Stop(r.Session, who); err != nil {
				return "It could not be stopped: " + display.Line(err.Error(), 200)
			}
			return "Stopping " + r.Session + "."
		}
		lines = append(lines, fmt.Sprintf("%s: %s in %s on %s, started %s",
			r.Session, display.Line(r.Agent, 30), display.Line(r.Project, 80),
			display.Line(r.Machine, 30), display.Ago(r.Began)))
	}
	if len(lines) > maxListed {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
	}
	if stops {
		lines = append(lines, "Nothing was stopped. Give one of these ids.")
	}
	return strings.Join(lines, "\n")
}
