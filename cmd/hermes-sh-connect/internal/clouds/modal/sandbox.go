package modal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	sdk "github.com/modal-labs/modal-client/go"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/clouds/api"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

type sandbox struct {
	*sdk.Sandbox
	disk      disk
	keepsDisk bool
	// turn is the one that this process has taken.
	turn string
}

// explain asks after the sandbox, since a command fails in many ways once that has ended.
func (s *sandbox) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ended, pollErr := s.Poll(ctx, nil); ended != nil || isNotFound(pollErr) {
		return service.ErrGone
	}
	return explain(err)
}

// mostInOneMessage stays below gRPC's limit.
const mostInOneMessage = 1 << 20

// execute returns the stdout of a program that succeeds.
func (s *sandbox) execute(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
	p, err := s.Exec(ctx, argv, &sdk.SandboxExecParams{Stderr: sdk.Ignore})
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	defer context.AfterFunc(ctx, func() { _ = p.Stdout.Close() })()
	for chunk := range slices.Chunk(stdin, mostInOneMessage) {
		if _, err := p.Stdin.Write(chunk); err != nil {
			return nil, s.explain(ctx, err)
		}
	}
	if stdin != nil {
		err = p.Stdin.Close()
	}
	out, readErr := api.ReadAll(p.Stdout)
	if err = errors.Join(err, readErr); err != nil {
		return nil, s.explain(ctx, err)
	}
	status, err := p.Wait(ctx, nil)
	if err == nil && status != 0 {
		err = fmt.Errorf("%s ended with status %d in the sandbox", argv[0], status)
	}
	return out, s.explain(ctx, err)
}

func (s *sandbox) Run(ctx context.Context, line string) (string, error) {
	out, err := s.execute(ctx, nil, "sh", "-c", line)
	return string(out), err
}

func (s *sandbox) Upload(ctx context.Context, path string, data []byte) error {
	// An earlier try may still have its file open.
	_, err := s.execute(
		ctx, append([]byte{}, data...), "sh", "-c", `cat >"$0.$$" && [ "$(wc -c <"$0.$$")" = "$1" ] && mv "$0.$$" "$0"`,
		path, fmt.Sprint(len(data)))
	return err
}

func (s *sandbox) Download(ctx context.Context, path string) ([]byte, error) {
	return s.execute(ctx, nil, "cat", path)
}

// Extend has nothing to do, as Modal counts from the end of the last command.
func (*sandbox) Extend(context.Context) error { return nil }
