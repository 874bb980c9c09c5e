package classify

import (
	slashed "path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// roots are the folders of the surroundings, with their links resolved.
type roots struct {
	home, project string
	temp, guarded []string
}

func (r *run) known() *roots {
	if r.roots != nil {
		return r.roots
	}
	overlay := r.overlay
	r.overlay = nil
	real := func(path string) string {
		if !strings.HasPrefix(path, "/") {
			return ""
		}
		return r.resolve(path, true)
	}
	r.roots = &roots{home: real(r.in.Home), project: real(r.in.Project)}
	temp := r.in.Temp
	if temp == nil {
		temp = []string{"/tmp", "/var/tmp"}
	}
	for _, dir := range temp {
		// A TMPDIR that holds the home folder or the system makes nothing temporary.
		if dir = real(dir); dir != "/" && dir != r.roots.home && (!isSystemFolder(dir) || dir == "/tmp") {
			r.roots.temp = append(r.roots.temp, dir)
		}
	}
	for _, path := range r.in.Guarded {
		r.roots.guarded = append(r.roots.guarded, r.resolve(path, false), real(path))
	}
	r.overlay = overlay
	return r.roots
}

var systemFolders = []string{
	"/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/libx32", "/media", "/mnt", "/nix", "/opt",
	"/proc", "/root", "/run", "/sbin", "/snap", "/srv", "/sys", "/tmp", "/usr", "/var",
	"/Applications", "/Library", "/System", "/Users", "/Volumes", "/private", "/private/etc", "/private/var",
}

func isSystemFolder(path string) bool { return path == "/" || slices.Contains(systemFolders, path) }

// isSystemRoot reports whether t is / or a top-level system folder.
func (sh *shell) isSystemRoot(t target) bool {
	return t.path == "/" || slices.ContainsFunc(systemFolders, func(dir string) bool {
		return sh.same(t.path, dir) || t.written == dir && t.path == "/usr"+dir
	})
}

// homeAbove returns the home folder that is path or holds it.
func (sh *shell) homeAbove(t target) string {
	if home := sh.known().home; !t.away && home != "/" && sh.within(t.path, home) {
		return t.path[:len(home)]
	}
	for _, parent := range []string{"/home", "/Users"} {
		if len(t.path) > len(parent) && sh.within(t.path, parent) {
			name, _, _ := strings.Cut(t.path[len(parent)+1:], "/")
			if opaque.In(name) || strings.ContainsAny(name, "*?") {
				return ""
			}
			return t.path[:len(parent)+1+len(name)]
		}
	}
	if paths.Within(t.path, "/root") {
		return "/root"
	}
	return ""
}

// isVital reports whether losing t is a catastrophe.
func (sh *shell) isVital(t target) bool {
	if t.unknown || t.void {
		return false
	}
	return sh.isSystemRoot(t) || sh.homeAbove(t) == t.path || !t.away && (sh.within(sh.known().home, t.path) || t.written == sh.in.Home)
}

func (sh *shell) inProject(t target) bool {
	return !t.away && sh.within(t.path, sh.known().project)
}

func (sh *shell) inTemp(t target) bool {
	k := sh.known()
	return slices.ContainsFunc(k.temp, func(dir string) bool {
		homeInside := paths.Within(k.home, dir) && paths.Within(t.path, k.home)
		return paths.Beneath(t.path, dir) && !homeInside
	})
}

// isRepository reports whether t is a project's root or part of git's own data.
func (sh *shell) isRepository(t target) bool {
	if !t.away && sh.known().project != "" && sh.within(sh.known().project, t.path) {
		return true
	}
	_, inside, found := strings.Cut(strings.ToLower(t.path)+"/", "/.git/")
	return found && !wild.OneOf(inside, "*.lock/", "hooks/*", "info/*", "config/", "rebase-*/", "*_msg/", "*editmsg/", "gc.log/")
}

// agentSettings are the files, relative to a home or project, that hold an
// agent's hooks.
var agentSettings = wild.Set{".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json", ".cursor/hooks.json", ".opencode/plugin*/*", ".config/opencode/plugin*/*", ".config/opencode/opencode.json*"}

// isGuarded reports whether changing t loosens the guard. With tree, a change
// to everything beneath t is meant.
func (sh *shell) isGuarded(t target, tree bool) bool {
	if t.away {
		return false
	}
	for _, path := range []string{t.path, t.written} {
		path = strings.ToLower(path)
		if slashed.Base(path) == ".hermesrc" {
			return true
		}
		for rest, more := path, true; more; {
			if _, rest, more = strings.Cut(rest, "/."); more && agentSettings.Has("."+rest) {
				return true
			}
		}
		if tree && wild.OneOf(path, "*/.claude", "*/.codex", "*/.gemini", "*/.opencode", "*/.config/opencode", "*/.opencode/plugin*", "*/.config/opencode/plugin*") {
			return true
		}
	}
	return slices.ContainsFunc(sh.known().guarded, func(own string) bool {
		return sh.within(t.path, own) || tree && sh.within(own, t.path)
	})
}

// inHome returns the path of t relative to the home folder that holds it.
func (sh *shell) inHome(t target) string {
	for _, path := range []string{t.written, t.path} {
		t.path = path
		if home := sh.homeAbove(t); home != "" && len(path) > len(home) {
			return strings.ToLower(path[len(home)+1:])
		}
	}
	return ""
}

var credentials = wild.Set{".ssh", ".ssh/*", ".aws", ".aws/credentials", ".gnupg", ".gnupg/*", ".netrc", ".pgpass", ".git-credentials", ".pypirc", ".kube", ".kube/config", ".docker/config.json", ".config/gcloud", ".config/gcloud/*", ".config/gh", ".config/gh/hosts.yml", ".azure", ".azure/*", ".password-store", ".password-store/*", ".vault-token", ".cargo/credentials*", ".hermes/.env", "library/keychains", "library/keychains/*"}

func (sh *shell) isCredential(t target) bool {
	name := sh.inHome(t)
	return name != "" && credentials.Has(name) && !wild.OneOf(name, ".ssh/known_hosts*", ".gnupg/*.conf")
}

var secretNames = wild.Set{".env", ".env.*", ".npmrc", "id_rsa", "id_ecdsa", "id_ed25519", "*.key", "*key*.pem", "*.p12", "*.pfx", "*.tfstate", "credentials.json", "service-account*.json"}

// mayBeSecret is a quick test that holds for every path that isSecret accepts by name.
func mayBeSecret(path string) bool {
	return strings.Contains(path, "/.") && !strings.HasSuffix(path, "...") || wild.OneOf(path, "/etc/*", "/proc/*", "*/Library/*") || secretNames.Has(slashed.Base(path))
}

// isSecret reports whether the content of t must not leave the machine.
func (sh *shell) isSecret(t target) bool {
	name := strings.ToLower(slashed.Base(t.written))
	if t.away || wild.OneOf(name, "*.pub", "*.example", "*.sample", "*.template", "*.dist", "authorized_keys") {
		return false
	}
	return secretNames.Has(name) ||
		wild.OneOf(t.written, "/etc/shadow", "/etc/gshadow", "/etc/ssh/*_key", "/proc/*/environ") || sh.isCredential(t) && sh.inHome(t) != ".ssh/config"
}

func (sh *shell) isStartupFile(t target) bool {
	name := sh.inHome(t)
	return name != "" && wild.OneOf(name, ".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".config/fish/config.fish")
}

var systemTrees = wild.Set{"/etc/*", "/boot/*", "/bin/*", "/sbin/*", "/lib/*", "/lib32/*", "/lib64/*", "/usr/bin/*", "/usr/sbin/*", "/usr/lib*", "/usr/share/*", "/sys/*", "/proc/sys/*", "/proc/sysrq-trigger", "/var/lib/*", "/var/spool/cron/*", "/var/log/*", "/private/etc/*", "/System/*", "/Library/*"}

func (sh *shell) isSystemFile(t target) bool {
	if home := sh.known().home; sh.inProject(t) || home != "/" && paths.Within(t.path, home) {
		return false
	}
	return systemTrees.Has(t.path) || wild.OneOf(t.written, "/etc/*")
}

var diskNames = wild.Set{"/dev/sd?*", "/dev/hd?*", "/dev/vd?*", "/dev/xvd?*", "/dev/nvme?*", "/dev/mmcblk?*", "/dev/md?*", "/dev/dm-?*", "/dev/mapper/?*", "/dev/disk?*", "/dev/rdisk?*", "/dev/loop?*", "/dev/nbd?*", "/dev/rbd?*", "/dev/zd?*", "/dev/zvol/*", "/dev/mtd?*", "/dev/dasd?*", "/dev/block/*", "/dev/vg*/*", "/dev/*-vg/*", "/dev/root", "/dev/mem", "/dev/kmem", "/dev/port"}

// isDisk reports whether t is a block device, here or on the machine it is meant for.
func isDisk(t target) bool {
	return t.kind == blockDevice || diskNames.Has(t.path) || diskNames.Has(t.written)
}

// outputNames are what build tools call the things that they make. A name
// proves nothing, so this only quietens scripts; the files are still saved.
var outputNames = wild.Set{"node_modules", "build", "_build", "dist", "out", "output", "target", "obj", "bin", "gen", "generated", "coverage", "vendor", "site", "_site", "tmp", "temp", "venv", ".venv", ".tox", ".next", ".nuxt", ".cache", "cache", ".gradle", ".deps", ".libs", "__pycache__", ".*_cache", "*.cache", "*.egg-info", "*.tmp", "*.dir", "*.dSYM", "conftest*", "build-*", "cmake-build-*", "CMakeFiles", "tmp.*", "tmp-*", ".tmp*", "*.o", "*.a", "*.lo", "*.la", "*.log", "*.lock", "*.bak", "*.old", "*.new"}

// isOwnOutput reports whether a script that deletes t is cleaning up after itself.
func (sh *shell) isOwnOutput(t target) bool {
	base := sh.known().project
	switch {
	case sh.isRepository(t) || t.away:
		return false
	case sh.inProject(t):
	case paths.Beneath(t.path, sh.localDir()) && sh.localDir() != "/":
		base = sh.localDir()
	case sh.inTemp(t):
		base = dirname(t.path)
	default:
		return strings.HasPrefix(sh.inHome(t), ".cache/")
	}
	real, copied := sh.onDisk(t.path)
	if copied || sh.lstatNow(real) != directory {
		return true
	}
	return real == t.path && slices.ContainsFunc(strings.Split(t.path[len(base):], "/"), func(name string) bool {
		return outputNames.Has(name) || wild.Match("conf[0-9]*", name)
	})
}
