package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Site is where a sandbox is wanted. Its paths have their links resolved.
type Site struct {
	Dir, Project, UserHome string
	// Home is $HERMES_HOME, and Leases the folder in it where sandboxes keep their files.
	Home, Leases string
	// Program, if not empty, is the host's program that is to run inside.
	Program string
	// State holds the folders and files in which an agent that runs inside keeps
	// its own records.
	State []string
	// ReadOnly holds the settings files that must not change, even in a writable mount.
	ReadOnly []string
	// Keys are patterns for the variables that hold that agent's own credentials.
	Keys []string
	// Variable reads one from the environment or the .env files.
	Variable func(name string) (string, error)
	// Overseer is needed only by a sandbox that is opened.
	Overseer Overseer
}

// Digest returns a short name for some texts.
func Digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))[:12]
}

// Spec is a sandbox that has been planned.
type Spec struct {
	Settings
	Site  Site
	Reach Reach
	// Pinned are those of the site's ReadOnly files that exist.
	Pinned []string

	open Opener
}

// Plan works out what a sandbox of this kind will hold.
func (k Kind) Plan(settings Settings, site Site) (*Spec, error) {
	if settings.Err != nil {
		return nil, fmt.Errorf("the sandbox's settings are broken: %w", settings.Err)
	}
	s := &Spec{
		Settings: settings,
		Site:     site,
		Reach:    Reach{Network: !settings.NoNetwork, Origin: site.Dir, Image: !k.SharesHostDisk},
		Pinned:   Existing(site.ReadOnly),
	}
	s.ForwardEnv = slices.Concat(s.ForwardEnv, s.Passthrough)
	if s.NoNetwork {
		s.AllowedHosts = nil
	}
	open, err := k.Prepare(s)
	if err != nil {
		return nil, err
	}
	s.open = open
	slices.SortStableFunc(s.Reach.Mounts, func(a, b Mount) int { return len(b.Inside) - len(a.Inside) })
	return s, nil
}

// IsCutOff reports whether the sandbox has no route of its own: no network, or only a proxy.
func (s *Spec) IsCutOff() bool { return s.NoNetwork || s.AllowedHosts != nil }

// Open readies the sandbox. Warn is told of each setting that cannot be applied.
func (s *Spec) Open(warn func(string)) (Backend, error) {
	s.WarnOfOpenings(warn)
	return s.open(warn)
}

// WarnOfOpenings tells of each setting that leaves the sandbox as good as open.
func (s *Spec) WarnOfOpenings(warn func(string)) {
	for _, opening := range s.Reach.Openings {
		warn(opening + ", so the sandbox contains little and every command is checked in full")
	}
}

// Existing returns the resolved paths of the names that lead somewhere, each once.
func Existing(names []string) (found []string) {
	for _, name := range names {
		if real, err := filepath.EvalSymlinks(name); err == nil && !slices.Contains(found, real) {
			found = append(found, real)
		}
	}
	return found
}

// Absolute reads a path of the settings.
func (s *Spec) Absolute(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = s.Site.UserHome + name[1:]
	} else {
		name = paths.From(s.Site.Dir, name)
	}
	return project.Real(filepath.Clean(name))
}

// HoldsHome reports whether a path of the host is a home folder, or holds one.
func (s *Spec) HoldsHome(host string) bool {
	return paths.Within(s.Site.UserHome, host) ||
		host == "/root" ||
		wild.OneOf(host, "/home", "/Users") ||
		wild.OneOf(filepath.Dir(host), "/home", "/Users")
}

// AddMount adds a mount of the settings, and notes what it opens.
func (s *Spec) AddMount(m Mount) error {
	r := &s.Reach
	r.Mounts = append(r.Mounts, m)
	if m.Host == "" {
		return nil
	}
	info, err := os.Stat(m.Host)
	own := project.Real(s.Site.Home)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%s does not exist; make it, or take it out of the sandbox's settings", m.Host)
	case err != nil:
		return err
	case m.Host == "/":
		r.Openings = append(r.Openings, "the root folder is mounted")
	case s.HoldsHome(m.Host):
		r.Openings = append(r.Openings, "a home folder is mounted ("+m.Host+")")
	case r.Image && (info.Mode().Type() == os.ModeSocket || holdsEngineSocket(m.Host)):
		r.Openings = append(r.Openings, "a socket of the host is mounted ("+m.Host+")")
	case r.Image && m.Writable && (paths.Within(own, m.Host) || paths.Within(m.Host, own+"/sh")):
		r.Openings = append(r.Openings, "hermes-sh's own folder is mounted ("+m.Host+")")
	}
	r.Credentials = r.Credentials || len(Existing([]string{m.Host + "/.env"})) > 0 ||
		slices.ContainsFunc(s.CredentialPaths(), func(p string) bool {
			return paths.Within(p, m.Host) || paths.Within(m.Host, p)
		})
	return nil
}

func holdsEngineSocket(host string) bool {
	return wild.OneOf(host, "/run", "/var", "/var/run", "/run/user", "/run/user/*", "/run/podman", "/run/docker",
		"/run/containerd", "*/.docker/run", "*/.docker/desktop")
}

// credentials are the places in a home folder that hold keys and tokens.
var credentials = wild.Set{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci", ".password-store", ".terraform.d", ".pulumi",
	".netrc", ".pgpass", ".my.cnf", ".git-credentials", ".npmrc", ".pypirc", ".vault-token", ".s3cfg", ".boto", ".fly",
	".cargo/credentials", ".cargo/credentials.toml",
	".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties",
	".config/gcloud", ".config/gh", ".config/glab-cli", ".config/hub", ".config/git/credentials", ".config/rclone",
	".config/doctl", ".config/op", ".config/sops", ".config/containers/auth.json", ".local/share/keyrings",
	".local/share/kwalletd", ".mozilla", ".config/google-chrome", ".config/chromium", ".claude/.credentials.json",
	".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json", ".hermes", ".Xauthority",
	".bash_history", ".zsh_history", ".local/share/fish/fish_history",
}

// CredentialPaths returns where the user's keys and tokens may be.
func (s *Spec) CredentialPaths() (list []string) {
	for _, name := range credentials {
		list = append(list, filepath.Join("/", s.Site.UserHome, name))
	}
	return list
}

// KernelSettings returns the parts of a new /proc that must be made read-only. Root
// can write them by owning them, with no capability, and so reconfigure the host.
func KernelSettings() []string {
	if os.Geteuid() != 0 {
		return nil
	}
	return Existing([]string{
		"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs", "/proc/acpi", "/proc/scsi",
	})
}

// Variables returns the NAME=value entries that a job in an image or a cloud gets.
func (s *Spec) Variables(j Job) []string {
	var env []string
	for _, name := range append([]string{"TERM"}, s.ForwardEnv...) {
		if value, ok := environ.Lookup(j.Env)(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return environ.With(s.Env, append(env, j.Set...)...)
}
