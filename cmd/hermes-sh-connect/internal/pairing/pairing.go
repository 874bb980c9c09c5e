// Package pairing is `hermes-sh init SERVICE`. It learns the chat and the user from a first
// message, saves the channel, and sends a test question.
package pairing

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat/ntfy"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat/slack"
	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/relay"
	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// patience is how long each step waits for the person.
const patience = 5 * time.Minute

var instructions = map[config.Service]string{
	config.Telegram: "In Telegram, send /newbot to @BotFather. It gives you the bot's token.\n",
	config.Discord: "At https://discord.com/developers/applications, " +
		"make an application. Its Bot page gives you the token.\n" +
		"Then add it to a server of yours, with the scopes bot and applications.commands.\n",
	config.Slack: "At https://api.slack.com/apps, create an app from this manifest:\n\n" + slack.Manifest +
		"\nInstall it, which gives you the bot token (xoxb-).\n" +
		"Under Basic Information, make an app-level token (xapp-) with the scope connections:write.\n",
	config.Ntfy: "ntfy has no identities: whoever can read the topic can answer. " +
		"So it gets a name that cannot be guessed.\n",
}

// pairing is a channel that is being set up.
type pairing struct {
	guard *guard.Guard
	input *bufio.Reader
	// saved is the channel as it goes in the settings, and used has Hermes Agent's tokens too.
	saved, used config.Channel
}

// Run sets up a service, whose address is empty for the usual one.
func Run(g *guard.Guard, service config.Service, address string) error {
	if err := g.Config(project.Place{}).Err; err != nil {
		return fmt.Errorf("mend the configuration first: %w", err)
	}
	channel := config.Channel{Service: service, APIURL: strings.TrimSuffix(address, "/")}
	p := &pairing{guard: g, input: bufio.NewReader(os.Stdin), saved: channel, used: channel}
	fmt.Print(instructions[service])
	learn := p.meet
	if service == config.Ntfy {
		learn = p.chooseTopic
	}
	if err := learn(); err != nil {
		return fmt.Errorf("nothing was saved: %s", relay.Describe(p.used, err))
	}
	home := g.Loader.Home
	if err := home.SaveChannel(p.saved); err != nil {
		return err
	}
	fmt.Printf("Saved in %s. Secrets are kept in %s.\n", display.Text(home.File()), display.Text(home.SecretsFile()))
	return p.test()
}

func (p *pairing) readSecret(label string) (string, error) {
	fmt.Print(label + ": ")
	defer fmt.Println()
	if term.IsTerminal(0) {
		secret, err := term.ReadPassword(0)
		return strings.TrimSpace(string(secret)), err
	}
	line, err := p.input.ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimSpace(line), err
}

// readToken returns what was typed, and the token to use, which may be Hermes Agent's.
func (p *pairing) readToken(label, suffix string) (typed, token string, err error) {
	name := strings.ToUpper(string(p.saved.Service)) + suffix
	theirs, err := p.guard.Loader.Variable(name)
	if err != nil {
		return "", "", err
	}
	if theirs != "" {
		label += " (Enter for " + name + ", which will not work while Hermes Agent's gateway runs)"
	}
	if typed, err = p.readSecret(label); err == nil && typed+theirs == "" {
		err = errors.New("no token was given")
	}
	return typed, cmp.Or(typed, theirs), err
}

func (p *pairing) chooseTopic() (err error) {
	p.saved.Topic = "hermes-sh-" + strings.ToLower(rand.Text())
	if p.saved.Token, err = p.readSecret("Access token (Enter for none)"); err != nil {
		return err
	}
	fmt.Printf("In the ntfy app, subscribe to %s/%s\n", cmp.Or(p.saved.APIURL, ntfy.PublicServer), p.saved.Topic)
	return nil
}

// meet waits for a message with a code, so that a stranger's cannot be taken for the user's.
func (p *pairing) meet() (err error) {
	if p.saved.Token, p.used.Token, err = p.readToken("Bot token", "_BOT_TOKEN"); err != nil {
		return err
	}
	if p.saved.Service == config.Slack {
		if p.saved.AppToken, p.used.AppToken, err = p.readToken("App-level token", "_APP_TOKEN"); err != nil {
			return err
		}
	}
	service, err := relay.Connect(p.used)
	if err != nil {
		return err
	}
	// A relay that runs would take the message, so it is made to stand aside.
	for _, lock := range []string{p.guard.Mailbox().PairingLock(), p.guard.Mailbox().RelayLock()} {
		unlock, err := durable.Lock(lock, durable.Exclusive)
		if err != nil {
			return err
		}
		defer unlock()
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), patience, errors.New("the code did not come in time"))
	defer cancel()
	l := listener{code: rand.Text()[:8], heard: make(chan chat.Event, 1)}
	failed := make(chan error, 1)
	go func() { failed <- service.Listen(ctx, l) }()
	select {
	case err := <-failed:
		return err
	case first := <-l.heard:
		cancel()
		<-failed //nolint:errcheck // It has just been told to stop.
		p.saved.Chat, p.saved.Users = first.Chat, []string{first.User}
		fmt.Printf("Questions go to chat %s, and user %s may answer.\n",
			display.Text(first.Chat), display.Text(first.User))
		return nil
	}
}

type listener struct {
	code  string
	heard chan chat.Event
}

func (l listener) Connected(conflict error) {
	if conflict != nil {
		fmt.Println("Warning:", conflict)
	}
	fmt.Printf("Now send the bot this code, in a direct message: %s\n", l.code)
}

func (listener) Pressed(chat.Event) (string, bool) { return "This bot is being set up.", false }

func (l listener) Said(e chat.Event) string {
	if strings.Contains(strings.ToUpper(e.Text), l.code) {
		select {
		case l.heard <- e:
		default:
		}
	}
	return ""
}

func (p *pairing) test() error {
	settings := p.guard.Config(project.Place{})
	settings.RemoteTimeout = min(settings.RemoteTimeout, patience)
	at := p.guard.PlaceOf(project.WorkingDir())
	channels, err := p.guard.Channels(settings, at, "", "")
	if err != nil {
		return err
	}
	fmt.Println("A test question is on its way. Press one of its buttons.")
	beside := approve.Beside{Console: approve.Nobody{}, Elsewhere: approve.Elsewhere{Waiting: p.guard.Waiting()}}
	answer, err := approve.Everywhere{Beside: beside, Channels: channels}.Ask(context.Background(), approve.Question{
		Subject: rand.Text(),
		Question: prompt.Question{
			Command:  "hermes-sh init " + string(p.saved.Service),
			Dir:      at.Dir,
			Concerns: []prompt.Concern{{Rule: "test", Reason: "is a test, and no answer runs anything"}},
			Timeout:  channels.Lasts,
		},
	})
	if !answer.IsFromPerson() {
		said := strings.Join(append([]string{"the test question got no answer"}, answer.Faults...), "; ")
		return errors.Join(errors.New(said), err, p.guard.Waiting().Withdraw(answer.RequestID))
	}
	fmt.Printf("It works: %s answered %s.\n", display.Text(answer.Who), answer.Choice)
	return err
}
