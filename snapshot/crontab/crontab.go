// Package crontab saves and restores a user's table of scheduled jobs, with the program of that name.
package crontab

import (
	"context"
	"encoding/json"
	"io"
	"os/user"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Kind is that of its resources.
const Kind = "crontab"

type table struct {
	// user is empty for one's own.
	user string
}

var (
	program = tool.Program{Name: "crontab"}
	flags   = args.Spec{Values: wild.Set{"-u"}}
)

// Changes reports whether crontab's arguments have it replace, edit or remove a table.
func Changes(words []string) bool {
	p := flags.Parse(words)
	return !p.Has("-l", "-T", "-V", "-n", "-h", "--help")
}

// Foresee returns that table.
func Foresee(_ context.Context, _ tool.Program, words []string) ([]resource.Foreseen, error) {
	p := flags.Parse(words)
	var t table
	t.user, _ = p.Value("-u")
	return []resource.Foreseen{{Before: t, After: t}}, nil
}

// Open finds a table again.
func Open(d resource.Description) (resource.Resource, error) {
	var t table
	err := json.Unmarshal(d.Locator, &t.user)
	return t, err
}

func (t table) Describe() resource.Description {
	name := t.user
	if own, err := user.Current(); name == "" && err == nil {
		name = own.Username
	}
	return tool.Describe(Kind, "of "+name, t.user, false)
}

func (t table) arguments(last string) []string {
	if t.user == "" {
		return []string{last}
	}
	return []string{"-u", t.user, last}
}

func (t table) Save(ctx context.Context, w io.Writer) (s resource.Summary, err error) {
	var text strings.Builder
	err = program.Stream(ctx, nil, io.MultiWriter(&text, w), t.arguments("-l")...)
	if err != nil && wild.OneOf(err.Error(), "*no crontab for*", "*No such file*") {
		return resource.Summary{IsAbsent: true}, nil
	}
	s.Update("table", func(p *resource.Part) {
		p.Unit, p.Count = "line", int64(strings.Count(text.String(), "\n"))
		p.Add([]byte(text.String()))
	})
	return s, err
}

func (t table) Restore(ctx context.Context, dump io.Reader, want, _ resource.Summary) error {
	if want.IsAbsent {
		return program.Stream(ctx, nil, nil, t.arguments("-r")...)
	}
	return program.Stream(ctx, dump, nil, t.arguments("-")...)
}
