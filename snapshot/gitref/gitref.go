// Package gitref saves and restores a branch or a tag of a git remote. A dump is a pack of the commits that
// a push would leave on no branch there, so the clone gets no ref of hermes-sh's.
package gitref

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Kind is that of its resources.
const Kind = "git"

// locator finds a ref again. The clone has the remote's credentials.
type locator struct {
	Clone string `json:"clone"`
	// Remote is a name or an address, and URL the address that it had. Both are masked.
	Remote string `json:"remote"`
	URL    string `json:"url"`
	Ref    string `json:"ref"`
	// Old and New are what the ref was at before the push, and was to be at after it. Either is "" for no such ref.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

type ref struct {
	locator
	git tool.Program
	// url is not masked. It is empty until it has been looked up.
	url string
	// position, if not nil, says what the ref is at, in the place of asking the remote.
	position func(context.Context) (string, error)
}

// Open finds a ref again.
func Open(d resource.Description) (resource.Resource, error) {
	r := &ref{}
	err := json.Unmarshal(d.Locator, &r.locator)
	r.git = tool.Program{Name: "git", Dir: r.Clone}
	return r, err
}

func (r *ref) shortName() string { return strings.TrimPrefix(r.Ref, "refs/heads/") }

func (r *ref) Describe() resource.Description {
	return tool.Describe(Kind, r.URL+" "+r.shortName(), r.locator, true)
}

// urlOf returns where a push to a remote goes.
func urlOf(ctx context.Context, git tool.Program, remote string) string {
	url, _ := git.Output(ctx, "remote", "get-url", "--push", "--", remote) // Then it is an address itself.
	return cmp.Or(url, remote)
}

func (r *ref) findURL(ctx context.Context) error {
	if r.url != "" {
		return nil
	}
	if _, err := r.git.Output(ctx, "rev-parse", "--git-dir"); err != nil {
		return fmt.Errorf("its clone %s cannot be used: %w", r.Clone, err)
	}
	url := urlOf(ctx, r.git, r.Remote)
	if secrets.Mask(url) != r.URL {
		return fmt.Errorf("the remote %s of %s now leads somewhere else", r.Remote, r.Clone)
	}
	r.url = url
	return nil
}

// ask returns what the remote has the ref at, or "".
func (r *ref) ask(ctx context.Context) (string, error) {
	listed, err := r.git.Output(ctx, "ls-remote", "--", r.url, r.Ref)
	for line := range strings.Lines(listed) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == r.Ref {
			return id, err
		}
	}
	return "", err
}

func (r *ref) has(ctx context.Context, id string) bool {
	_, err := r.git.Output(ctx, "cat-file", "-e", id)
	return err == nil
}

func (r *ref) Save(ctx context.Context, w io.Writer) (s resource.Summary, err error) {
	if err := r.findURL(ctx); err != nil {
		return s, err
	}
	position := r.ask
	if r.position != nil {
		position = r.position
	}
	id, err := position(ctx)
	if err != nil || id == "" {
		return s, err
	}
	s.Update(r.shortName(), func(p *resource.Part) {
		p.Position = id
		p.Add([]byte(id))
	})
	if !r.has(ctx, id) {
		quiet := []string{"--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"}
		fetch := slices.Concat([]string{"fetch"}, quiet, []string{"--", r.url, r.Ref})
		if _, err := r.git.Output(ctx, fetch...); err != nil {
			return s, err
		}
	}
	return s, r.git.Stream(ctx, strings.NewReader(id+"\n--not\n"+r.staying(ctx, id)),
		w, "pack-objects", "--revs", "--stdout", "--quiet")
}

// staying returns, one a line, commits that the remote has when the ref is not at some id.
// Their history need not be saved.
func (r *ref) staying(ctx context.Context, id string) (lines string) {
	for _, other := range []string{r.Old, r.New} {
		if other != "" && other != id && r.has(ctx, other) {
			lines += other + "\n"
		}
	}
	if lines != "" {
		return lines
	}
	// Then all is saved.
	tracked, _ := r.git.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes/"+r.Remote)
	for line := range strings.Lines(tracked) {
		if other, name, _ := strings.Cut(strings.TrimSpace(line), " "); name != r.trackingRef() && other != id {
			lines += other + "\n"
		}
	}
	return lines
}

func (r *ref) trackingRef() string { return "refs/remotes/" + r.Remote + "/" + r.shortName() }

// Restore pushes with a lease, so the remote refuses if the ref has just moved again.
func (r *ref) Restore(ctx context.Context, dump io.Reader, want, now resource.Summary) error {
	wanted, found := want.Parts[r.shortName()].Position, now.Parts[r.shortName()].Position
	if wanted != "" {
		if err := r.git.Stream(ctx, dump, nil, "unpack-objects", "-q"); err != nil {
			return err
		}
	}
	_, err := r.git.Output(ctx, "push", "--no-verify", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease="+r.Ref+":"+found, "--", r.url, wanted+":"+r.Ref)
	if err != nil {
		return resource.Refused{Cause: err}
	}
	return nil
}
