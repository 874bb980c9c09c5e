package ssh

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// machine is the open backend.
type machine struct {
	*sandbox.Spec
	ssh string
	// socket is that of the shared connection. Beside it lies a file with the program.
	socket string
	// program is the path of hermes-sh there, or empty if it has none.
	program string
}

// ownFailure is the status with which ssh itself fails, though a command may exit with it too.
const ownFailure = 255

func open(s *sandbox.Spec, warn func(string)) (_ sandbox.Backend, err error) {
	m := &machine{Spec: s}
	if m.ssh, err = exec.LookPath("ssh"); err != nil {
		return nil, errors.New("ssh was not found on PATH; install the package openssh-client")
	}
	dir, err := privateDir()
	if err != nil {
		return nil, err
	}
	m.socket = dir + "/" + sandbox.Digest(s.Site.Home, s.Reach.Machine, s.SSH.Key)
	if _, err := os.Stat(m.socket); err == nil {
		if known, err := os.ReadFile(m.socket + ".program"); err == nil && len(known) > 0 {
			m.program = string(known)
			return m, nil
		}
	}
	whyNone, err := m.findProgram()
	if err == nil && m.program == "" {
		s.Reach.IsBlind = true
		warn(fmt.Sprintf("hermes-sh cannot run on %s (%s), "+
			"so its paths count as unknown and nothing is saved there; install it there",
			s.Reach.Machine, whyNone))
	}
	return m, err
}

// privateDir has a short path, as a socket's must be.
func privateDir() (string, error) {
	dir := fmt.Sprint("/tmp/.hermes-sh-ssh-", os.Getuid())
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err == nil && (info.Mode() != os.ModeDir|0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid()) {
		err = fmt.Errorf("%s is not a private folder of yours; remove it", dir)
	}
	return dir, err
}

// args returns those of ssh for a line, which the account's own shell reads. So it must
// mean the same in fish and csh.
func (m *machine) args(line string, more ...string) []string {
	options := []string{
		"-T", "-o", "ControlMaster=auto", "-o", "ControlPath=" + m.socket,
		"-o", fmt.Sprintf("ControlPersist=%.0f", max(m.Lifetime.Seconds(), 1)),
		"-o", "ServerAliveInterval=15", "-o", "ConnectTimeout=20", "-o", "RemoteCommand=none",
	}
	if m.SSH.User != "" {
		options = append(options, "-l", m.SSH.User)
	}
	if m.SSH.Port != "" {
		options = append(options, "-p", m.SSH.Port)
	}
	if m.SSH.Key != "" {
		options = append(options, "-i", m.Absolute(m.SSH.Key))
	}
	options = append(append(options, more...), "--", m.SSH.Host)
	if line == "" {
		return options
	}
	return append(options, line)
}

// call runs a line there. It keeps this process's terminal, on which ssh may have to ask.
func (m *machine) call(line string, stdin io.Reader) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(m.ssh, m.args(line)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	// The shared connection, or a jump host's, may keep stderr open.
	cmd.WaitDelay = 100 * time.Millisecond
	if err := cmd.Run(); cmd.ProcessState == nil {
		return "", err
	}
	switch cmd.ProcessState.ExitCode() {
	case 0:
		return stdout.String(), nil
	case ownFailure:
		return "", m.unreachable(stderr.String())
	}
	return "", farFailure(cmp.Or(lastLines(stderr.String()), cmd.ProcessState.String()))
}

// farFailure is what a command said that did reach the machine.
type farFailure string

func (f farFailure) Error() string { return string(f) }

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), "\n")
	return strings.Join(lines[max(0, len(lines)-2):], " ")
}

func (m *machine) unreachable(said string) error {
	return fmt.Errorf("ssh could not reach %s (%s); see that `ssh %s true` works, and check the terminal.ssh_ settings",
		m.Reach.Machine, lastLines(said), m.SSH.Host)
}

// lookScript prints the platform, and the first hermes-sh that can serve. It takes the place of our copy.
const lookScript = `echo; echo "platform=$(uname -sm)"
for p in "$(command -v hermes-sh)" "$HOME/%s/hermes-sh"; do
	case $("$p" ` + ServeFlag + ` </dev/null 2>/dev/null) in "hermes-sh serves") echo "program=$p"; break ;; esac
done
`

// copyLine replaces the copies of other versions. It takes the place of ours.
const copyLine = `sh -c 'd=$HOME/%s; mkdir -p "$d" && cat >"$d/$$" && chmod 700 "$d/$$" && mv "$d/$$" "$d/hermes-sh" && ` +
	`find "$d/.." -mindepth 2 -name hermes-sh -mtime +30 -exec rm -f {} +'`

// findProgram connects, and finds hermes-sh there or copies this one. Otherwise it says why there is none.
func (m *machine) findProgram() (whyNone string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(content)
	place := fmt.Sprintf(".cache/hermes-sh/%x", sum[:8])
	platform, err := m.look(place)
	switch {
	case err != nil || m.program != "":
		return "", err
	case !isOurs(platform):
		return fmt.Sprintf("it is %s, and this program is for %s/%s", platform, runtime.GOOS, runtime.GOARCH), nil
	}
	if _, err = m.call(fmt.Sprintf(copyLine, place), bytes.NewReader(content)); errors.As(err, new(farFailure)) {
		return "it could not be copied: " + err.Error(), nil
	} else if err == nil {
		_, err = m.look(place)
	}
	return "its copy in ~/" + place + " does not start", err
}

func (m *machine) look(place string) (platform string, err error) {
	out, err := m.call("sh -s", strings.NewReader(fmt.Sprintf(lookScript, place)))
	if errors.As(err, new(farFailure)) {
		return "", fmt.Errorf("%s runs no sh for this account: %w", m.Reach.Machine, err)
	} else if err != nil {
		return "", err
	}
	m.program = ""
	for line := range strings.SplitSeq(out, "\n") {
		switch name, value, _ := strings.Cut(line, "="); name {
		case "platform":
			platform = value
		case "program":
			m.program = value
		}
	}
	return platform, durable.Replace(m.socket+".program", []byte(m.program))
}

func isOurs(platform string) bool {
	inGo := strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(strings.ToLower(platform))
	return inGo == runtime.GOOS+" "+runtime.GOARCH
}

// Start implements [sandbox.Backend]. Unless the machine is blind, the job is a call of hermes-sh.
func (m *machine) Start(j sandbox.Job) (sandbox.Process, error) {
	if m.Reach.IsBlind {
		return m.startPlain(j)
	}
	return m.startGoverned(j)
}

// Share implements [sandbox.Backend].
func (m *machine) Share() (host, inside string, err error) {
	return "", "", errors.New("an interactive shell on " + m.Reach.Machine +
		" needs hermes-sh there; install it, or use -c")
}

// Close implements [sandbox.Backend]. The shared connection ends by itself.
func (*machine) Close() {}
