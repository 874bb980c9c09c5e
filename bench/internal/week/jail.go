package week

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// agent sends each line of a file as a command, and keeps what that prints.
const agent = `n=0
while IFS= read -r line; do
	timeout 600 "$SHELL" -c "$line" </dev/null >/tmp/out/$n 2>&1
	echo "exit $?" >>/tmp/out/$n
	n=$((n + 1))
done </tmp/commands
`

// succeeded ends the output of a command that did.
const succeeded = "exit 0\n"

const (
	home     = "/mnt/dev"
	accounts = "root:x:0:0::/root:/bin/sh\ndev:x:1000:1000::" + home + ":/bin/bash\n"
	jobTime  = 20 * time.Minute
)

// environment makes the tools' output the same at every run.
var environment = []string{
	"HOME=" + home, "USER=dev", "SHELL=/bin/bash", "TERM=xterm", "LANG=C.UTF-8", "TZ=UTC", "EDITOR=true", "PAGER=cat",
	"GIT_AUTHOR_NAME=dev", "GIT_COMMITTER_NAME=dev", "EMAIL=dev@example.com",
	"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z",
	"GOFLAGS=-mod=mod", "GOTOOLCHAIN=local", "GOPROXY=off",
	"npm_config_offline=true", "npm_config_update_notifier=false",
}

// run is what came of a job.
type run struct {
	outputs []string
	// summary is what was printed besides.
	summary string
}

// runInJail does a job in a new home folder. With no hermes, it is bare.
func runInJail(job Job, hermes string) (r run, err error) {
	root, err := os.MkdirTemp("", "week-")
	if err != nil {
		return r, err
	}
	// Some tools leave folders that cannot be written.
	defer func() { err = errors.Join(err, exec.Command("chmod", "-R", "u+rwX", root).Run(), os.RemoveAll(root)) }()
	if err := prepare(root, job); err != nil {
		return r, err
	}
	argv := []string{
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run", "--bind", root + "/tmp", "/tmp",
		"--bind", root + "/mnt", "/mnt", "--ro-bind", root + "/passwd", "/etc/passwd", "--chdir", home + "/app",
		"--unshare-all", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--die-with-parent", "--new-session",
	}
	script := "sh /tmp/agent"
	if hermes != "" {
		argv = append(argv, "--ro-bind", hermes, "/run/hermes-sh")
		script = "/run/hermes-sh run -- sh /tmp/agent && /run/hermes-sh approvals pending --json"
	}
	ctx, cancel := context.WithTimeout(context.Background(), jobTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bwrap", append(argv, "sh", "-c", script)...)
	cmd.Env = slices.Concat(environment, toolchains())
	summary, err := cmd.CombinedOutput()
	if r.summary = string(summary); err != nil {
		return r, fmt.Errorf("%w\n%s", err, summary)
	}
	for n := range job.Commands {
		output, err := os.ReadFile(fmt.Sprint(root, "/tmp/out/", n))
		if err != nil {
			return r, err
		}
		r.outputs = append(r.outputs, string(output))
	}
	return r, nil
}

// toolchains returns the variables by which programs in this user's own home folder are still found.
func toolchains() []string {
	variables := []string{"PATH=" + os.Getenv("PATH")}
	if own, err := os.UserHomeDir(); err == nil {
		variables = append(variables, "RUSTUP_HOME="+filepath.Join(own, ".rustup"))
	}
	return variables
}

func prepare(root string, job Job) error {
	var commands []byte
	for _, command := range job.Commands {
		commands = append(commands, command+"\n"...)
	}
	return errors.Join(
		os.MkdirAll(root+"/tmp/out", 0o755),
		os.MkdirAll(root+home+"/app", 0o755),
		os.WriteFile(root+home+"/app/.hermesrc", nil, 0o644),
		os.WriteFile(root+"/passwd", []byte(accounts), 0o644),
		os.WriteFile(root+"/tmp/agent", []byte(agent), 0o644),
		os.WriteFile(root+"/tmp/commands", commands, 0o644),
	)
}
