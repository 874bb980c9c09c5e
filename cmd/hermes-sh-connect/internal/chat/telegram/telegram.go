// Package telegram is a chat with a Telegram bot, which is long-polled.
package telegram

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

const (
	maxLength   = 4096
	pollTimeout = 30 * time.Second
	// idlePoll is the least time from one poll that brings nothing to the next.
	idlePoll = time.Second
)

type service struct {
	bot  *bot.Bot
	chat string
	// listener and fail belong to the call of Listen that is going on.
	listener chat.Listener
	fail     context.CancelCauseFunc
	// hasRival says that another program polls too. Only a poll that succeeds clears it.
	hasRival atomic.Bool
	// nextPoll is the earliest time for it. Only the goroutine that polls uses it.
	nextPoll time.Time
}

// New returns the service for a channel.
func New(c config.Channel) (chat.Service, error) {
	s := &service{chat: c.Chat}
	var err error
	s.bot, err = bot.New(c.Token,
		bot.WithServerURL(cmp.Or(c.APIURL, "https://api.telegram.org")),
		bot.WithSkipGetMe(),
		bot.WithHTTPClient(pollTimeout, s),
		bot.WithAllowedUpdates(bot.AllowedUpdates{"message", "callback_query"}),
		bot.WithNotAsyncHandlers(),
		bot.WithDefaultHandler(s.handle),
		bot.WithErrorsHandler(func(err error) { s.fail(err) }))
	return s, err
}

// Do makes the library's requests, and so learns when a poll succeeds.
func (s *service) Do(req *http.Request) (*http.Response, error) {
	client := &http.Client{Timeout: pollTimeout + chat.RequestTimeout, Transport: chat.Bounded{}}
	if !strings.HasSuffix(req.URL.Path, "/getUpdates") {
		return client.Do(req)
	}
	select {
	case <-req.Context().Done():
	case <-time.After(time.Until(s.nextPoll)):
	}
	began := time.Now()
	resp, err := client.Do(req)
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	if s.hasRival.Swap(false) {
		s.listener.Connected(nil)
	}
	body, err := io.ReadAll(resp.Body)
	if !bytes.Contains(body, []byte(`"update_id"`)) {
		s.nextPoll = began.Add(idlePoll)
	}
	if err = errors.Join(err, resp.Body.Close()); err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func (s *service) Listen(ctx context.Context, l chat.Listener) error {
	if _, err := s.bot.GetMe(ctx); err != nil {
		return explained(err)
	}
	ctx, s.fail = context.WithCancelCause(ctx)
	s.listener = l
	if !s.hasRival.Load() {
		l.Connected(nil)
	}
	s.bot.Start(ctx)
	err := context.Cause(ctx)
	if errors.Is(err, bot.ErrorConflict) {
		s.hasRival.Store(true)
	}
	return explained(err)
}

func explained(err error) error {
	if limit, isLimit := errors.AsType[*bot.TooManyRequestsError](err); isLimit {
		return chat.RateLimit(time.Duration(limit.RetryAfter) * time.Second)
	}
	switch {
	case errors.Is(err, bot.ErrorConflict):
		return errors.New("another program gets this bot's updates, " + chat.ConflictFix)
	case errors.Is(err, bot.ErrorUnauthorized):
		return errors.New("it rejects the token; run `hermes-sh init telegram`")
	}
	return err
}

// handle answers in the background, so that a slow reply holds up no later update.
func (s *service) handle(ctx context.Context, _ *bot.Bot, u *models.Update) {
	var tell func(context.Context) error
	if press := u.CallbackQuery; press != nil {
		reply, isTaken := s.listener.Pressed(chat.Event{User: id(press.From.ID), Text: press.Data, Time: time.Now()})
		tell = func(ctx context.Context) error {
			_, err := s.bot.AnswerCallbackQuery(ctx,
				&bot.AnswerCallbackQueryParams{CallbackQueryID: press.ID, Text: reply, ShowAlert: !isTaken})
			return err
		}
	} else if m := u.Message; m != nil && m.From != nil {
		said := chat.Event{User: id(m.From.ID), Chat: id(m.Chat.ID), Text: m.Text, Time: time.Unix(int64(m.Date), 0)}
		if m.ReplyToMessage != nil {
			said.ReplyTo = strconv.Itoa(m.ReplyToMessage.ID)
		}
		if reply := s.listener.Said(said); reply != "" {
			tell = func(ctx context.Context) error {
				_, err := s.sendTo(ctx, said.Chat, chat.Message{Title: "hermes-sh", Text: reply})
				return err
			}
		}
	}
	if tell != nil {
		go func() {
			if err := tell(context.WithoutCancel(ctx)); err != nil {
				log.Print("telegram: a reply was not sent: ", err)
			}
		}()
	}
}

func id(n int64) string { return strconv.FormatInt(n, 10) }

// format marks the text as a block of code. Telegram finds no link, mention or command in one.
func format(m chat.Message) (string, []models.MessageEntity) {
	return m.Title + "\n" + m.Text, []models.MessageEntity{
		{Type: models.MessageEntityTypeBold, Length: chat.Length(m.Title)},
		{Type: models.MessageEntityTypePre, Offset: chat.Length(m.Title) + 1, Length: chat.Length(m.Text)},
	}
}

var noPreview = &models.LinkPreviewOptions{IsDisabled: bot.True()}

func (s *service) Send(ctx context.Context, m chat.Message) (string, error) {
	return s.sendTo(ctx, s.chat, m)
}

func (s *service) sendTo(ctx context.Context, to string, m chat.Message) (string, error) {
	params := &bot.SendMessageParams{ChatID: to, LinkPreviewOptions: noPreview}
	params.Text, params.Entities = format(m)
	var row []models.InlineKeyboardButton
	for _, b := range m.Buttons {
		row = append(row, models.InlineKeyboardButton{Text: b.Label, CallbackData: b.Data})
	}
	if len(row) > 0 {
		params.ReplyMarkup = models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{row}}
	}
	sent, err := s.bot.SendMessage(ctx, params)
	if err != nil {
		return "", explained(err)
	}
	return strconv.Itoa(sent.ID), nil
}

func (s *service) Edit(ctx context.Context, id string, m chat.Message) (err error) {
	params := &bot.EditMessageTextParams{ChatID: s.chat, LinkPreviewOptions: noPreview}
	params.Text, params.Entities = format(m)
	if params.MessageID, err = strconv.Atoi(id); err == nil {
		_, err = s.bot.EditMessageText(ctx, params)
	}
	return explained(err)
}

func (s *service) Attach(ctx context.Context, name, content string) error {
	_, err := s.bot.SendDocument(ctx, &bot.SendDocumentParams{
		ChatID:              s.chat,
		Document:            &models.InputFileUpload{Filename: name, Data: strings.NewReader(content)},
		DisableNotification: true,
	})
	return explained(err)
}

func (s *service) Fits(m chat.Message) bool {
	text, _ := format(m)
	return chat.Length(text) <= maxLength
}

func (s *service) Traits() chat.Traits { return chat.Traits{MaxButtons: 8, HasPeople: true} }
