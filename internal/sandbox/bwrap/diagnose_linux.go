package bwrap

import (
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/mounts"
)

// trial needs all that a real sandbox does of the kernel.
var trial = []string{
	"--unshare-user-try", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "true",
}

// procIsMasked reports whether parts of /proc are covered, as in a container. The kernel
// then lets no user namespace mount a new one.
func procIsMasked() bool {
	return slices.ContainsFunc(mounts.Points(), func(point string) bool {
		return strings.HasPrefix(point, "/proc/") && point != "/proc/sys/fs/binfmt_misc"
	})
}

func sysctlIs(name, value string) bool {
	text, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/")) // Most kernels have only some of them.
	return strings.TrimSpace(string(text)) == value
}

// whyNoSandbox names the likely cause, and its fix.
func whyNoSandbox() string {
	const otherwise = ", or use --backend docker"
	switch {
	case sysctlIs("kernel.apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor limits user namespaces here (kernel.apparmor_restrict_unprivileged_userns): " +
			"have root give bwrap a profile with `userns,` in /etc/apparmor.d" + otherwise
	case sysctlIs("user.max_user_namespaces", "0"):
		return "user namespaces are off here: have root raise the sysctl user.max_user_namespaces" + otherwise
	case sysctlIs("kernel.unprivileged_userns_clone", "0"):
		return "user namespaces are off here: " +
			"have root set the sysctl kernel.unprivileged_userns_clone to 1" + otherwise
	case procIsMasked():
		return "this looks like a container, whose seccomp or AppArmor profile forbids user namespaces: " +
			"start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined, " +
			"or let it be the sandbox"
	}
	return "it needs user namespaces, which a system can forbid: see that `bwrap " +
		strings.Join(trial, " ") + "` works" + otherwise
}
