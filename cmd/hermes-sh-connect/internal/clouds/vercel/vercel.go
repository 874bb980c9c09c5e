// Package vercel rents sandboxes through Vercel's REST API.
package vercel

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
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
	url, team, project, owner string
}

const variables = "VERCEL_TOKEN, VERCEL_PROJECT_ID and VERCEL_TEAM_ID, or a fresh VERCEL_OIDC_TOKEN"

// Connect returns the account.
func Connect(given service.Account) (api.Cloud, error) {
	v := given.Variables
	a := account{
		REST:    api.REST{Token: v["VERCEL_TOKEN"], Variables: variables},
		url:     strings.TrimSuffix(cmp.Or(v["VERCEL_API_URL"], "https://vercel.com/api"), "/") + "/v2/sandboxes",
		team:    v["VERCEL_TEAM_ID"],
		project: v["VERCEL_PROJECT_ID"],
		owner:   given.Owner,
	}
	if a.Token != "" && a.team != "" && a.project != "" {
		return a, nil
	}
	if a.Token = v["VERCEL_OIDC_TOKEN"]; a.Token == "" {
		return nil, api.Missing(variables)
	}
	_, rest, _ := strings.Cut(a.Token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	claims, err := api.Decode[struct {
		Team    string `json:"owner_id"`
		Project string `json:"project_id"`
	}](base64.RawURLEncoding.DecodeString(payload))
	if err != nil || claims.Team == "" || claims.Project == "" {
		return nil, errors.New("VERCEL_OIDC_TOKEN names no team and project; get one with `vercel env pull`")
	}
	a.team, a.project = claims.Team, claims.Project
	return a, nil
}

// address takes pairs of a parameter and its value.
func (a account) address(route string, parameters ...string) string {
	query := url.Values{"teamId": {a.team}}
	for i := 0; i < len(parameters); i += 2 {
		query.Set(parameters[i], parameters[i+1])
	}
	return a.url + route + "?" + query.Encode()
}

func (a account) named(name string, parameters ...string) string {
	return a.address("/"+url.PathEscape(name), append(parameters, "projectId", a.project)...)
}

type status string

func (s status) isAtRest() bool { return s == "stopped" || s == "failed" || s == "aborted" }

type description struct {
	Sandbox struct{ Persistent bool }
	Session struct {
		ID     string
		Status status
		// These are in milliseconds.
		Timeout, RequestedAt, StartedAt int64
	}
}

type creation struct {
	Project    string     `json:"projectId"`
	Name       string     `json:"name"`
	Runtime    string     `json:"runtime,omitempty"`
	Image      string     `json:"image,omitempty"`
	Timeout    int64      `json:"timeout"`
	Persistent bool       `json:"persistent"`
	Resources  *resources `json:"resources,omitempty"`
	Network    *policy    `json:"networkPolicy,omitempty"`
}

type resources struct {
	CPUs float64 `json:"vcpus"`
}

type policy struct {
	Mode    string   `json:"mode,omitempty"`
	Domains []string `json:"allow,omitzero"`
	Subnets subnets  `json:"subnets,omitzero"`
}

type subnets struct {
	Ranges []string `json:"allow"`
}

// memoryPerCPU is in megabytes. Vercel has no other way to ask for memory.
const memoryPerCPU = 2048

// isImage tells one from a runtime, which Vercel has deprecated.
func isImage(name string) bool { return strings.ContainsAny(name, "/:@") }

// creationAddress returns where a sandbox is made. Only the API's third version takes an image.
func (a account) creationAddress(o service.Order) string {
	if isImage(o.Image) {
		a.url = strings.TrimSuffix(a.url, "/v2/sandboxes") + "/v3/sandboxes"
	}
	return a.address("")
}

func (a account) creationOf(o service.Order) creation {
	c := creation{
		Project:    a.project,
		Name:       o.Name,
		Runtime:    o.Image,
		Timeout:    o.Lifetime.Milliseconds(),
		Persistent: o.KeepsDisk,
	}
	if isImage(o.Image) {
		c.Runtime, c.Image = "", o.Image
	}
	if cpus := math.Ceil(max(o.CPUs, o.MemoryMB/memoryPerCPU)); cpus > 1 {
		c.Resources = &resources{2 * math.Ceil(cpus/2)} // More than one must be an even number.
	} else if cpus == 1 {
		c.Resources = &resources{1}
	}
	if len(o.Domains)+len(o.Ranges) > 0 {
		c.Network = &policy{Domains: append([]string{}, o.Domains...), Subnets: subnets{o.Ranges}}
	} else if o.IsCutOff {
		c.Network = &policy{Mode: "deny-all"}
	}
	return c
}

func (a account) Acquire(ctx context.Context, o service.Order) (api.Sandbox, error) {
	for pause := time.Duration(0); ; pause = min(pause+100*time.Millisecond, time.Second) {
		d, err := api.Get[description](ctx, a.REST, a.named(o.Name, "resume", "true"))
		switch {
		case api.Is(err, http.StatusNotFound):
			d, err = api.Decode[description](api.Post(ctx, a.REST, a.creationAddress(o), a.creationOf(o)))
		case api.Is(err, http.StatusGone):
			// It has stopped, and kept no disk to go on from.
			err = a.Stop(ctx, o.Name, true)
		}
		if err == nil && d.Session.Status == "running" {
			s := session{a, o, d.Session.ID}
			return s, s.extendFrom(ctx, d)
		}
		// Another command may have made it, or it is being stopped.
		if err != nil && !api.Is(err, http.StatusConflict, http.StatusUnprocessableEntity) {
			return nil, err
		}
		if api.Pause(ctx, pause) != nil {
			return nil, errors.Join(errors.New("the sandbox did not start in time"), err)
		}
	}
}

func (a account) List(ctx context.Context) (all []service.Sandbox, _ error) {
	first := []string{"project", a.project, "namePrefix", a.owner, "sortBy", "name"}
	for parameters := first; ; {
		page, err := api.Get[struct {
			Sandboxes []struct {
				Name       string
				Status     status
				Persistent bool
			}
			Pagination struct{ Next string }
		}](ctx, a.REST, a.address("", parameters...))
		for _, one := range page.Sandboxes {
			if !one.Status.isAtRest() || one.Persistent {
				all = append(all, service.Sandbox{Name: one.Name, IsRunning: !one.Status.isAtRest()})
			}
		}
		if err != nil || page.Pagination.Next == "" {
			return all, err
		}
		parameters = append([]string{"cursor", page.Pagination.Next}, first...)
	}
}

func (a account) Stop(ctx context.Context, name string, deletesDisk bool) error {
	d, err := api.Get[description](ctx, a.REST, a.named(name, "resume", "false"))
	if err == nil && !d.Session.Status.isAtRest() {
		_, err = a.Send(ctx, http.MethodPost, a.address("/sessions/"+d.Session.ID+"/stop"), nil, nil)
	}
	if (err == nil || api.Is(err, http.StatusGone)) && (deletesDisk || !d.Sandbox.Persistent) {
		_, err = a.Send(ctx, http.MethodDelete, a.named(name, "deleteOrphanSnapshots", "true"), nil, nil)
	}
	if api.Is(err, http.StatusNotFound, http.StatusGone) {
		return nil
	}
	return err
}
