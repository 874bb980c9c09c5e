// Package cloud has the backends that rent a sandbox: Modal, Daytona and Vercel.
//
// Each service is asked only to run a short script and to move a file, through package service.
// Jobs and the project's copy are built on those two, and so work alike on all three.
package cloud

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// vendor is what differs between the clouds on this side of the companion.
type vendor struct {
	cloud service.Cloud
	// workspace is where the project's copy lies, and home is HOME there.
	workspace, home string
	variables       []string
	image           func(sandbox.Settings) string
}

const defaultImage = "nikolaik/python-nodejs:python3.14-nodejs22"

// Kinds returns these backends.
func Kinds() []sandbox.Kind {
	return []sandbox.Kind{
		vendor{
			service.Modal, sandbox.Workspace, "/root", []string{"MODAL_TOKEN_ID", "MODAL_TOKEN_SECRET"},
			func(s sandbox.Settings) string { return cmp.Or(s.ModalImage, defaultImage) },
		}.kind(),
		vendor{
			service.Daytona, sandbox.Workspace, "/root",
			[]string{"DAYTONA_API_KEY", "DAYTONA_API_URL", "DAYTONA_TARGET"},
			func(s sandbox.Settings) string { return cmp.Or(s.DaytonaImage, defaultImage) },
		}.kind(),
		vendor{
			service.Vercel, "/vercel/sandbox", "/home/vercel-sandbox",
			[]string{"VERCEL_TOKEN", "VERCEL_PROJECT_ID", "VERCEL_TEAM_ID", "VERCEL_OIDC_TOKEN", "VERCEL_API_URL"},
			func(s sandbox.Settings) string { return cmp.Or(s.VercelRuntime, "node24") },
		}.kind("vercel"),
	}
}

func (v vendor) kind(aliases ...string) sandbox.Kind {
	return sandbox.Kind{Name: string(v.cloud), Aliases: aliases, IsRemote: true, Prepare: v.prepare, Survey: v.survey}
}

func (v vendor) prepare(s *sandbox.Spec) (sandbox.Opener, error) {
	r := &s.Reach
	r.Forwarded = s.ForwardEnv
	r.Env = environ.With([]string{"HOME=" + v.home, "PATH=/usr/local/bin:/usr/bin:/bin"}, s.Env...)
	r.Credentials = len(s.ForwardEnv) > 0 || len(s.SyncInclude) > 0 || slices.ContainsFunc(s.Env, secrets.InVariable)
	r.Fallback = v.workspace
	project := cmp.Or(s.Site.Project, s.Site.Dir)
	if s.HoldsHome(project) ||
		slices.Contains(sandbox.Existing([]string{"/", "/tmp", "/var/tmp", os.TempDir()}), project) {
		project = ""
	} else {
		r.Mounts = []sandbox.Mount{{Host: project, Inside: v.workspace, Writable: true}}
	}
	return func(warn func(string)) (sandbox.Backend, error) { return v.open(s, project, warn) }, nil
}

func (v vendor) dir(site sandbox.Site) string {
	return filepath.Join(site.Leases, "clouds", string(v.cloud))
}

func (v vendor) account(site sandbox.Site) (service.Account, error) {
	a := service.Account{Cloud: v.cloud, Dir: v.dir(site), Variables: map[string]string{}}
	machine, err := os.Hostname()
	a.Owner = "hermes-sh-" + sandbox.Digest(machine, site.Home)
	for _, name := range v.variables {
		if err == nil {
			a.Variables[name], err = site.Variable(name)
		}
	}
	return a, err
}

// shortestLifetime is the least that every service takes.
const shortestLifetime = time.Minute

// order describes the project's sandbox. Other settings make another, as a running one cannot be changed.
func (v vendor) order(s *sandbox.Spec, owner, project string, warn func(string)) service.Order {
	valueOf := func(limit *float64) float64 { return *cmp.Or(limit, new(float64)) }
	o := service.Order{
		Image:     v.image(s.Settings),
		CPUs:      valueOf(s.CPUs),
		MemoryMB:  valueOf(s.MemoryMB),
		DiskMB:    valueOf(s.DiskMB),
		Lifetime:  max(s.Lifetime, shortestLifetime),
		KeepsDisk: s.KeepsDisk,
		IsCutOff:  s.IsCutOff(),
	}
	for _, host := range s.AllowedHosts {
		switch {
		case host.IsLoopback():
			continue // That is the sandbox itself.
		case host.Range.IsValid():
			o.Ranges = append(o.Ranges, host.Range.Masked().String())
		default:
			o.Domains = append(o.Domains, host.Name)
		}
		if host.Port != 0 {
			warn(fmt.Sprintf("%s limits no ports, "+
				"so an entry of terminal.allowed_hosts allows more than port %d", v.cloud, host.Port))
		}
	}
	o.Name = owner + "-" + sandbox.Digest(project, fmt.Sprint(o))
	return o
}
