// Package ntfy is a topic on an ntfy server. A button posts its data to a second topic.
package ntfy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/chat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/retryafter"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// PublicServer is the one that is used unless another is named.
const PublicServer = "https://ntfy.sh"

const (
	// maxBytes leaves room for the buttons in the 4,000 bytes that reach a phone by push.
	maxBytes = 2500
	// silence is how long a stream may go without the server's keep-alive, sent every 45 seconds.
	silence        = 2 * time.Minute
	dailyQuotaCode = `"code":42908`
)

type service struct {
	server, topic, token string
	// since is where the next subscription starts: a time, or a message's id.
	since string
}

// New returns the service for a channel.
func New(c config.Channel) (chat.Service, error) {
	// A press may have come while no relay ran.
	since := strconv.FormatInt(time.Now().Add(-time.Minute).Unix(), 10)
	return &service{cmp.Or(c.APIURL, PublicServer), c.Topic, c.Token, since}, nil
}

func (s *service) replyTopic() string { return s.topic + "-reply" }

// message is one as the server takes it and gives it.
type message struct {
	ID       string   `json:"id,omitempty"`
	Sequence string   `json:"sequence_id,omitempty"`
	Event    string   `json:"event,omitempty"`
	Time     int64    `json:"time,omitempty"`
	Topic    string   `json:"topic"`
	Title    string   `json:"title,omitempty"`
	Message  string   `json:"message"`
	Priority int      `json:"priority,omitempty"`
	Actions  []action `json:"actions,omitempty"`
}

type action struct {
	Action string `json:"action"`
	Label  string `json:"label"`
	URL    string `json:"url"`
	Body   string `json:"body"`
}

// The priorities.
const (
	silent = 2
	urgent = 4
)

func (s *service) call(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.server+path, body)
	if err != nil {
		return nil, err
	}
	if s.token != "" {
		req.Header.Set("Authorization", "Bearer "+s.token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	said, err := io.ReadAll(io.LimitReader(resp.Body, 300))
	if bytes.Contains(said, []byte(dailyQuotaCode)) {
		err := fmt.Errorf("this address has used up its messages for today (ntfy.sh allows 250), so %w",
			chat.RateLimit(10*time.Minute))
		return nil, errors.Join(err, resp.Body.Close())
	}
	if resp.StatusCode == http.StatusTooManyRequests {
		// It gives no time as a rule, and allows one more request every five seconds.
		return nil, errors.Join(chat.RateLimit(cmp.Or(retryafter.Of(resp.Header), 5*time.Second)), resp.Body.Close())
	}
	return nil, errors.Join(fmt.Errorf("it answers %s: %s", resp.Status, bytes.TrimSpace(said)), err, resp.Body.Close())
}

// Listen takes commands from the topic itself, since anyone may be allowed to write the other.
func (s *service) Listen(ctx context.Context, l chat.Listener) (err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	watchdog := time.AfterFunc(silence, func() { fail(errors.New("the server has gone silent")) })
	defer watchdog.Stop()
	stream, err := s.call(ctx, http.MethodGet, "/"+s.topic+","+s.replyTopic()+"/json?since="+s.since, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stream.Close()) }()
	for lines := bufio.NewScanner(stream); ; watchdog.Reset(silence) {
		var m message
		if !lines.Scan() {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("the connection was lost: %w", cmp.Or(lines.Err(), io.EOF)))
		} else if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
			return err
		}
		switch m.Event {
		case "open":
			l.Connected(nil)
		case "message":
			s.since = m.ID
			s.handle(ctx, l, m)
		}
	}
}

func (s *service) handle(ctx context.Context, l chat.Listener, m message) {
	event := chat.Event{Text: m.Message, Time: time.Unix(m.Time, 0)}
	var reply string
	if m.Topic == s.replyTopic() {
		if refusal, isTaken := l.Pressed(event); !isTaken {
			reply = refusal
		}
	} else if m.Title == "" { // All of ours have a title.
		reply = l.Said(event)
	}
	if reply != "" {
		go func() {
			if _, err := s.publish(ctx, message{Title: "hermes-sh", Message: reply}); err != nil {
				log.Print("ntfy: a reply was not sent: ", err)
			}
		}()
	}
}

func (s *service) publish(ctx context.Context, m message) (id string, err error) {
	m.Topic = s.topic
	data, err := json.Marshal(m)
	if err != nil {
		return "", err
	}
	answer, err := s.call(ctx, http.MethodPost, "/", bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	err = errors.Join(json.NewDecoder(io.LimitReader(answer, chat.MaxReply)).Decode(&m), answer.Close())
	return m.ID, err
}

// Send puts no access token in the buttons, since everyone who reads the topic would get it.
func (s *service) Send(ctx context.Context, m chat.Message) (string, error) {
	out := message{Title: m.Title, Message: m.Text}
	for _, b := range m.Buttons {
		out.Priority = urgent
		out.Actions = append(out.Actions, action{"http", b.Label, s.server + "/" + s.replyTopic(), b.Data})
	}
	return s.publish(ctx, out)
}

func (s *service) Edit(ctx context.Context, id string, m chat.Message) error {
	_, err := s.publish(ctx, message{Sequence: id, Title: m.Title, Message: m.Text, Priority: silent})
	return err
}

func (s *service) Attach(ctx context.Context, name, content string) error {
	query := url.Values{"filename": {name}, "title": {"The whole command"}, "priority": {strconv.Itoa(silent)}}
	answer, err := s.call(ctx, http.MethodPut, "/"+s.topic+"?"+query.Encode(), strings.NewReader(content))
	if err != nil {
		return err
	}
	return answer.Close()
}

// Fits counts the text as it travels, in JSON.
func (s *service) Fits(m chat.Message) bool {
	data, err := json.Marshal(m.Text)
	return err == nil && len(data) <= maxBytes
}

func (s *service) Traits() chat.Traits { return chat.Traits{MaxButtons: 3} }
