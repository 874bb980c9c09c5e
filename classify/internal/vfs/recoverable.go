package vfs

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// This file tells the files outside a project that a checkpoint can make good from those it
// cannot. A wrong sudoers or fstab does its harm before anyone can undo it.

// vitalSettings are the entries of /etc on which the machine itself depends.
var vitalSettings = slices.Concat(
	// Access.
	wild.Set{
		"passwd*", "shadow*", "group*", "gshadow*", "sub[ug]id*", "sudo*", "doas*", "ssh", "pam*", "security", "securetty",
		"login*", "shells", "polkit*", "selinux", "apparmor*", "audit*", "ssl", "pki", "ca-cert*", "letsencrypt", "krb5*", "sssd",
		"ldap", "openldap", "nslcd*", "skel", "profile*", "bash*", "zsh*", "csh*", "fish", "environment*", "adduser*", "dbus*",
		"xinetd*", "inetd*", "exports*", "samba", "iptables*", "nftables*", "ufw", "firewalld", "fail2ban", "wireguard",
		"openvpn", "ipsec*", "docker", "containers", "kubernetes", "hermes-sh", "claude-code", "codex", "gemini-cli",
	},
	// Boot.
	wild.Set{
		"fstab*", "crypttab", "mtab", "default", "sysconfig", "grub*", "kernel*", "initramfs*", "dracut*", "mkinitcpio*",
		"systemd", "init*", "rc*", "openrc", "runit*", "sv", "conf.d", "modprobe*", "modules*", "udev", "sysctl*", "tmpfiles*",
		"binfmt*", "mdadm*", "lvm", "cloud", "machine-id", "os-release",
	},
	// The network, and name resolution.
	wild.Set{
		"hosts*", "host.conf", "hostname", "resolv*", "nsswitch*", "gai.conf", "dnsmasq*", "bind", "named*", "unbound", "dhcp*",
		"network*", "netplan",
	},
	// Scheduled jobs.
	wild.Set{
		"cron*", "anacron*", "at.*", "periodic", "logrotate*",
	},
	// The system's own programs and libraries.
	wild.Set{
		"ld.so*", "alternatives", "apt", "dpkg", "yum*", "dnf", "zypp", "pacman*", "apk", "gitconfig", "paths*",
	},
)

// accessFiles say who may use a service, wherever they lie.
var accessFiles = wild.Set{
	"*htpasswd*", ".htaccess", "pg_hba.conf", "pg_ident.conf", "authorized_keys*", ".ssh", "*.key", "*.keytab",
	"*.acl",
}

// systemPlaces belong to the system, or hold other people's files.
var systemPlaces = wild.Set{
	"/bin/*", "/sbin/*", "/lib*", "/boot/*", "/efi/*", "/dev/*", "/proc/*", "/sys/*", "/run/*", "/var/run/*", "/usr/*",
	"/nix/*", "/snap/*", "/home/*", "/root/*", "/var/spool/*", "/var/mail/*", "/var/log/audit/*",
	"/var/log/auth.log*", "/var/log/secure*", "/var/log/?tmp*", "/var/log/journal/*", "/var/lib/dpkg/*",
	"/var/lib/apt/*", "/var/lib/rpm/*", "/var/lib/pacman/*", "/var/lib/systemd/*", "/var/lib/polkit*",
	"/var/lib/sudo/*", "/var/lib/docker/*", "/var/lib/containers/*", "/var/lib/kubelet/*", "/System/*",
	"/Library/*", "/Users/*", "/Applications/*", "/private/*",
}

// servedPlaces lie among those, but hold only what a server hands out.
var servedPlaces = wild.Set{"/usr/share/nginx/*", "/usr/local/*/htdocs/*", "/usr/local/www/*"}

// isOrdinary reports whether nothing vital depends on t, or on what it holds.
func (v *View) isOrdinary(t Target) bool {
	if !t.IsInSight() || v.IsVital(t) || v.homeAbove(t) != "" || v.IsGuarded(t, true) {
		return false
	}
	for _, path := range []string{t.Path, t.Written} {
		names := strings.Split(strings.ToLower(path), "/")[1:]
		isVitalSetting := len(names) > 1 && names[0] == "etc" && vitalSettings.Has(names[1])
		isSystems := systemPlaces.Has(path+"/") && !servedPlaces.Has(path+"/") || wild.OneOf(path, "/var/lib", "/var/log", "/var/spool")
		if isVitalSetting || isSystems || slices.ContainsFunc(names, accessFiles.Has) {
			return false
		}
	}
	return true
}

// IsRecoverable reports whether bringing back the content of t takes a change to it back.
// That is not so for the files of a running database, which live in /var/lib.
func (v *View) IsRecoverable(t Target) bool {
	return v.isOrdinary(t) && !strings.HasPrefix(t.Path, "/var/lib/")
}

// HasRecoverableModes is [View.IsRecoverable] for the modes and owners of t and all beneath it.
func (v *View) HasRecoverableModes(t Target) bool { return v.isOrdinary(t) }
