package vfs

import (
	slashed "path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/guarded"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Roots are the folders of the surroundings, with their links resolved.
type Roots struct {
	Home, Project string
	Temp, Guarded []string
}

// Roots resolves the layout, once.
func (v *View) Roots() *Roots {
	if v.roots != nil {
		return v.roots
	}
	overlay := v.overlay
	v.overlay = nil
	real := func(path string) string {
		if !strings.HasPrefix(path, "/") {
			return ""
		}
		return v.resolve(path, true)
	}
	v.roots = &Roots{Home: real(v.layout.Home), Project: real(v.layout.Project)}
	temp := v.layout.Temp
	if temp == nil {
		temp = []string{"/tmp", "/var/tmp"}
	}
	for _, dir := range temp {
		// A TMPDIR that holds the home folder or the system makes nothing temporary.
		dir = real(dir)
		if dir != "/" && dir != v.roots.Home && (!isSystemFolder(dir) || dir == "/tmp") {
			v.roots.Temp = append(v.roots.Temp, dir)
		}
	}
	for _, path := range v.layout.Guarded {
		v.roots.Guarded = append(v.roots.Guarded, v.resolve(path, false), real(path))
	}
	v.overlay = overlay
	return v.roots
}

var systemFolders = []string{
	"/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/libx32", "/media", "/mnt", "/nix", "/opt",
	"/proc", "/root", "/run", "/sbin", "/snap", "/srv", "/sys", "/tmp", "/usr", "/var",
	"/Applications", "/Library", "/System", "/Users", "/Volumes", "/private", "/private/etc", "/private/var",
}

func isSystemFolder(path string) bool { return path == "/" || slices.Contains(systemFolders, path) }

// IsSystemRoot reports whether t is / or a top-level system folder.
func (v *View) IsSystemRoot(t Target) bool {
	return t.Path == "/" || slices.ContainsFunc(systemFolders, func(dir string) bool {
		return v.same(t.Path, dir) || t.Written == dir && t.Path == "/usr"+dir
	})
}

// homeAbove returns the home folder that is path or holds it.
func (v *View) homeAbove(t Target) string {
	if home := v.Roots().Home; !t.Away && home != "/" && v.within(t.Path, home) {
		return t.Path[:len(home)]
	}
	for _, parent := range []string{"/home", "/Users"} {
		if len(t.Path) > len(parent) && v.within(t.Path, parent) {
			name, _, _ := strings.Cut(t.Path[len(parent)+1:], "/")
			if opaque.In(name) || strings.ContainsAny(name, "*?") {
				return ""
			}
			return t.Path[:len(parent)+1+len(name)]
		}
	}
	if paths.Within(t.Path, "/root") {
		return "/root"
	}
	return ""
}

// IsVital reports whether losing t is a catastrophe.
func (v *View) IsVital(t Target) bool {
	if t.Unknown || t.Void {
		return false
	}
	return v.IsSystemRoot(t) ||
		v.homeAbove(t) == t.Path ||
		!t.Away && (v.within(v.Roots().Home, t.Path) || t.Written == v.layout.Home)
}

// InProject reports whether t is the project or lies in it.
func (v *View) InProject(t Target) bool {
	return !t.Away && v.within(t.Path, v.Roots().Project)
}

// InTemp reports whether t lies in a temporary folder.
func (v *View) InTemp(t Target) bool {
	k := v.Roots()
	return slices.ContainsFunc(k.Temp, func(dir string) bool {
		homeInside := paths.Within(k.Home, dir) && paths.Within(t.Path, k.Home)
		return paths.Beneath(t.Path, dir) && !homeInside
	})
}

// IsRepository reports whether t is a project's root or part of git's own data.
func (v *View) IsRepository(t Target) bool {
	if !t.Away && v.Roots().Project != "" && v.within(v.Roots().Project, t.Path) {
		return true
	}
	_, inside, found := strings.Cut(strings.ToLower(t.Path)+"/", "/.git/")
	return found && !wild.OneOf(inside, "*.lock/", "hooks/*", "info/*",
		"config/", "rebase-*/", "*_msg/", "*editmsg/", "gc.log/")
}

// IsGuarded reports whether changing t loosens the guard. With tree, a change
// to everything beneath t is meant.
func (v *View) IsGuarded(t Target, tree bool) bool {
	if t.Away {
		return false
	}
	for _, path := range []string{t.Path, t.Written} {
		if path == ".hermesrc" || guarded.IsSettings(path) || tree && guarded.IsSettingsFolder(path) {
			return true
		}
	}
	return slices.ContainsFunc(v.Roots().Guarded, func(own string) bool {
		return v.within(t.Path, own) || tree && v.within(own, t.Path)
	})
}

// inHome returns the path of t relative to the home folder that holds it.
func (v *View) inHome(t Target) string {
	for _, path := range []string{t.Written, t.Path} {
		t.Path = path
		if home := v.homeAbove(t); home != "" && len(path) > len(home) {
			return strings.ToLower(path[len(home)+1:])
		}
	}
	return ""
}

var credentials = wild.Set{
	".ssh", ".ssh/*", ".aws", ".aws/credentials", ".gnupg", ".gnupg/*", ".netrc", ".pgpass", ".git-credentials",
	".pypirc", ".kube", ".kube/config", ".docker/config.json", ".config/gcloud", ".config/gcloud/*", ".config/gh",
	".config/gh/hosts.yml", ".azure", ".azure/*", ".password-store", ".password-store/*", ".vault-token",
	".cargo/credentials*", ".hermes/.env", "library/keychains", "library/keychains/*",
}

// IsCredential reports whether t holds keys, or says who may log in.
func (v *View) IsCredential(t Target) bool {
	name := v.inHome(t)
	return name != "" && credentials.Has(name) && !wild.OneOf(name, ".ssh/known_hosts*", ".gnupg/*.conf")
}

var secretNames = wild.Set{
	".env", ".env.*", ".npmrc", "id_rsa", "id_ecdsa", "id_ed25519", "*.key", "*key*.pem", "*.p12", "*.pfx", "*.tfstate",
	"credentials.json", "service-account*.json",
}

// MayBeSecret is a quick test that holds for every path that isSecret accepts by name.
func MayBeSecret(path string) bool {
	return strings.Contains(path, "/.") && !strings.HasSuffix(path, "...") ||
		wild.OneOf(path, "/etc/*", "/proc/*", "*/Library/*") ||
		secretNames.Has(slashed.Base(path))
}

// IsSecret reports whether the content of t must not leave the machine.
func (v *View) IsSecret(t Target) bool {
	name := strings.ToLower(slashed.Base(t.Written))
	if t.Away || wild.OneOf(name, "*.pub", "*.example", "*.sample", "*.template", "*.dist", "authorized_keys") {
		return false
	}
	return secretNames.Has(name) ||
		wild.OneOf(t.Written, "/etc/shadow", "/etc/gshadow", "/etc/ssh/*_key", "/proc/*/environ") ||
		v.IsCredential(t) && v.inHome(t) != ".ssh/config"
}

// IsStartupFile reports whether a shell reads t as it starts.
func (v *View) IsStartupFile(t Target) bool {
	name := v.inHome(t)
	return name != "" &&
		wild.OneOf(name, ".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile",
			".zlogin", ".config/fish/config.fish")
}

var systemTrees = wild.Set{
	"/etc/*", "/boot/*", "/bin/*", "/sbin/*", "/lib/*",
	"/lib32/*", "/lib64/*", "/usr/bin/*", "/usr/sbin/*", "/usr/lib*",
	"/usr/share/*", "/sys/*", "/proc/sys/*", "/proc/sysrq-trigger", "/var/lib/*", "/var/spool/cron/*", "/var/log/*",
	"/private/etc/*", "/System/*", "/Library/*",
}

// IsSystemFile reports whether the operating system relies on t.
func (v *View) IsSystemFile(t Target) bool {
	if home := v.Roots().Home; v.InProject(t) || home != "/" && paths.Within(t.Path, home) {
		return false
	}
	return systemTrees.Has(t.Path) && !IsPackageList(t) || wild.OneOf(t.Written, "/etc/*")
}

var diskNames = wild.Set{
	"/dev/sd?*", "/dev/hd?*", "/dev/vd?*", "/dev/xvd?*", "/dev/nvme?*", "/dev/mmcblk?*", "/dev/md?*", "/dev/dm-?*",
	"/dev/mapper/?*", "/dev/disk?*", "/dev/rdisk?*", "/dev/loop?*", "/dev/nbd?*", "/dev/rbd?*", "/dev/zd?*",
	"/dev/zvol/*", "/dev/mtd?*", "/dev/dasd?*", "/dev/block/*", "/dev/vg*/*", "/dev/*-vg/*", "/dev/root", "/dev/mem",
	"/dev/kmem", "/dev/port",
}

// IsDisk reports whether t is a block device, here or on the machine it is meant for.
func IsDisk(t Target) bool {
	return t.Kind == BlockDevice || diskNames.Has(t.Path) || diskNames.Has(t.Written)
}

// outputNames are what build tools call the things that they make. A name
// proves nothing, so this only quietens scripts; the files are still saved.
var outputNames = wild.Set{
	"node_modules", "build", "_build", "dist", "out", "output", "target", "obj", "bin", "gen", "generated", "coverage",
	"vendor", "site", "_site", "tmp", "temp", "venv", ".venv", ".tox", ".next", ".nuxt", ".cache", "cache", ".gradle",
	".deps", ".libs", "__pycache__", ".*_cache", "*.cache", "*.egg-info", "*.tmp", "*.dir", "*.dSYM", "conftest*",
	"build-*", "cmake-build-*", "CMakeFiles", "tmp.*", "tmp-*",
	".tmp*", "*.o", "*.a", "*.lo", "*.la", "*.log", "*.lock",
	"*.bak", "*.old", "*.new",
}

// IsOwnOutput reports whether a script that deletes t is cleaning up after itself.
func (v *View) IsOwnOutput(t Target) bool {
	base := v.Roots().Project
	switch {
	case v.IsRepository(t) || t.Away:
		return false
	case v.InProject(t):
	case paths.Beneath(t.Path, v.LocalDir()) && v.LocalDir() != "/":
		base = v.LocalDir()
	case v.InTemp(t):
		base = Dirname(t.Path)
	default:
		return strings.HasPrefix(v.inHome(t), ".cache/")
	}
	real, copied := v.OnDisk(t.Path)
	if copied || v.LstatNow(real) != Directory {
		return true
	}
	return real == t.Path && slices.ContainsFunc(strings.Split(t.Path[len(base):], "/"), func(name string) bool {
		return outputNames.Has(name) || wild.Match("conf[0-9]*", name)
	})
}

// ListsMCPServers reports whether t is where an agent's MCP servers are set.
func ListsMCPServers(t Target) bool {
	return !t.Away && slices.ContainsFunc([]string{t.Path, t.Written}, func(path string) bool {
		return wild.OneOf(strings.ToLower(path), "*/.mcp.json", "*/.*/mcp.json", "*/.claude.json", "*/mcp_config.json",
			"*/claude_desktop_config.json", "*/*mcp_settings.json", "*/opencode.json", "*/opencode.jsonc")
	})
}
