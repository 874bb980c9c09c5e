package reviewer

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	openai "github.com/sashabaranov/go-openai"

	"github.com/hermes-sh/hermes-sh/internal/config"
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
type careful struct{}

func (careful) Do(req *http.Request) (*http.Response, error) {
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
		return errors.New("the endpoint redirects, and redirects are not followed")
	}}
	resp, err := client.Do(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReply)
	}
	return resp, err
}

// complete sets neither max_tokens nor temperature, which reasoning models reject.
func complete(ctx context.Context, m config.Model, system, question string) (openai.ChatCompletionResponse, error) {
	settings := openai.DefaultConfig(m.APIKey)
	settings.BaseURL = m.BaseURL
	settings.HTTPClient = careful{}
	reply, err := openai.NewClientWithConfig(settings).CreateChatCompletion(ctx, openai.ChatCompletionRequest{
		Model: m.Name,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: system},
			{Role: openai.ChatMessageRoleUser, Content: question},
		},
		MaxCompletionTokens: maxTokens,
	})
	if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		return reply, statusError(refusal.HTTPStatusCode)
	}
	if refusal, ok := errors.AsType[*openai.RequestError](err); ok {
		return reply, statusError(refusal.HTTPStatusCode)
	}
	return reply, err
}
