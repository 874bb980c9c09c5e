package vercel

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/clouds/api"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// session is one run of a sandbox, from its start to its stop.
type session struct {
	account
	order service.Order
	id    string
}

func (s session) route(name string) string { return s.address("/sessions/" + s.id + name) }

func explain(err error) error {
	if api.Is(err, http.StatusGone, http.StatusUnprocessableEntity) {
		return service.ErrGone
	}
	return err
}

func (s session) Run(ctx context.Context, line string) (string, error) {
	type command struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
		Sudo    bool              `json:"sudo"`
		Wait    bool              `json:"wait"`
		Logs    bool              `json:"logs"`
	}
	events, err := api.Post(ctx, s.REST, s.route("/cmd"),
		command{"sh", []string{"-c", line}, map[string]string{}, false, true, true})
	var out strings.Builder
	for event := range bytes.Lines(events) {
		var log struct{ Stream, Data string }
		// The first and the last describe the command. One that was cut off shows in the output.
		if json.Unmarshal(event, &log) == nil && log.Stream == "stdout" {
			out.WriteString(log.Data)
		}
	}
	return out.String(), explain(err)
}

func (s session) Upload(ctx context.Context, path string, data []byte) error {
	var body bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed) // The level is valid.
	archive := tar.NewWriter(zipped)
	headerErr := archive.WriteHeader(&tar.Header{
		Name: strings.TrimPrefix(path, "/"),
		Size: int64(len(data)),
		Mode: 0o644,
	})
	_, err := archive.Write(data)
	if err = errors.Join(headerErr, err, archive.Close(), zipped.Close()); err != nil {
		return err
	}
	_, err = s.Send(ctx, http.MethodPost, s.route("/fs/write"),
		http.Header{"Content-Type": {"application/gzip"}, "X-Cwd": {"/"}}, body.Bytes())
	return explain(err)
}

func (s session) Download(ctx context.Context, path string) ([]byte, error) {
	data, err := api.Post(ctx, s.REST, s.route("/fs/read"), map[string]string{"path": path})
	return data, explain(err)
}

func (s session) Extend(ctx context.Context) error {
	d, err := api.Get[description](ctx, s.REST, s.route(""))
	if err != nil {
		return explain(err)
	}
	return s.extendFrom(ctx, d)
}

// extendFrom moves the session's end, which is a fixed time. One that has reached the longest
// that its plan allows goes on until then.
func (s session) extendFrom(ctx context.Context, d description) error {
	end := time.UnixMilli(cmp.Or(d.Session.StartedAt, d.Session.RequestedAt) + d.Session.Timeout)
	lacking := min(s.order.Lifetime-time.Until(end), s.order.Lifetime)
	if lacking < 5*time.Second {
		return nil
	}
	_, err := api.Post(ctx, s.REST, s.route("/extend-timeout"), map[string]int64{"duration": lacking.Milliseconds()})
	if err == nil || api.Is(err, http.StatusBadRequest) {
		return nil
	} else if errors.Is(explain(err), service.ErrGone) {
		return api.Passing{Cause: fmt.Errorf("the sandbox has just stopped: %w", err)}
	}
	return err
}

func (session) Leave(context.Context) error { return nil }
