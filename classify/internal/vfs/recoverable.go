package vfs

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file tells the files outside a project that an undo can make good from those it cannot.
// Those are the ones that can lock a person out or give root away: a wrong sudoers or fstab does
// its harm before anyone can undo it.

// accessSettings are the entries of /etc that say who may log in or become root, or that run as root.
var accessSettings = wild.Set{
	"passwd*", "shadow*", "group*", "gshadow*", "sub[ug]id*",
	"sudo*", "doas*", "ssh", "pam*", "security", "securetty", "nologin",
	"login*", "shells", "polkit*", "selinux", "apparmor*", "audit*",
	"krb5*", "sssd", "ldap", "openldap", "nslcd*", "nsswitch*",
	"dbus*", "xinetd*", "inetd*", "exports*", "cron*", "anacron*", "at.*", "periodic", "ld.so.preload", "ld.so.cache",
	"hosts.*", "docker", "kubernetes", "hermes-sh", "claude-code", "codex",
	"gemini-cli", "qwen-code", "cursor", "factory", "github-copilot",
}

// bootSettings are those that the machine needs in order to start, and to be reached.
var bootSettings = wild.Set{
	"fstab*", "crypttab", "mtab", "grub*", "kernel*", "initramfs*", "dracut*",
	"mkinitcpio*", "init*", "systemd", "openrc", "runit*", "sv", "rc*", "modprobe*",
	"modules*", "udev", "sysctl*", "mdadm*", "lvm", "cloud", "machine-id", "sysconfig",
	"resolv*", "host.conf", "dhcp*", "network*", "netplan",
	"iptables*", "nftables*", "ufw", "firewalld", "fail2ban", "wireguard",
	"openvpn", "ipsec*",
}

// addedToSettings can be added to, but not replaced: what they hold now is what logins rely on.
var addedToSettings = wild.Set{
	"hosts", "profile*", "bash*", "zsh*", "csh*", "fish", "environment*", "ld.so.conf*", "ssl", "pki", "letsencrypt",
	"alternatives",
}

// vitalDefaults are the files of /etc/default that a start or a login goes through.
var vitalDefaults = wild.Set{"ssh*", "network*", "dbus*", "grub*", "ufw*", "useradd", "cron*", "docker*"}

// accessFiles say who may use a service, wherever they lie.
var accessFiles = wild.Set{
	"*htpasswd*", "pg_hba.conf", "pg_ident.conf", "authorized_keys*", ".ssh", "*.keytab", "*.acl",
}

// vitalPlaces are not files at all, hold other people's, or are what the machine starts from or keeps its books in.
var vitalPlaces = wild.Set{
	"/boot/*", "/efi/*", "/dev/*", "/proc/*", "/sys/*", "/run/*",
	"/var/run/*", "/nix/*", "/snap/*", "/home/*", "/root/*",
	"/var/spool/*", "/var/mail/*", "/var/log/audit/*", "/var/log/auth.log*", "/var/log/secure*", "/var/log/?tmp*",
	"/var/log/journal/*", "/var/lib/dpkg/*", "/var/lib/rpm/*",
	"/var/lib/pacman/*", "/var/lib/systemd/*", "/var/lib/polkit*",
	"/var/lib/sudo/*", "/var/lib/docker/*", "/var/lib/containers/*", "/var/lib/kubelet/*", "/System/*",
	"/Library/*", "/Users/*", "/Applications/*", "/private/*",
	"*/lib*/security/*", "*/lib/modules/*", "*/lib/firmware/*", "*/lib/udev/*",
	"*/lib/systemd/*", "*/lib/openssh/*", "*/libexec/sudo/*", "*/lib/sudo/*",
	"/usr/share/polkit*", "/usr/share/dbus*", "/usr/share/pam*", "/usr/share/initramfs*",
}

