package toolset

import (
	"path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// member puts programs in a toolset: always, or when their subcommand is one of verbs.
type member struct {
	set             Name
	programs, verbs wild.Set
}

var members = []member{
	{
		set: Network,
		programs: wild.Set{
			"curl", "wget", "wget2", "aria2c", "axel", "http", "https", "xh", "xhs", "nc", "ncat", "netcat", "socat",
			"telnet", "ssh", "autossh", "mosh", "scp", "sftp", "sshfs", "ssh-copy-id", "ftp", "lftp", "tftp", "ping",
			"ping6", "traceroute", "tracepath", "mtr", "dig", "nslookup", "host", "whois", "nmap", "lynx", "w3m",
			"links", "elinks", "websocat", "grpcurl", "rclone", "yt-dlp", "ngrok", "cloudflared",
		},
	},
	{set: Network, programs: wild.Set{"openssl"}, verbs: wild.Set{"s_client", "s_server"}},

	{
		set: Packages,
		programs: wild.Set{
			"apt", "apt-get", "aptitude", "dnf", "microdnf", "yum", "zypper", "apk", "brew", "port", "snap",
			"flatpak", "pkg", "nix",
		},
		verbs: wild.Set{
			"install", "reinstall", "in", "add", "remove", "rm", "del", "erase", "purge", "autoremove", "uninstall",
			"update", "up", "upgrade", "*-upgrade", "refresh", "tap", "build-dep", "profile",
		},
	},
	{
		set:      Packages,
		programs: wild.Set{"npm", "pnpm", "yarn", "bun", "deno"},
		verbs: wild.Set{
			"install", "i", "in", "ci", "clean-install", "it", "add", "remove", "rm", "r", "un", "uninstall",
			"update", "up", "upgrade", "publish", "unpublish", "dlx", "create", "global",
		},
	},
	{
		set: Packages,
		programs: wild.Set{
			"pip", "pip[0-9]*", "pipx", "uv", "poetry", "pipenv", "pdm", "conda", "mamba", "micromamba", "pixi",
		},
		verbs: wild.Set{
			"install", "uninstall", "add", "remove", "update", "upgrade", "sync", "download", "create", "publish",
			"inject", "tool",
		},
	},
	{
		set: Packages,
		programs: wild.Set{
			"cargo", "rustup", "gem", "bundle", "bundler", "composer", "go", "dotnet", "luarocks", "opam", "cabal",
			"helm",
		},
		verbs: wild.Set{
			"install", "binstall", "uninstall", "add", "remove", "require", "get", "update", "upgrade", "publish",
			"push", "yank", "fetch", "restore",
		},
	},
	{
		set: Packages,
		programs: wild.Set{
			"uvx", "bunx", "pnpx", "cpan", "cpanm", "twine", "easy_install", "nix-env", "yay", "paru", "emerge",
		},
	},

	{
		set:      GitRemote,
		programs: wild.Set{"git"},
		verbs: wild.Set{
			"push", "pull", "fetch", "clone", "ls-remote", "send-pack", "fetch-pack", "send-email", "request-pull",
			"svn",
		},
	},
	{
		set: GitRemote,
		programs: wild.Set{
			"gh", "glab", "hub", "tea", "git-push", "git-pull", "git-fetch", "git-clone", "git-remote-*",
		},
	},

	{
		set: Containers,
		programs: wild.Set{
			"docker", "docker-compose", "podman", "podman-compose", "nerdctl", "buildah", "skopeo", "ctr", "crictl",
			"runc", "crun", "lxc", "incus", "apptainer", "singularity", "kubectl", "oc", "helm", "helmfile", "k9s",
			"kind", "k3d", "minikube", "colima",
		},
	},
	{
		set: Cloud,
		programs: wild.Set{
			"aws", "sam", "cdk", "eksctl", "s3cmd", "s5cmd", "gcloud", "gsutil", "bq", "az", "azd", "azcopy", "oci",
			"ibmcloud", "doctl", "hcloud", "linode-cli", "scw", "openstack", "rclone", "terraform", "tofu",
			"terragrunt", "pulumi", "serverless", "sls", "fly", "flyctl", "heroku", "vercel", "netlify", "wrangler",
			"railway", "firebase", "supabase",
		},
	},
	{
		set: Database,
		programs: wild.Set{
			"psql", "pgcli", "pg_dump", "pg_dumpall", "pg_restore", "createdb", "dropdb", "createuser", "dropuser",
			"mysql", "mysqladmin", "mysqldump", "mariadb", "mariadb-*", "mycli", "sqlite", "sqlite3", "litecli",
			"duckdb", "sqlcmd", "sqlplus", "usql", "snowsql", "bq", "clickhouse", "clickhouse-client", "cockroach",
			"cqlsh", "turso", "redis-cli", "valkey-cli", "keydb-cli", "mongo", "mongosh", "mongodump", "mongorestore",
			"influx", "etcdctl",
		},
	},
	{
		set: Privilege,
		programs: wild.Set{
			"sudo", "sudo-rs", "sudoedit", "su", "doas", "pkexec", "run0", "runuser", "gosu", "su-exec", "sg",
			"newgrp", "setpriv",
		},
	},
	{
		set: ComputerUse,
		programs: wild.Set{
			"xdotool", "ydotool", "dotool", "wtype", "xte", "xvkbd", "wmctrl", "cliclick", "osascript",
			"screencapture", "scrot", "grim", "maim", "gnome-screenshot",
		},
	},
}

// globalValues are the options, before a subcommand, that take the next word.
var globalValues = wild.Set{
	"-C", "-c", "-o", "-t", "-w", "--git-dir", "--work-tree", "--namespace", "--prefix", "--cwd", "--dir",
	"--directory", "--filter", "--workspace", "--project", "--registry", "--python", "--config",
	"--manifest-path",
}

// Of returns the toolsets that a command belongs to. A wrapper's payload is a
// command of its own.
func Of(argv []string) (sets []Name) {
	if len(argv) == 0 {
		return nil
	}
	name := strings.TrimSuffix(strings.ToLower(path.Base(argv[0])), ".exe")
	if i := slices.Index(argv, "-m"); i > 0 && strings.HasPrefix(name, "python") {
		return Of(argv[i+1:])
	}
	p := args.Spec{Values: globalValues}.Parse(argv[1:])
	if len(argv) == 2 && p.Has("--version", "--help") {
		return nil
	}
	// Rustup's +toolchain is not a subcommand.
	p.Operands = slices.DeleteFunc(slices.Clone(p.Operands), func(w string) bool { return strings.HasPrefix(w, "+") })
	for _, m := range members {
		if m.programs.Has(name) && (m.verbs == nil || m.verbs.Has(p.Operand(0))) {
			sets = append(sets, m.set)
		}
	}
	if set := byArguments(name, &p); set != "" {
		sets = append(sets, set)
	}
	return sets
}

// byArguments covers the programs for which one subcommand does not decide.
func byArguments(name string, p *args.Parsed) Name {
	switch {
	case name == "rsync" && slices.ContainsFunc(p.Operands, namesHost):
		return Network
	case name == "git" && reachesRemote(p):
		return GitRemote
	case managesPackages(name, p):
		return Packages
	}
	return ""
}

// namesHost reports whether a word has the form host:path.
func namesHost(word string) bool {
	host, _, hasColon := strings.Cut(word, ":")
	return hasColon && !strings.Contains(host, "/")
}

func reachesRemote(git *args.Parsed) bool {
	if git.Operand(0) == "archive" {
		return git.Has("--remote")
	}
	return wild.OneOf(git.Operand(0)+" "+git.Operand(1),
		"remote?update", "remote?prune", "submodule?update", "submodule?add", "lfs?pu*", "lfs?fetch", "subtree?pu*")
}

func managesPackages(name string, p *args.Parsed) bool {
	switch name {
	case "yarn", "bundle":
		return len(p.Operands) == 0
	case "npx":
		return p.Has("-y", "--yes", "-p", "--package")
	case "dpkg":
		return p.Has("-i", "-r", "-P", "--install", "--remove", "--purge")
	case "rpm":
		return p.Has("-i", "-U", "-F", "-e", "--install", "--upgrade", "--erase") && !p.Has("-q", "--query")
	case "pacman":
		// With -R, -s means "and what it needed".
		looks := p.Has("-i", "--info", "--search") || p.Has("-s") && !p.Has("-R")
		return p.Has("-S", "-R", "-U", "--sync", "--remove", "--upgrade") && !looks
	}
	return wild.OneOf(name+" "+p.Operand(0)+" "+p.Operand(1),
		"uv?pip?*install", "uv?pip?sync", "uv?python?install",
		"go?mod?download", "go?mod?tidy", "pipx?run?*", "npm?audit?fix")
}
