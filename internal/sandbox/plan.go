package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// Site is where a sandbox is wanted. Its paths have their links resolved.
type Site struct {
	Dir, Project, UserHome string
	Home                   config.Home
	// Program, if not empty, is the host's program that is to run inside.
	Program string
	// State holds the folders and files in which an agent that runs inside keeps
	// its own records, and Settings those among them that it must not change.
	State, Settings []string
}

// Spec is a sandbox that has been planned.
type Spec struct {
	Kind  Kind
	Reach Reach

	config.Sandbox
	site Site
	// binds are an engine's host:container:options, and pinned are the host's files
	// that stay read-only in a writable mount.
	binds, pinned []string
}

// Plan works out what a sandbox will hold. Kind must not be Local.
func Plan(kind Kind, settings config.Sandbox, site Site) (*Spec, error) {
	if settings.Err != nil {
		return nil, fmt.Errorf("the sandbox's settings are broken: %w", settings.Err)
	}
	s := &Spec{Kind: kind, Sandbox: settings, site: site, Reach: Reach{Network: !settings.NoNetwork, Origin: site.Dir, Image: kind.HasImage()}}
	// Changing a trusted file withdraws its trust, and with that its choice of backend.
	s.pinned = existing(slices.Concat(config.RCFiles(site.Dir, site.Project), site.Settings))
	plan := s.planImage
	if kind == Bwrap {
		plan = s.planBwrap
	}
	err := plan()
	slices.SortStableFunc(s.Reach.Mounts, func(a, b Mount) int { return len(b.Inside) - len(a.Inside) })
	return s, err
}

func existing(names []string) (found []string) {
	for _, name := range names {
		if real, err := filepath.EvalSymlinks(name); err == nil && !slices.Contains(found, real) {
			found = append(found, real)
		}
	}
	return found
}

// absolute reads a path of the settings.
func (s *Spec) absolute(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = s.site.UserHome + name[1:]
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(s.site.Dir, name)
	}
	return project.Real(filepath.Clean(name))
}

func (s *Spec) holdsHome(host string) bool {
	return paths.Within(s.site.UserHome, host) || host == "/root" || wild.OneOf(host, "/home", "/Users") || wild.OneOf(filepath.Dir(host), "/home", "/Users")
}

// mount adds a mount of the settings, and notes what it opens.
func (s *Spec) mount(m Mount) error {
	r := &s.Reach
	if r.Mounts = append(r.Mounts, m); m.Host == "" {
		return nil
	}
	info, err := os.Stat(m.Host)
	own := project.Real(string(s.site.Home))
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%s does not exist; make it, or take it out of the sandbox's settings", m.Host)
	case err != nil:
		return err
	case m.Host == "/":
		r.Doors = append(r.Doors, "the root folder is mounted")
	case s.holdsHome(m.Host):
		r.Doors = append(r.Doors, "a home folder is mounted ("+m.Host+")")
	case r.Image && (info.Mode().Type() == os.ModeSocket || holdsEngineSocket(m.Host)):
		r.Doors = append(r.Doors, "a socket of the host is mounted ("+m.Host+")")
	case r.Image && m.Writable && (paths.Within(own, m.Host) || paths.Within(m.Host, own+"/sh")):
		r.Doors = append(r.Doors, "hermes-sh's own folder is mounted ("+m.Host+")")
	}
	r.Credentials = r.Credentials || len(existing([]string{m.Host + "/.env"})) > 0 ||
		slices.ContainsFunc(s.credentialPaths(), func(p string) bool { return paths.Within(p, m.Host) || paths.Within(m.Host, p) })
	return nil
}

func holdsEngineSocket(host string) bool {
	return wild.OneOf(host, "/run", "/var", "/var/run", "/run/user", "/run/user/*", "/run/podman", "/run/docker", "/run/containerd", "*/.docker/run", "*/.docker/desktop")
}

// credentials are the places in a home folder that hold keys and tokens.
var credentials = wild.Set{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci", ".password-store", ".terraform.d", ".pulumi", ".netrc", ".pgpass", ".my.cnf", ".git-credentials", ".npmrc", ".pypirc", ".vault-token", ".s3cfg", ".boto", ".fly", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties", ".config/gcloud", ".config/gh", ".config/glab-cli", ".config/hub", ".config/git/credentials", ".config/rclone", ".config/doctl", ".config/op", ".config/sops", ".config/containers/auth.json", ".local/share/keyrings", ".local/share/kwalletd", ".mozilla", ".config/google-chrome", ".config/chromium", ".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json", ".hermes", ".Xauthority", ".bash_history", ".zsh_history", ".local/share/fish/fish_history"}

func (s *Spec) credentialPaths() (list []string) {
	for _, name := range credentials {
		list = append(list, filepath.Join("/", s.site.UserHome, name))
	}
	return list
}

// kernelSettings returns the parts of a new /proc that must be made read-only. Root
// can write them by owning them, with no capability, and so reconfigure the host.
func kernelSettings() []string {
	if os.Geteuid() != 0 {
		return nil
	}
	return existing([]string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs", "/proc/acpi", "/proc/scsi"})
}

// private are the folders of which bwrap gives each command an empty one.
var private = []string{"/tmp", "/var/tmp", "/run", "/dev", "/proc"}

func (s *Spec) planBwrap() (err error) {
	r, site := &s.Reach, s.site
	r.Mounts = []Mount{{Host: "/", Inside: "/"}}
	s.keepInSight(site.UserHome)
	work := site.Project
	if dir := site.Dir; work == "" && !s.holdsHome(dir) && filepath.Dir(dir) != "/" && dir != "/var/tmp" &&
		!wild.OneOf(dir, "/etc/*", "/usr/*", "/boot/*", "/sys/*", "/proc/*", "/dev/*", "/run/*", "/var/lib*", "/var/log*", "/var/spool*", "/root/.*", "/home/*/.*", site.UserHome+"/.*") {
		work = dir
	}
	for _, name := range slices.Concat([]string{work}, existing(site.State), s.Writable) {
		if host := s.absolute(name); name != "" {
			err = errors.Join(err, s.mount(Mount{Host: host, Inside: host, Writable: true}))
		}
	}
	// The environment passes whole, and the host's own ports are in reach.
	r.Credentials = true
	hidden := slices.DeleteFunc(s.credentialPaths(), func(p string) bool {
		return slices.ContainsFunc(site.State, func(dir string) bool { return paths.Within(p, dir) })
	})
	for _, name := range s.Hidden {
		hidden = append(hidden, s.absolute(name))
	}
	r.Hidden = slices.DeleteFunc(existing(slices.Concat(private, hidden, []string{os.Getenv("XDG_RUNTIME_DIR")})), func(p string) bool {
		return slices.ContainsFunc(s.Writable, func(name string) bool { return s.absolute(name) == p })
	})
	if own := project.Real(string(site.Home)); !slices.Contains(r.Hidden, own) {
		r.Hidden = append(r.Hidden, own)
	}
	for _, path := range append(filepath.SplitList(os.Getenv("PATH")), site.Program) {
		if _, visible := r.Inside(path); !visible {
			s.keepInSight(filepath.Clean(path))
		}
	}
	return err
}

// keepInSight mounts what commands need from among the host's temporary files.
func (s *Spec) keepInSight(path string) {
	if _, err := os.Stat(path); err == nil && wild.OneOf(path, "/tmp/?*", "/var/tmp/?*", "/run/?*") && !paths.Within(path, string(s.site.Home)) {
		s.Reach.Mounts = append(s.Reach.Mounts, Mount{Host: path, Inside: path})
	}
}
