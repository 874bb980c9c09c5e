package programs

import (
	slashed "path"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// NameOf is the name by which a program is judged.
func NameOf(word string) string {
	name := strings.ToLower(slashed.Base(word))
	return strings.TrimSuffix(name, ".exe")
}

// Lookup returns the handler of a program whose effect takes more than a
// rule's patterns to judge, or nil.
func Lookup(name string) Handler {
	switch name {
	case "true", "sleep", "sync", "clear":
		return func(*Process, []string) Status { return success }
	case "false":
		return func(*Process, []string) Status { return failure }
	case "kill":
		return Kill
	case "wc", "du", "df", "stat", "file", "date", "id", "whoami", "uname", "hostname", "diff", "cmp", "man", "less",
		"more", "tree", "nproc", "getconf", "tput":
		return Reader
	case "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum":
		return checksum
	case "ls":
		return ls
	case "cat":
		return cat
	case "grep", "egrep", "fgrep", "rg", "head", "tail", "sort",
		"uniq", "cut", "tac", "paste", "pv", "envsubst", "jq", "yq":
		return filter
	case "base64", "base32", "basenc", "xxd", "rev", "tr", "uudecode", "zcat", "gunzip", "gzip", "bzcat", "bunzip2",
		"xzcat", "unxz", "xz", "zstd", "zstdcat", "openssl":
		return decoder
	case "dirname", "basename", "realpath", "readlink":
		return pathTool
	case "which", "whereis":
		return Which
	case "seq":
		return seq
	case "mktemp":
		return mktemp
	case "printenv":
		return printenv
	case "pgrep", "pidof", "ps":
		return pgrep

	case "rm", "grm", "srm", "unlink", "rmdir":
		return rm
	case "rimraf", "del-cli":
		return rimraf
	case "trash", "trash-put":
		return trash
	case "shred", "gshred":
		return shred
	case "mv", "gmv", "cp", "gcp", "install", "ginstall":
		return copyOrMove
	case "ln":
		return ln
	case "mkdir", "touch":
		return create
	case "tee", "sponge":
		return tee
	case "truncate":
		return truncate
	case "dd", "gdd", "dcfldd":
		return dd
	case "sed", "gsed":
		return sed
	case "awk", "gawk", "mawk":
		return awk
	case "find", "gfind":
		return find
	case "fd", "fdfind":
		return fd
	case "rsync", "scp":
		return rsync
	case "tar", "gtar", "bsdtar":
		return tar
	case "unzip":
		return unzip
	case "ssh-keygen":
		return sshKeygen
	case "chmod", "chown", "chgrp", "chattr":
		return permissions
	case "passwd", "chpasswd", "usermod":
		return changeLogin
	case "setfacl":
		return setfacl
	case "vi", "vim", "nvim", "nano", "emacs", "ed", "ex", "code", "sudoedit", "micro", "hx", "patch":
		return editor
	case "mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "wipefs", "blkdiscard", "fdisk", "sfdisk", "cfdisk", "gdisk",
		"sgdisk", "parted",
		"cryptsetup", "pvcreate", "badblocks", "hdparm", "nvme", "ddrescue",
		"nwipe", "scrub", "wipe", "sg_format", "sg_sanitize",
		"f3probe", "make-bcache", "flash_erase", "ubiformat", "woeusb", "bmaptool", "sedutil-cli":
		return diskTool

	case "sh", "bash", "dash", "ash", "ksh", "mksh", "rbash", "zsh", "fish", "csh", "tcsh":
		return shellProgram
	case "hermes-sh":
		return hermes
	case "env":
		return env
	case "sudo", "doas", "pkexec", "run0":
		return sudo
	case "su", "runuser", "script", "sg", "flock", "nix-shell":
		return commandOption
	case "xargs", "gxargs":
		return xargs
	case "parallel":
		return parallel
	case "watch":
		return watch
	case "at", "batch":
		return func(proc *Process, _ []string) Status { return proc.Spawn(proc.Stdin()) }
	case "osascript":
		return osascript
	case "crontab":
		return crontab
	case "ssh", "autossh":
		return ssh
	case "tmux":
		return tmux
	case "screen":
		return screen
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		return docker
	case "kubectl", "oc":
		return kubectl
	case "npm", "pnpm", "yarn", "bun":
		return npm
	case "npx", "bunx", "pnpx", "uvx":
		return npx
	case "dotnet":
		return dotnet
	case "git":
		return git

	case "curl":
		return curl
	case "wget":
		return wget
	case "http", "https", "xh", "xhs":
		return httpie
	case "gh", "glab":
		return forge
	case "nc", "ncat", "netcat", "socat", "telnet", "mail", "sendmail":
		return netcat
	case "aws", "gsutil", "gcloud", "rclone", "az":
		return cloudCLI

	case "psql", "pgcli", "mysql", "mariadb", "mycli", "sqlite3",
		"sqlite", "duckdb", "sqlcmd", "clickhouse", "clickhouse-client",
		"cockroach", "cqlsh", "usql", "snowsql", "sqlplus", "bq", "wrangler", "turso":
		return sqlClient
	case "pg_ctl":
		return pgCtl
	case "redis-cli", "valkey-cli", "keydb-cli":
		return redis
	case "mongo", "mongosh":
		return mongo
	case "node", "nodejs", "deno", "tsx", "ts-node", "perl", "ruby", "php":
		return interpret
	}
	switch {
	case strings.HasPrefix(name, "python") && strings.Trim(name[6:], "0123456789.") == "", name == "pypy3":
		return interpret
	case strings.HasPrefix(name, "mkfs.") || strings.HasPrefix(name, "newfs"):
		return diskTool
	case strings.HasPrefix(name, "git-") &&
		wild.OneOf(name[4:], "push", "reset", "clean", "checkout", "restore", "switch", "branch", "stash", "rm",
			"reflog", "gc", "prune", "worktree", "update-ref", "filter-branch",
			"bisect", "submodule", "subtree", "sparse-checkout"):
		return func(proc *Process, words []string) Status {
			return proc.Exec(append([]string{"git", name[4:]}, words...))
		}
	}
	if w := wrapperNamed(name); w != nil {
		return w.run
	}
	return nil
}
