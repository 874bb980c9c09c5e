package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat"
	"github.com/hermes-sh/hermes-sh/internal/ask/mailbox"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/prompt"
)

const (
	// maxOpen is how many questions a channel shows at once. The rest come as those are closed.
	maxOpen = 5
	// editPatience is how long an edit is tried. The message may have been deleted.
	editPatience = 5 * time.Minute
)

// errand is a letter that has something still to be sent.
type errand struct {
	mailbox.Letter
	mailbox.Delivery
	pause backoff
	due   time.Time
}

// round is what a courier remembers between looks at the mailbox.
type round struct {
	errands map[mailbox.Key]*errand
	// hasToldOfQueue says that people know that more questions wait than are shown.
	hasToldOfQueue bool
	queuePause     backoff
	// resumes is when the service's rate limit ends.
	resumes time.Time
}

// deliver keeps the channel in step with the mailbox.
func (c *courier) deliver(ctx context.Context) {
	r := &round{errands: map[mailbox.Key]*errand{}}
	for tick := time.Tick(100 * time.Millisecond); ; {
		c.step(ctx, r, c.collect(r))
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// collect returns the errands that are not done, oldest first.
func (c *courier) collect(r *round) (todo []*errand) {
	known := r.errands
	r.errands = map[mailbox.Key]*errand{}
	for _, key := range c.box.Keys() {
		e := known[key]
		if e == nil {
			letter, found := c.box.Letter(key)
			if !found {
				continue
			}
			e = &errand{Letter: letter, Delivery: c.box.Delivery(key, c.channel.Service)}
		}
		r.errands[key] = e
		if !e.IsDone {
			todo = append(todo, e)
		}
	}
	c.hasWork.Store(len(todo) > 0)
	slices.SortFunc(todo, func(a, b *errand) int { return a.Posted.Compare(b.Posted) })
	return todo
}

func (c *courier) step(ctx context.Context, r *round, todo []*errand) {
	open := 0
	for _, e := range todo {
		isOver := time.Now().After(e.Expires)
		if isOver && e.Question != nil {
			_, err := c.box.Settle(e.Key, mailbox.Outcome{Answer: prompt.Answer{Choice: prompt.TimedOut}})
			logFailure(err)
		}
		outcome, isSettled := c.box.Outcome(e.Key)
		var work func(context.Context) error
		switch {
		case e.Message == "" && (isOver || isSettled), isSettled && time.Since(outcome.Time) > editPatience:
			logFailure(c.finish(e))
		case isSettled:
			work = func(ctx context.Context) error { return c.close(ctx, e, outcome) }
		case e.Question == nil:
			work = func(ctx context.Context) error { return c.tell(ctx, e) }
		default:
			if open++; e.Message == "" && open <= maxOpen {
				work = func(ctx context.Context) error { return c.ask(ctx, e) }
			}
		}
		if work != nil && ctx.Err() == nil && time.Now().After(e.due) {
			if err := c.try(ctx, r, work); err != nil && !errors.Is(err, errResting) {
				e.due = time.Now().Add(e.pause.after(err))
			}
		}
	}
	c.tellOfQueue(ctx, r, open)
}

var errResting = errors.New("the service has asked for a wait")

// try does some work unless the service has asked for a wait, and notes how it went.
func (c *courier) try(ctx context.Context, r *round, work func(context.Context) error) error {
	if time.Now().Before(r.resumes) {
		return errResting
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chat.RequestTimeout)
	defer cancel()
	err := work(ctx)
	if limit, isLimit := errors.AsType[chat.RateLimit](err); isLimit {
		r.resumes = time.Now().Add(time.Duration(limit))
	}
	c.report(func() { c.sendFault = Describe(c.channel, err) })
	return err
}

// tellOfQueue sends one message for all the questions that are held back.
func (c *courier) tellOfQueue(ctx context.Context, r *round, open int) {
	if open == 0 {
		r.hasToldOfQueue = false
	}
	if open <= maxOpen || r.hasToldOfQueue {
		return
	}
	err := c.try(ctx, r, func(ctx context.Context) error {
		text := display.Count(open-maxOpen, "more question") + " so far. Each comes as you answer one of these."
		_, err := c.service.Send(ctx, chat.Message{Title: "More questions wait", Text: text})
		return err
	})
	r.hasToldOfQueue = err == nil
	if err != nil && !errors.Is(err, errResting) {
		r.resumes = time.Now().Add(r.queuePause.after(err))
	}
}

func (c *courier) record(e *errand) error {
	return c.box.SetDelivery(e.Key, c.channel.Service, e.Delivery)
}

func (c *courier) finish(e *errand) error {
	e.IsDone = true
	return c.record(e)
}

func (c *courier) tell(ctx context.Context, e *errand) error {
	if _, err := c.service.Send(ctx, noteOf(e.Letter)); err != nil {
		return err
	}
	return c.finish(e)
}

// ask offers an approval only to someone who can read the whole command.
func (c *courier) ask(ctx context.Context, e *errand) (err error) {
	message, isWhole := c.questionOf(e)
	if !isWhole && !e.IsCut && !e.HasFile {
		err := c.service.Attach(ctx, commandFile(e.Letter), display.Text(e.Question.Command))
		if _, isLimit := errors.AsType[chat.RateLimit](err); isLimit {
			return err
		} else if err != nil {
			log.Printf("%s: a file was not sent: %s", c.channel.Service, Describe(c.channel, err))
		}
		e.HasFile = err == nil
		message, _ = c.questionOf(e)
	}
	e.Offered = []prompt.Choice{prompt.Deny}
	if isWhole || e.HasFile {
		e.Offered = slices.Clone(e.Choices)
	}
	if len(e.Offered) > c.service.Traits().MaxButtons {
		e.Offered = slices.DeleteFunc(e.Offered, func(choice prompt.Choice) bool { return choice == prompt.Always })
	}
	token := rand.Text()
	for _, choice := range e.Offered {
		message.Buttons = append(message.Buttons,
			chat.Button{Label: labels[choice], Data: string(choice) + ":" + token})
	}
	// A press may come before Send has returned.
	e.TokenDigest = mailbox.Digest(token)
	if err := c.record(e); err != nil {
		return err
	}
	if e.Message, err = c.service.Send(ctx, message); err != nil {
		return err
	}
	return c.record(e)
}

func (c *courier) close(ctx context.Context, e *errand, o mailbox.Outcome) error {
	if err := c.service.Edit(ctx, e.Message, c.closedOf(e, o)); err != nil {
		return err
	}
	return c.finish(e)
}