// programFolders hold the system's programs and libraries themselves.
var programFolders = wild.Set{"/bin", "/sbin", "/lib*", "/usr/bin", "/usr/sbin", "/usr/lib*"}

// applicationFolders lie among those, and hold what only one application or language needs.
var applicationFolders = wild.Set{
	"*/python[0-9]*/*", "*/node_modules/*", "*/ruby/*", "*/jvm/*",
	"*/R/*", "*/php/*", "*/postgresql/*", "*/nginx/*", "*/apache2/*",
	"*/cgi-bin/*", "*/pkgconfig/*", "*/cmake/*", "*/go*/src/*", "*/gcc/*", "*/llvm*/*",
}

var databaseFolders = wild.Set{
	"/var/lib/*sql*/*", "/var/lib/*db/*", "/var/lib/redis/*", "/var/lib/mongo/*", "/var/lib/etcd/*",
}

// toolchains are programs that only a developer's own work needs.
var toolchains = wild.Set{
	"python*", "pip*", "node*", "npm", "npx", "gcc*", "g++*",
	"cc", "c++", "clang*", "java*", "go", "ruby*", "php*", "cmake",
}

// isOrdinary reports whether no login and no start of the machine depends on t, or on what it holds.
// With adds, the change leaves all that is there now.
func (v *View) isOrdinary(t Target, adds bool) bool {
	if !t.IsInSight() || v.IsVital(t) || v.homeAbove(t) != "" || v.IsGuarded(t, true) {
		return false
	}
	return !isVitalPath(t.Path, adds) && !isVitalPath(t.Written, adds)
}

func isVitalPath(path string, adds bool) bool {
	names := strings.Split(strings.ToLower(path), "/")[1:]
	switch {
	case len(names) < 2:
		return false
	case vitalPlaces.Has(path + "/"), slices.ContainsFunc(names, accessFiles.Has):
		return true
	case wild.OneOf(path, "/var/lib", "/var/log", "/usr/share", "/usr/local", "/etc/default"):
		return true
	case strings.HasPrefix(path, "/etc/default/"):
		return vitalDefaults.Has(names[2])
	case names[0] == "etc":
		isKey := strings.HasSuffix(path, ".key")
		return accessSettings.Has(names[1]) || bootSettings.Has(names[1]) ||
			!adds && (isKey || addedToSettings.Has(names[1]))
	}
	isProgram := programFolders.Has(path) || programFolders.Has(Dirname(path))
	isApplications := applicationFolders.Has(path) ||
		strings.HasSuffix(Dirname(path), "/bin") && toolchains.Has(names[len(names)-1])
	return isProgram && !isApplications && !adds
}

// IsRecoverable reports whether bringing back the content of t takes a change to it back. That is
// not so for the files of a running database, which live in /var/lib. With adds, the change
// leaves all that is there now.
func (v *View) IsRecoverable(t Target, adds bool) bool {
	// A database's folder is closed to most, so a file there may only seem to be new.
	isState := strings.HasPrefix(t.Path, "/var/lib/") && (t.Kind != Absent || databaseFolders.Has(t.Path))
	// An addition to a program is no addition to what it does.
	adds = adds && (t.Kind == Absent || strings.HasPrefix(t.Path, "/etc/"))
	return v.isOrdinary(t, adds) && !isState
}

// HasRecoverableModes is [View.IsRecoverable] for the modes and owners of t and all beneath it.
func (v *View) HasRecoverableModes(t Target) bool {
	// A file that is not there yet is one that the text makes.
	return v.isOrdinary(t, v.LstatNow(t.Path) == Absent && t.Kind == Regular)
}

// IsPackageList reports whether t lies among what a package manager downloads again by itself.
func IsPackageList(t Target) bool {
	return !t.Unknown && wild.OneOf(t.Path+"/", "/var/lib/apt/lists/*",
		"/var/cache/apt/*", "/var/cache/yum/*", "/var/cache/dnf/*", "/var/cache/apk/*")
}
