package cloud

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/mirror"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// rented is the open backend.
type rented struct {
	*sandbox.Spec
	vendor
	client *service.Client
	wanted service.Order
	// copy is nil outside a project.
	copy *mirror.Mirror
	// shared is nil unless a shell is hooked.
	shared *share
	// hasTerminals says that the image can give a job one.
	hasTerminals bool

	mu sync.Mutex
	// isFresh says that the sandbox was acquired, and no job has started since.
	isFresh bool
}

func (v vendor) open(s *sandbox.Spec, project string, warn func(string)) (sandbox.Backend, error) {
	account, err := v.account(s.Site)
	if err != nil {
		return nil, err
	}
	r := &rented{Spec: s, vendor: v, wanted: v.order(s, account.Owner, project, warn), isFresh: true}
	dir := filepath.Join(account.Dir, r.wanted.Name)
	if r.client, err = service.Connect(account); err != nil {
		return nil, err
	}
	if err = r.acquire(dir, project); err == nil {
		err = r.inspect()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	if project == "" {
		warn(s.Site.Dir + " is no project's folder, so nothing goes to the sandbox or comes back")
		return r, nil
	}
	r.copy = &mirror.Mirror{
		Sandbox:   r.client,
		Here:      project,
		There:     v.workspace,
		StateDir:  dir,
		AsideDir:  filepath.Join(filepath.Dir(s.Site.Leases), "conflicts"),
		Include:   s.SyncInclude,
		Hidden:    []string{s.Absolute(s.Site.Home)},
		Pinned:    s.Site.ReadOnly,
		MayReturn: func(paths []string) (string, bool) { return s.Site.Overseer.MayReturn(string(v.cloud), paths) },
	}
	for _, name := range s.Hidden {
		r.copy.Hidden = append(r.copy.Hidden, s.Absolute(name))
	}
	return r, nil
}

// acquire notes the sandbox here first, so that `sandboxes` finds it whatever happens next.
func (r *rented) acquire(dir, project string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, projectFile), []byte(project), 0o600); err != nil {
		return err
	}
	return r.wake()
}

func (r *rented) wake() error {
	_, err := r.client.Do(service.Call{Verb: service.Acquire, Order: r.wanted})
	return err
}

const listsWhatIsMissing = `for p in tar gzip xargs md5sum setsid stat script; do command -v "$p" >/dev/null || echo "$p"; done
find / -maxdepth 0 -printf '' 2>/dev/null || echo find`

// inspect sees that the image has the programs that jobs and copying need.
func (r *rented) inspect() error {
	out, err := r.client.Run(listsWhatIsMissing)
	missing := strings.Fields(out)
	r.hasTerminals = !slices.Contains(missing, "script")
	missing = slices.DeleteFunc(missing, func(program string) bool { return program == "script" })
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("the image %s lacks %s; use one with the GNU tools and util-linux, as those from Debian have",
			r.wanted.Image, strings.Join(missing, ", "))
	}
	return err
}

// ready brings the sandbox and its copy of the project up to date. One that has expired is replaced.
func (r *rented) ready() (notes string, err error) {
	r.mu.Lock()
	isFresh := r.isFresh
	r.isFresh = false
	r.mu.Unlock()
	if isFresh {
		if notes, err = r.copy.Sync(); !errors.Is(err, service.ErrGone) {
			return notes, err
		}
	}
	if err := r.wake(); err != nil {
		return notes, err
	}
	more, err := r.copy.Sync()
	return notes + more, err
}

// scratchPath returns a new name in the sandbox.
func scratchPath() string { return "/tmp/.hermes-sh-" + rand.Text()[:16] }

// Close implements [sandbox.Backend]. The service ends the sandbox once it has idled.
func (r *rented) Close() {
	r.client.Close()
	if r.shared != nil {
		_ = os.RemoveAll(r.shared.host)
	}
}
