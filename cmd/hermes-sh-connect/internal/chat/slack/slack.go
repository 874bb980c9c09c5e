// Package slack is a chat with a Slack app, whose events come by Socket Mode.
package slack

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// maxLength is that of a section's text.
const maxLength = 3000

// silence is how long Slack may send no ping. The library notices that, and still goes on reading.
const silence = 40 * time.Second

// Manifest describes the app. Slack keeps /status for itself, so there is one command with verbs.
const Manifest = `display_information:
  name: hermes-sh
features:
  app_home: {messages_tab_enabled: true, messages_tab_read_only_enabled: false}
  bot_user: {display_name: hermes-sh}
  slash_commands:
    - {command: /hermes-sh, description: List or stop runs, usage_hint: "status | stop [ID]"}
oauth_config:
  scopes:
    bot: [chat:write, files:write, commands, im:history, channels:history, groups:history]
settings:
  event_subscriptions:
    bot_events: [message.im, message.channels, message.groups]
  interactivity: {is_enabled: true}
  socket_mode_enabled: true
`

type service struct {
	api  *slack.Client
	chat string
}

// New returns the service for a channel.
func New(c config.Channel) (chat.Service, error) {
	client := &http.Client{Timeout: chat.RequestTimeout, Transport: chat.Bounded{}}
	options := []slack.Option{slack.OptionAppLevelToken(c.AppToken), slack.OptionHTTPClient(client)}
	if c.APIURL != "" {
		options = append(options, slack.OptionAPIURL(c.APIURL+"/"))
	}
	return &service{slack.New(c.Token, options...), c.Chat}, nil
}

// Listen leaves it to the library to connect again when Slack asks for that.
func (s *service) Listen(ctx context.Context, l chat.Listener) error {
	if _, err := s.api.AuthTestContext(ctx); err != nil {
		return explained(err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	socket := socketmode.New(s.api, socketmode.OptionDialer(chat.Dialer(silence)))
	go func() { fail(socket.RunContext(ctx)) }()
	for {
		select {
		case <-ctx.Done():
			return explained(context.Cause(ctx))
		case event := <-socket.Events:
			if failure, isFailure := event.Data.(*slack.ConnectionErrorEvent); isFailure {
				return explained(failure.ErrorObj)
			}
			if event.Request != nil && event.Request.EnvelopeID != "" {
				logFailure(socket.AckCtx(ctx, event.Request.EnvelopeID, nil))
			}
			s.handle(ctx, l, event)
		}
	}
}

func logFailure(err error) {
	if err != nil {
		log.Print("slack: ", err)
	}
}

var (
	escaper   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

func (s *service) handle(ctx context.Context, l chat.Listener, event socketmode.Event) {
	if event.Type == socketmode.EventTypeHello {
		var conflict error
		if event.Request.NumConnections > 1 {
			conflict = errors.New(
				"another program is connected to this app and gets some of the presses, " + chat.ConflictFix)
		}
		l.Connected(conflict)
	}
	e := chat.Event{Time: time.Now()}
	var reply string
	switch data := event.Data.(type) {
	case slack.InteractionCallback:
		e.User, e.Chat = data.User.ID, data.Channel.ID
		for _, action := range data.ActionCallback.BlockActions {
			e.Text = action.Value
			if refusal, isTaken := l.Pressed(e); !isTaken {
				reply = refusal
			}
		}
	case slack.SlashCommand:
		e.User, e.Chat, e.Text = data.UserID, data.ChannelID, "/"+data.Text
		reply = l.Said(e)
	case slackevents.EventsAPIEvent:
		m, isMessage := data.InnerEvent.Data.(*slackevents.MessageEvent)
		if isMessage && m.BotID == "" && m.User != "" {
			e.User, e.Chat, e.Text, e.ReplyTo = m.User, m.Channel, unescaper.Replace(m.Text), m.ThreadTimeStamp
			reply = l.Said(e)
		}
	}
	if reply != "" {
		go func() {
			_, err := s.api.PostEphemeralContext(ctx, e.Chat, e.User,
				format(chat.Message{Title: "hermes-sh", Text: reply})...)
			logFailure(err)
		}()
	}
}

func explained(err error) error {
	if limit, isLimit := errors.AsType[*slack.RateLimitedError](err); isLimit {
		return chat.RateLimit(limit.RetryAfter)
	}
	if refusal, isRefusal := errors.AsType[slack.SlackErrorResponse](err); isRefusal {
		return fmt.Errorf("it answers %s; run `hermes-sh init slack`", refusal.Err)
	}
	return err
}

func plain(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, escaper.Replace(text), false, false)
}

// format uses plain text, in which Slack finds no markup, mention or link.
func format(m chat.Message) []slack.MsgOption {
	blocks := []slack.Block{slack.NewHeaderBlock(plain(m.Title)), slack.NewSectionBlock(plain(m.Text), nil, nil)}
	var row []slack.BlockElement
	for _, b := range m.Buttons {
		row = append(row, slack.NewButtonBlockElement(b.Label, b.Data, plain(b.Label)))
	}
	if len(row) > 0 {
		blocks = append(blocks, slack.NewActionBlock("answers", row...))
	}
	return []slack.MsgOption{
		slack.MsgOptionText(m.Title, true),
		slack.MsgOptionBlocks(blocks...),
		slack.MsgOptionDisableLinkUnfurl(),
		slack.MsgOptionDisableMediaUnfurl(),
	}
}

func (s *service) Send(ctx context.Context, m chat.Message) (string, error) {
	_, id, err := s.api.PostMessageContext(ctx, s.chat, format(m)...)
	return id, explained(err)
}

func (s *service) Edit(ctx context.Context, id string, m chat.Message) error {
	_, _, _, err := s.api.UpdateMessageContext(ctx, s.chat, id, format(m)...)
	return explained(err)
}

func (s *service) Attach(ctx context.Context, name, content string) error {
	_, err := s.api.UploadFileContext(ctx, slack.UploadFileParameters{
		Channel:  s.chat,
		Filename: name,
		FileSize: len(content),
		Reader:   strings.NewReader(content),
	})
	return explained(err)
}

func (s *service) Fits(m chat.Message) bool { return chat.Length(escaper.Replace(m.Text)) <= maxLength }

func (s *service) Traits() chat.Traits { return chat.Traits{MaxButtons: 25, HasPeople: true} }
