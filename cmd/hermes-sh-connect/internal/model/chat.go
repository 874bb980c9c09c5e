package model

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/retryafter"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// statusError leaves out the reply's body, which can echo the key.
type statusError int

func (s statusError) Error() string {
	if s == http.StatusUnauthorized || s == http.StatusForbidden {
		return fmt.Sprintf("the model's endpoint answered %d; check auxiliary.approval.api_key", int(s))
	}
	return fmt.Sprintf("the model's endpoint answered %d %s", int(s), http.StatusText(int(s)))
}

// careful is an HTTP client that sends a request nowhere but to the endpoint that was
// configured, and reads no more than maxReply of the answer.
type careful struct {
	// query is the endpoint's own, such as Azure's api-version. The library would put its path after that.
	query, key string
}

// tries is how often a request is made while the endpoint says to slow down.
const tries = 3

func (c careful) Do(req *http.Request) (*http.Response, error) {
	req.URL.RawQuery = c.query
	// Azure wants a key in a header of its own. Only a JSON web token goes as a bearer's.
	if req.URL.Query().Has("api-version") && !strings.HasPrefix(c.key, "eyJ") {
		req.Header.Set("Api-Key", c.key)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
		return errors.New("the endpoint redirects, and redirects are not followed")
	}}
	for done := 1; ; done++ {
		resp, err := client.Do(req)
		if err != nil {
			return nil, err
		}
		wait := retryafter.Of(resp.Header)
		deadline, _ := req.Context().Deadline()
		isBusy := resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusServiceUnavailable
		if !isBusy || resp.Header.Get("Retry-After") == "" || done == tries || wait >= time.Until(deadline) {
			resp.Body = http.MaxBytesReader(nil, resp.Body, maxReply)
			return resp, nil
		}
		_ = resp.Body.Close()
		select {
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-time.After(wait):
		}
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
}

// complete sets no temperature, and at first no max_tokens, which reasoning models reject.
func complete(ctx context.Context, m config.Model, system, question string) (openai.ChatCompletionResponse, error) {
	settings := openai.DefaultConfig(m.APIKey)
	address, query, _ := strings.Cut(m.BaseURL, "?")
	settings.BaseURL = strings.TrimSuffix(address, "/chat/completions")
	settings.HTTPClient = careful{query, m.APIKey}
	client := openai.NewClientWithConfig(settings)
	request := openai.ChatCompletionRequest{
		Model: m.Name,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: system},
			{Role: openai.ChatMessageRoleUser, Content: question},
		},
		MaxCompletionTokens: maxTokens,
	}
	// Ollama takes the newer name without a word, and ignores it.
	if wild.OneOf(address, "*:11434", "*:11434/*", "*ollama*") {
		request.MaxCompletionTokens = 0
		request.MaxTokens = maxTokens //nolint:staticcheck // It is all that Ollama heeds.
	}
	reply, err := client.CreateChatCompletion(ctx, request)
	// Servers word this in too many ways to tell by the message.
	if status := statusOf(err); status == http.StatusBadRequest || status == http.StatusUnprocessableEntity {
		request.MaxCompletionTokens = 0
		request.MaxTokens = maxTokens //nolint:staticcheck // It is all that older servers know.
		again, failure := client.CreateChatCompletion(ctx, request)
		// The library itself refuses max_tokens for a reasoning model.
		if !errors.Is(failure, openai.ErrReasoningModelMaxTokensDeprecated) {
			reply, err = again, failure
		}
	}
	if status := statusOf(err); status != 0 {
		return reply, status
	}
	return reply, err
}

// statusOf returns zero unless the endpoint has refused.
func statusOf(err error) statusError {
	if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		return statusError(refusal.HTTPStatusCode)
	}
	if refusal, ok := errors.AsType[*openai.RequestError](err); ok {
		return statusError(refusal.HTTPStatusCode)
	}
	return 0
}
