// Package modal rents sandboxes through Modal's SDK.
package modal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modal-labs/modal-client/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/clouds/api"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

type account struct {
	service.Account
	client *sdk.Client
}

const (
	variables = "MODAL_TOKEN_ID and MODAL_TOKEN_SECRET (or run `modal setup`)"
	appName   = "hermes-sh"
	// The tags of a sandbox.
	ownerTag, nameTag, keptTag = "owner", "name", "kept"
	// longestLife is Modal's limit for a sandbox that never idles.
	longestLife = 24 * time.Hour
)

// Connect returns the account. Without the variables, the SDK reads ~/.modal.toml.
func Connect(a service.Account) (api.Cloud, error) {
	throttled := time.Minute
	client, err := sdk.NewClientWithOptions(&sdk.ClientParams{
		TokenID:         a.Variables["MODAL_TOKEN_ID"],
		TokenSecret:     a.Variables["MODAL_TOKEN_SECRET"],
		Logger:          slog.New(slog.DiscardHandler),
		MaxThrottleWait: &throttled,
	})
	return account{a, client}, explain(err)
}

func explain(err error) error {
	switch said := status.Convert(err).Message(); {
	case err == nil:
		return nil
	case strings.Contains(said, "missing credentials"):
		return api.Missing(variables)
	}
	switch status.Code(err) {
	case codes.Unauthenticated, codes.PermissionDenied:
		return api.Rejected(status.Convert(err).Message(), variables)
	case codes.Unavailable, codes.ResourceExhausted, codes.Internal, codes.DeadlineExceeded, codes.Canceled:
		return api.Passing{Cause: err}
	}
	return err
}

func isNotFound(err error) bool {
	return errors.As(err, new(sdk.NotFoundError)) || status.Code(err) == codes.NotFound
}

// find returns nil unless a sandbox with the name runs.
func (a account) find(ctx context.Context, name string) (*sandbox, error) {
	found, err := a.client.Sandboxes.FromName(ctx, appName, name, nil)
	if isNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, explain(err)
	}
	if ended, err := found.Poll(ctx, nil); err != nil || ended != nil {
		return nil, explain(err)
	}
	return &sandbox{Sandbox: found, disk: a.diskOf(name)}, nil
}

func (a account) Acquire(ctx context.Context, o service.Order) (api.Sandbox, error) {
	s, err := a.find(ctx, o.Name)
	if s == nil && err == nil {
		s, err = a.create(ctx, o)
	}
	if err != nil {
		return nil, err
	}
	s.keepsDisk = o.KeepsDisk
	s.turn, err = s.disk.takeTurn()
	return s, err
}

func (a account) create(ctx context.Context, o service.Order) (*sandbox, error) {
	app, err := a.client.Apps.FromName(ctx, appName, &sdk.AppFromNameParams{CreateIfMissing: true})
	if err != nil {
		return nil, explain(err)
	}
	image, err := a.imageOf(ctx, o)
	if err != nil {
		return nil, explain(err)
	}
	params := &sdk.SandboxCreateParams{
		Name:        o.Name,
		Tags:        map[string]string{ownerTag: a.Owner, nameTag: o.Name, keptTag: fmt.Sprint(o.KeepsDisk)},
		Command:     []string{"sleep", "infinity"},
		CPU:         o.CPUs,
		MemoryMiB:   int(o.MemoryMB),
		Timeout:     longestLife,
		IdleTimeout: time.Duration(math.Ceil(min(o.Lifetime, longestLife).Seconds())) * time.Second,
	}
	if len(o.Domains)+len(o.Ranges) > 0 {
		params.OutboundDomainAllowlist = &sdk.Allowlist{Entries: o.Domains}
		params.OutboundCIDRAllowlist = &sdk.Allowlist{Entries: o.Ranges}
	} else {
		params.BlockNetwork = o.IsCutOff
	}
	made, err := a.client.Sandboxes.Create(ctx, app, image, params)
	if errors.As(err, new(sdk.AlreadyExistsError)) {
		return nil, api.Passing{Cause: err} // Another command has made it.
	} else if err != nil {
		return nil, explain(err)
	}
	return &sandbox{Sandbox: made, disk: a.diskOf(o.Name)}, nil
}

// imageOf returns the sandbox's last snapshot, if there is one.
func (a account) imageOf(ctx context.Context, o service.Order) (*sdk.Image, error) {
	id, err := os.ReadFile(a.diskOf(o.Name).snapshotFile())
	if err == nil {
		var image *sdk.Image
		if image, err = a.client.Images.FromID(ctx, string(id), nil); err == nil {
			return image, nil
		}
	}
	if isNotFound(err) {
		gone := errors.New("the sandbox's kept disk is gone, " +
			"as Modal keeps a snapshot for 30 days; the next command starts with a new one")
		return nil, errors.Join(gone, os.Remove(a.diskOf(o.Name).snapshotFile()))
	}
	if !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return a.client.Images.FromRegistry(o.Image, nil), nil
}

func (a account) List(ctx context.Context) ([]service.Sandbox, error) {
	all, err := a.running(ctx)
	if err != nil && !isNotFound(err) {
		return nil, explain(err)
	}
	folders, err := os.ReadDir(a.Dir)
	for _, folder := range folders {
		_, statErr := os.Stat(a.diskOf(folder.Name()).snapshotFile())
		if statErr == nil && !slices.Contains(all, service.Sandbox{Name: folder.Name(), IsRunning: true}) {
			all = append(all, service.Sandbox{Name: folder.Name()})
		}
	}
	return all, err
}

func (a account) running(ctx context.Context) (all []service.Sandbox, _ error) {
	app, err := a.client.Apps.FromName(ctx, appName, nil)
	if err != nil {
		return nil, err
	}
	listed, err := a.client.Sandboxes.List(ctx,
		&sdk.SandboxListParams{AppID: app.AppID, Tags: map[string]string{ownerTag: a.Owner}})
	if err != nil {
		return nil, err
	}
	for one, err := range listed {
		if err != nil {
			return nil, err
		}
		tags, err := one.GetTags(ctx, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, service.Sandbox{Name: tags[nameTag], IsRunning: true})
	}
	return all, nil
}

func (a account) Stop(ctx context.Context, name string, deletesDisk bool) error {
	s, err := a.find(ctx, name)
	if s != nil {
		err = s.stop(ctx, deletesDisk)
	}
	if err == nil && deletesDisk {
		err = os.RemoveAll(a.diskOf(name).snapshotFile())
	}
	return err
}

func (a account) diskOf(name string) disk { return disk(filepath.Join(a.Dir, filepath.Base(name))) }
