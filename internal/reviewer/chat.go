package reviewer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/config"
)

// This file makes the one call of the chat completions API that is needed. A client
// library's set-up would be paid at the start of every command, model or no model.

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Refusal string `json:"refusal,omitempty"`
}

// request has no max_tokens and no temperature, which reasoning models reject.
type request struct {
	Model     string    `json:"model"`
	Messages  []message `json:"messages"`
	MaxTokens int       `json:"max_completion_tokens"`
}

type completion struct {
	Choices []struct {
		Message      message `json:"message"`
		FinishReason string  `json:"finish_reason"`
	} `json:"choices"`
}

// statusError leaves out the reply's body, which can echo the key.
type statusError int

func (s statusError) Error() string {
	if s == http.StatusUnauthorized || s == http.StatusForbidden {
		return fmt.Sprintf("the model's endpoint answered %d; check auxiliary.approval.api_key", int(s))
	}
	return fmt.Sprintf("the model's endpoint answered %d %s", int(s), http.StatusText(int(s)))
}

// complete sends the question nowhere but to the endpoint that was configured.
func complete(ctx context.Context, m config.Model, system, question string) (reply completion, err error) {
	body, err := json.Marshal(request{m.Name, []message{{Role: "system", Content: system}, {Role: "user", Content: question}}, maxTokens})
	if err != nil {
		return reply, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(m.BaseURL, "/")+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	if req.Header.Set("Content-Type", "application/json"); m.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+m.APIKey)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
		return errors.New("the endpoint redirects, and redirects are not followed")
	}}
	resp, err := client.Do(req)
	if err != nil {
		return reply, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 != 2 {
		return reply, statusError(resp.StatusCode)
	}
	err = json.NewDecoder(io.LimitReader(resp.Body, maxReply)).Decode(&reply)
	return reply, err
}
