package approve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/ask/mailbox"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// Channels are the chat services that the relay carries questions to.
type Channels struct {
	Box  mailbox.Box
	List []config.Channel
	// Lasts is how long a question can be answered there.
	Lasts  time.Duration
	Origin mailbox.Origin
	// StartRelay sees that the relay runs.
	StartRelay func() error
}

// Everywhere asks at the console, in the folder of requests and on each channel at once.
// The first answer wins.
type Everywhere struct {
	Beside
	Channels Channels
}

// Earlier uses up the answer that a person gave, anywhere, to an earlier attempt.
func (e Everywhere) Earlier(subject string) (answer Answer, found bool, err error) {
	if answer, found = e.Beside.Earlier(subject); found {
		err = e.Channels.Box.SettleAll(subject, mailbox.Outcome{Answer: answer.Answer})
	}
	return answer, found, err
}

// Ask implements [Approver]. It waits even without a console. A question that outlasts the wait
// stays open, and its answer is for the next attempt.
func (e Everywhere) Ask(ctx context.Context, q Question) (Answer, error) {
	c := e.Channels
	letter := c.letterOf(q.Question)
	key, err := c.Box.Post(q.Subject, letter)
	if err != nil {
		answer, askErr := e.Beside.Ask(ctx, q)
		answer.Faults = []string{"no channel was asked: " + err.Error()}
		return answer, askErr
	}
	ctx, stop := context.WithTimeout(ctx, q.Timeout)
	defer stop()
	var relayErr error
	var keeping sync.WaitGroup
	keeping.Go(func() { key, relayErr = c.keepOpen(ctx, q.Subject, letter, key) })
	answer, err := Beside{Console: patient{e.Console}, Elsewhere: e.Elsewhere}.Ask(ctx, q)
	stop()
	keeping.Wait()
	if answer.IsFromPerson() {
		_, settleErr := c.Box.Settle(key, mailbox.Outcome{Answer: answer.Answer, Who: answer.Who})
		err = errors.Join(err, settleErr)
	}
	// A channel may have answered in the last instant. Of two answers, a denial wins.
	if outcome, _ := c.Box.Outcome(key); outcome.Who != "" && answer.Who == "" {
		if late, found := e.awaitLate(q.Subject); found && (!answer.IsFromPerson() || answer.Approves()) {
			answer, err = late, e.Withdraw(answer.RequestID)
		}
	}
	if answer.Who != "" {
		answer.From = FromChannel
	}
	if !answer.IsFromPerson() {
		answer.StillAsked, answer.Faults = c.standing(key, relayErr)
	}
	return answer, err
}

// awaitLate gives the relay a moment to leave an answer that it has just taken.
func (e Everywhere) awaitLate(subject string) (answer Answer, found bool) {
	for began := time.Now(); time.Since(began) < 10*poll; time.Sleep(poll) {
		if answer, found = e.Beside.Earlier(subject); found {
			break
		}
	}
	return answer, found
}

// keepOpen keeps the question open and the relay alive, until ctx ends. It returns the question's key then.
func (c Channels) keepOpen(
	ctx context.Context, subject string, l mailbox.Letter, key mailbox.Key,
) (mailbox.Key, error) {
	err := c.StartRelay()
	for upkeep := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return key, err
		case <-upkeep:
		}
		err = c.StartRelay()
		// Another caller with the same question may have used the answer up.
		outcome, _ := c.Box.Outcome(key)
		if !c.Box.IsOpen(key) && time.Since(outcome.Time) > 10*poll && time.Until(l.Expires) > time.Second {
			var postErr error
			key, postErr = c.Box.Post(subject, l)
			err = errors.Join(err, postErr)
		}
	}
}

// standing says where a question can still be answered, and what is wrong with the channels.
func (c Channels) standing(key mailbox.Key, relayErr error) (open []config.Service, faults []string) {
	if relayErr != nil {
		return nil, []string{"no channel was asked: " + relayErr.Error()}
	}
	for _, channel := range c.List {
		fault := c.Box.Health(channel.Service).Fault
		if c.Box.Delivery(key, channel.Service).Message == "" {
			fault = cmp.Or(fault, channel.Fault, "the question has not reached it yet")
		}
		if fault != "" {
			faults = append(faults, fmt.Sprintf("%s: %s", channel.Service, fault))
		}
		if channel.Fault == "" && c.Box.IsOpen(key) {
			open = append(open, channel.Service)
		}
	}
	return open, faults
}

// maxCommand is the longest command that a channel can approve.
const maxCommand = 1 << 20

func (c Channels) letterOf(q prompt.Question) mailbox.Letter {
	shown := withoutSecrets(q)
	shown.Whole = "" // A phone has no room for it.
	shown.Command = secrets.Mask(q.Command[:min(len(q.Command), maxCommand)])
	choices := slices.DeleteFunc([]prompt.Choice{prompt.Once, prompt.Session, prompt.Always, prompt.Deny}, func(
		choice prompt.Choice,
	) bool {
		return choice != prompt.Once && choice != prompt.Deny && !slices.Contains(q.Lasting, choice)
	})
	return mailbox.Letter{
		Origin:   c.Origin,
		Expires:  time.Now().Add(c.Lasts),
		Question: &shown,
		Choices:  choices,
		IsCut:    len(q.Command) > maxCommand,
	}
}

// patient is a console that, if it cannot ask, waits for the others.
type patient struct{ Console }

func (p patient) Ask(ctx context.Context, q Question) (Answer, error) {
	if answer, err := p.Console.Ask(ctx, q); err == nil {
		return answer, nil
	}
	<-ctx.Done()
	return unanswered(ctx), nil
}
