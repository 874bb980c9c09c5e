package clouds

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/clouds/api"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

const (
	// The time for one try. A long call may have to build an image.
	shortCall = 2 * time.Minute
	longCall  = 15 * time.Minute

	tries       = 6
	firstPause  = 200 * time.Millisecond
	longestWait = time.Minute
)

// persist tries again after a fault that may pass, waiting twice as long each time, or as the service asks.
func persist(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	for done := 1; ; done++ {
		limited, cancel := context.WithTimeout(ctx, limit)
		err := try(limited)
		cancel()
		passing, mayPass := errors.AsType[api.Passing](err)
		switch {
		case !mayPass:
			return err
		case passing.After > longestWait:
			return fmt.Errorf("%w; try again in %v", err, passing.After.Round(time.Second))
		case done == tries:
			return fmt.Errorf("%w (tried %d times)", err, tries)
		}
		if err := api.Pause(ctx, max(passing.After, firstPause<<(done-1))); err != nil {
			return err
		}
	}
}

// endMark comes before a script's status. Output without it was cut off.
const endMark = "\nhermes-sh-status="

// run returns the output of a script that succeeds.
func run(ctx context.Context, sandbox api.Sandbox, script []byte) ([]byte, error) {
	whole := fmt.Sprintf("(\n%s\n) </dev/null 2>&1; printf '%s%%s.' $?", script, endMark)
	out, err := sandbox.Run(ctx, "echo "+base64.StdEncoding.EncodeToString([]byte(whole))+" | base64 -d | sh")
	if err != nil {
		return nil, err
	}
	end := strings.LastIndex(out, endMark)
	if out = strings.TrimRight(out, "\n"); end < 0 || !strings.HasSuffix(out, ".") {
		return nil, api.Passing{
			Cause: fmt.Errorf("a script's output was cut off, or the image lacks sh or base64: %s", tail(out)),
		}
	}
	if out[end+len(endMark):] != "0." {
		return nil, fmt.Errorf("a step failed in the sandbox: %s", tail(out[:end]))
	}
	return []byte(out[:end]), nil
}

func tail(text string) string { return display.Line(strings.TrimSpace(text), 300) }
