package tool

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Program is one of this machine's, as a command would run it.
type Program struct {
	Name, Dir string
	// Env is the command's. It is nil in an undo, which has its own.
	Env []string
}

// sessionSettings would lead a program back into the session, or have it load other code.
var sessionSettings = []string{"PATH", "SHELL", "HERMES_*", "BASH_ENV", "ENV", "LD_*"}

// Stream runs the program. Its input and its output may be nil.
func (p Program) Stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	env := append(environ.Without(p.Env, sessionSettings...), "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	return Run(ctx, nil, Call{Names: []string{p.Name}, Args: args, Env: env, Dir: p.Dir, Stdin: stdin, Stdout: stdout})
}

// Output returns what it prints, also if it fails.
func (p Program) Output(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := p.Stream(ctx, nil, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Describe returns the description of a resource whose locator is plain data.
func Describe[Locator any](kind, name string, locator Locator, isRemote bool) resource.Description {
	data, _ := json.Marshal(locator) // Plain data always can be.
	return resource.Description{Ref: resource.Ref{Kind: kind, Name: name}, Locator: data, IsRemote: isRemote}
}
