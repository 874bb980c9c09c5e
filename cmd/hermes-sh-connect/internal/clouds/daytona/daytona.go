// Package daytona rents sandboxes through Daytona's REST API.
package daytona

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/clouds/api"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

type account struct {
	api.REST
	url, owner, target string
}

const (
	keyVariable = "DAYTONA_API_KEY"
	ownerLabel  = "hermes-sh"
)

// Connect returns the account.
func Connect(a service.Account) (api.Cloud, error) {
	if a.Variables[keyVariable] == "" {
		return nil, api.Missing(keyVariable)
	}
	return account{
		REST: api.REST{Token: a.Variables[keyVariable], Variables: keyVariable},
		url: strings.TrimSuffix(cmp.Or(a.Variables["DAYTONA_API_URL"], "https://app.daytona.io/api"), "/") +
			"/sandbox",
		owner:  a.Owner,
		target: a.Variables["DAYTONA_TARGET"],
	}, nil
}

type state string

const (
	started     state = "started"
	stopped     state = "stopped"
	archived    state = "archived"
	paused      state = "paused"
	destroyed   state = "destroyed"
	broken      state = "error"
	buildFailed state = "build_failed"
)

func (s state) isAtRest() bool { return s == stopped || s == archived || s == paused }

type description struct {
	ID, Name, ErrorReason, ToolboxProxyURL string
	State                                  state
}

type creation struct {
	Name      string `json:"name"`
	BuildInfo struct {
		DockerfileContent string `json:"dockerfileContent"`
	} `json:"buildInfo"`
	Labels map[string]string `json:"labels"`
	Target string            `json:"target,omitempty"`
	CPU    float64           `json:"cpu,omitempty"`
	// These two are in gigabytes, and the next two in minutes.
	Memory     float64 `json:"memory,omitempty"`
	Disk       float64 `json:"disk,omitempty"`
	AutoStop   float64 `json:"autoStopInterval"`
	AutoDelete float64 `json:"autoDeleteInterval"`
	BlockAll   bool    `json:"networkBlockAll,omitempty"`
	Ranges     string  `json:"networkAllowList,omitempty"`
	Domains    string  `json:"domainAllowList,omitempty"`
}

// largestDiskGB is Daytona's limit for one sandbox, which is less than Hermes Agent's default.
const largestDiskGB = 10

const mostRanges = 10

// checkHosts refuses a list that Daytona would, in words that name the setting.
func checkHosts(o service.Order) error {
	switch {
	case len(o.Domains) > 0 && len(o.Ranges) > 0:
		return errors.New("terminal.allowed_hosts has both names and addresses, and Daytona takes only one of the two")
	case len(o.Ranges) > mostRanges:
		return fmt.Errorf("terminal.allowed_hosts has more than %d addresses, "+
			"which is all that Daytona takes", mostRanges)
	case strings.Contains(strings.Join(o.Ranges, ","), ":"):
		return errors.New("terminal.allowed_hosts has an IPv6 address, and Daytona takes only IPv4")
	}
	return nil
}

func (a account) creationOf(o service.Order) creation {
	c := creation{
		Name:     o.Name,
		Labels:   map[string]string{ownerLabel: a.owner},
		Target:   a.target,
		CPU:      math.Ceil(o.CPUs),
		Memory:   math.Ceil(o.MemoryMB / 1024),
		Disk:     min(math.Ceil(o.DiskMB/1024), largestDiskGB),
		AutoStop: math.Ceil(o.Lifetime.Minutes()),
		BlockAll: o.IsCutOff && len(o.Domains)+len(o.Ranges) == 0,
		Ranges:   strings.Join(o.Ranges, ","),
		Domains:  strings.Join(o.Domains, ","),
	}
	c.BuildInfo.DockerfileContent = "FROM " + o.Image + "\n"
	if o.KeepsDisk {
		c.AutoDelete = -1 // Zero deletes it as it stops.
	}
	return c
}

func (a account) describe(ctx context.Context, name string) (description, error) {
	d, err := api.Get[description](ctx, a.REST, a.url+"/"+url.PathEscape(name))
	if api.Is(err, http.StatusNotFound) {
		return description{State: destroyed}, nil
	}
	return d, err
}

func (a account) Acquire(ctx context.Context, o service.Order) (api.Sandbox, error) {
	for pause := time.Duration(0); ; pause = min(pause+100*time.Millisecond, time.Second) {
		d, err := a.describe(ctx, o.Name)
		switch {
		case err != nil:
		case d.State == started:
			return sandbox{a, d}, nil
		case d.State == broken || d.State == buildFailed:
			return nil, fmt.Errorf("the sandbox did not start (%s); "+
				"check terminal.daytona_image, and then run `hermes-sh sandboxes stop --delete %s`",
				cmp.Or(d.ErrorReason, string(d.State)), o.Name)
		case d.State == destroyed:
			if err = checkHosts(o); err == nil {
				_, err = api.Post(ctx, a.REST, a.url, a.creationOf(o))
			}
		case d.State.isAtRest():
			_, err = a.Send(ctx, http.MethodPost, a.url+"/"+d.ID+"/start", nil, nil)
		}
		// Another command may have done the same.
		if err != nil && !api.Is(err, http.StatusConflict) {
			return nil, err
		}
		if api.Pause(ctx, pause) != nil {
			return nil, fmt.Errorf("the sandbox did not start in time; it is %s", d.State)
		}
	}
}

func (a account) List(ctx context.Context) (all []service.Sandbox, _ error) {
	query := url.Values{"labels": {fmt.Sprintf("{%q:%q}", ownerLabel, a.owner)}}
	for {
		page, err := api.Get[struct {
			Items      []description
			NextCursor string
		}](ctx, a.REST, a.url+"?"+query.Encode())
		for _, d := range page.Items {
			if d.State != destroyed {
				all = append(all, service.Sandbox{
					Name:      d.Name,
					IsRunning: !d.State.isAtRest() && d.State != broken && d.State != buildFailed,
				})
			}
		}
		if err != nil || page.NextCursor == "" {
			return all, err
		}
		query.Set("cursor", page.NextCursor)
	}
}

func (a account) Stop(ctx context.Context, name string, deletesDisk bool) error {
	d, err := a.describe(ctx, name)
	switch {
	case err != nil, d.State == destroyed, d.State.isAtRest() && !deletesDisk:
	case deletesDisk:
		_, err = a.Send(ctx, http.MethodDelete, a.url+"/"+d.ID, nil, nil)
	default:
		_, err = a.Send(ctx, http.MethodPost, a.url+"/"+d.ID+"/stop", nil, nil)
	}
	return err
}
