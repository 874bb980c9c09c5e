package daytona

import (
	"bytes"
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/clouds/api"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// sandbox is reached through its toolbox.
type sandbox struct {
	account
	description
}

func (s sandbox) toolbox(route string) string {
	return strings.TrimSuffix(s.ToolboxProxyURL, "/") + "/" + s.ID + route
}

// explain asks after the sandbox, since its toolbox fails in many ways once it has stopped.
func (s sandbox) explain(ctx context.Context, err error) error {
	if err == nil || api.Is(err, http.StatusTooManyRequests) {
		return err
	}
	if d, describeErr := s.describe(ctx, s.ID); describeErr == nil && d.State != started {
		return service.ErrGone
	}
	return err
}

func (s sandbox) Run(ctx context.Context, line string) (string, error) {
	type execution struct {
		Command string `json:"command"`
		Seconds int    `json:"timeout"`
	}
	ended, err := api.Decode[struct{ Result string }](api.Post(ctx, s.REST,
		s.toolbox("/process/execute"), execution{`sh -c "` + line + `"`, 120}))
	return ended.Result, s.explain(ctx, err)
}

func (s sandbox) Upload(ctx context.Context, file string, data []byte) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", path.Base(file))
	if err != nil {
		return err
	}
	_, err = part.Write(data)
	if err = errors.Join(err, form.Close()); err != nil {
		return err
	}
	header := http.Header{"Content-Type": {form.FormDataContentType()}}
	_, err = s.Send(ctx, http.MethodPost, s.toolbox("/files/upload-v2?path="+url.QueryEscape(file)),
		header, body.Bytes())
	return s.explain(ctx, err)
}

func (s sandbox) Download(ctx context.Context, file string) ([]byte, error) {
	data, err := s.Send(ctx, http.MethodGet, s.toolbox("/files/download?path="+url.QueryEscape(file)), nil, nil)
	return data, s.explain(ctx, err)
}

// Extend has nothing to do, as Daytona counts from the last call to the toolbox.
func (sandbox) Extend(context.Context) error { return nil }

func (sandbox) Leave(context.Context) error { return nil }
