// Package discord is a chat with a Discord bot, whose events come through the gateway.
package discord

import (
	"context"
	"errors"
	"log"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

const maxLength = 2000

type service struct {
	// session makes the calls, and gateway listens. That is nil until it is needed.
	session *discordgo.Session
	gateway *gateway
	chat    string
}

// New returns the service for a channel.
func New(c config.Channel) (chat.Service, error) {
	session, err := discordgo.New("Bot " + c.Token)
	if err != nil {
		return nil, err
	}
	session.ShouldRetryOnRateLimit = false // The relay waits itself, and says why meanwhile.
	session.Client.Transport = chat.Bounded{}
	if c.APIURL != "" {
		base, err := url.Parse(c.APIURL)
		if err != nil {
			return nil, err
		}
		session.Client.Transport = elsewhere{base}
	}
	return &service{session: session, chat: c.Chat}, nil
}

// elsewhere sends the library's requests to another server.
type elsewhere struct{ base *url.URL }

func (e elsewhere) RoundTrip(req *http.Request) (*http.Response, error) {
	moved := req.Clone(req.Context())
	moved.Host = e.base.Host
	moved.URL.Scheme = e.base.Scheme
	moved.URL.Host = e.base.Host
	moved.URL.Path = e.base.Path + req.URL.Path
	return chat.Bounded{}.RoundTrip(moved)
}

var commands = []*discordgo.ApplicationCommand{
	{Name: "status", Description: "List the runs that are going on"},
	{Name: "stop", Description: "End a run", Options: []*discordgo.ApplicationCommandOption{
		{Type: discordgo.ApplicationCommandOptionString, Name: "session", Description: "Its id, from /status"},
	}},
}

func (s *service) Listen(ctx context.Context, l chat.Listener) error {
	// The gateway does not say why it closes, but this call does.
	if _, err := s.session.User("@me", discordgo.WithContext(ctx)); err != nil {
		return explained(err)
	}
	if s.gateway == nil {
		var err error
		if s.gateway, err = newGateway(s.session); err != nil {
			return err
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer s.gateway.AddHandler(func(_ *discordgo.Session, _ *discordgo.Disconnect) {
		fail(errors.New("its gateway closed the connection"))
	})()
	defer s.gateway.AddHandler(func(_ *discordgo.Session, ready *discordgo.Ready) { s.register(ready) })()
	defer s.gateway.AddHandler(func(_ *discordgo.Session, i *discordgo.InteractionCreate) {
		logFailure(s.interact(l, i.Interaction))
	})()
	defer s.gateway.AddHandler(func(_ *discordgo.Session, m *discordgo.MessageCreate) {
		logFailure(s.hear(ctx, l, m.Message))
	})()
	if err := s.gateway.open(ctx); err != nil {
		if errors.Is(err, errStuck) {
			s.gateway = nil
		}
		return explained(err)
	}
	l.Connected(nil)
	<-ctx.Done()
	// The usual code would end the session, which could then not be resumed.
	logFailure(s.gateway.CloseWithCode(4000))
	return context.Cause(ctx)
}

func logFailure(err error) {
	if err != nil {
		log.Print("discord: ", err)
	}
}

// register adds each command, and keeps any others that the bot has.
func (s *service) register(ready *discordgo.Ready) {
	for _, command := range commands {
		if ready.Application != nil {
			_, err := s.session.ApplicationCommandCreate(ready.Application.ID, "", command)
			logFailure(err)
		}
	}
}

func (s *service) interact(l chat.Listener, i *discordgo.Interaction) error {
	user := i.User
	if i.Member != nil {
		user = i.Member.User
	}
	if user == nil {
		return nil
	}
	event := chat.Event{User: user.ID, Chat: i.ChannelID, Time: time.Now()}
	var reply string
	switch data := i.Data.(type) {
	case discordgo.MessageComponentInteractionData:
		event.Text = data.CustomID
		var isTaken bool
		if reply, isTaken = l.Pressed(event); isTaken {
			return s.session.InteractionRespond(i,
				&discordgo.InteractionResponse{Type: discordgo.InteractionResponseDeferredMessageUpdate})
		}
	case discordgo.ApplicationCommandInteractionData:
		event.Text = "/" + data.Name
		for _, option := range data.Options {
			if word, isText := option.Value.(string); isText {
				event.Text += " " + word
			}
		}
		reply = l.Said(event)
	}
	if reply == "" {
		return nil
	}
	return s.session.InteractionRespond(i, &discordgo.InteractionResponse{
		Type: discordgo.InteractionResponseChannelMessageWithSource,
		Data: &discordgo.InteractionResponseData{
			Content:         format(chat.Message{Title: "hermes-sh", Text: reply}),
			AllowedMentions: noMentions,
			Flags:           discordgo.MessageFlagsEphemeral | discordgo.MessageFlagsSuppressEmbeds,
		},
	})
}

func (s *service) hear(ctx context.Context, l chat.Listener, m *discordgo.Message) error {
	if m.Author == nil || m.Author.Bot {
		return nil
	}
	said := chat.Event{User: m.Author.ID, Chat: m.ChannelID, Text: m.Content, Time: m.Timestamp}
	if m.MessageReference != nil {
		said.ReplyTo = m.MessageReference.MessageID
	}
	reply := l.Said(said)
	if reply == "" {
		return nil
	}
	_, err := s.sendTo(ctx, m.ChannelID, chat.Message{Title: "hermes-sh", Text: reply})
	return err
}

func explained(err error) error {
	if limit, isLimit := errors.AsType[*discordgo.RateLimitError](err); isLimit {
		return chat.RateLimit(limit.RetryAfter)
	}
	refusal, isRefusal := errors.AsType[*discordgo.RESTError](err)
	if isRefusal && refusal.Response.StatusCode == http.StatusUnauthorized {
		return errors.New("it rejects the token; run `hermes-sh init discord`")
	}
	return err
}

// format puts the text in a block of code. An unseen space after each backtick keeps it from ending that.
func format(m chat.Message) string {
	return "**" + m.Title + "**\n```\n" + strings.ReplaceAll(m.Text, "`", "`\u200b") + "\n```"
}

var noMentions = &discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}}

func (s *service) Send(ctx context.Context, m chat.Message) (string, error) {
	return s.sendTo(ctx, s.chat, m)
}

func (s *service) sendTo(ctx context.Context, to string, m chat.Message) (string, error) {
	message := &discordgo.MessageSend{
		Content:         format(m),
		AllowedMentions: noMentions,
		Flags:           discordgo.MessageFlagsSuppressEmbeds,
	}
	var row discordgo.ActionsRow
	for _, b := range m.Buttons {
		row.Components = append(row.Components,
			discordgo.Button{Label: b.Label, CustomID: b.Data, Style: discordgo.SecondaryButton})
	}
	if len(m.Buttons) > 0 {
		message.Components = []discordgo.MessageComponent{row}
	}
	sent, err := s.session.ChannelMessageSendComplex(to, message, discordgo.WithContext(ctx))
	if err != nil {
		return "", explained(err)
	}
	return sent.ID, nil
}

func (s *service) Edit(ctx context.Context, id string, m chat.Message) error {
	_, err := s.session.ChannelMessageEditComplex(&discordgo.MessageEdit{
		ID:              id,
		Channel:         s.chat,
		Content:         new(format(m)),
		Components:      &[]discordgo.MessageComponent{},
		AllowedMentions: noMentions,
		Flags:           discordgo.MessageFlagsSuppressEmbeds,
	}, discordgo.WithContext(ctx))
	return explained(err)
}

func (s *service) Attach(ctx context.Context, name, content string) error {
	_, err := s.session.ChannelMessageSendComplex(s.chat, &discordgo.MessageSend{
		Files: []*discordgo.File{{Name: name, ContentType: "text/plain", Reader: strings.NewReader(content)}},
		Flags: discordgo.MessageFlagsSuppressNotifications,
	}, discordgo.WithContext(ctx))
	return explained(err)
}

func (s *service) Fits(m chat.Message) bool { return chat.Length(format(m)) <= maxLength }

func (s *service) Traits() chat.Traits { return chat.Traits{MaxButtons: 5, HasPeople: true} }
