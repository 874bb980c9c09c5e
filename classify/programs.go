package classify

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// handler interprets one command, given the words after its name.
type handler func(sh *shell, words []string) outcome

// program returns the handler of a program whose effect takes more than a
// rule's patterns to judge, or nil.
func program(name string) handler {
	switch name {
	case "true", "sleep", "sync", "clear":
		return func(*shell, []string) outcome { return success }
	case "false":
		return func(*shell, []string) outcome { return failure }
	case "echo", "printf", "pwd", "test", "[", "kill":
		return builtin(name, Bash)
	case "wc", "du", "df", "stat", "file", "date", "id", "whoami", "uname", "hostname", "diff", "cmp", "man", "less", "more", "tree", "nproc", "getconf", "tput":
		return (*shell).reader
	case "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum":
		return (*shell).checksum
	case "ls":
		return (*shell).ls
	case "cat":
		return (*shell).cat
	case "grep", "egrep", "fgrep", "rg", "head", "tail", "sort", "uniq", "cut", "tac", "paste", "pv", "envsubst", "jq", "yq":
		return (*shell).filter
	case "base64", "base32", "basenc", "xxd", "rev", "tr", "uudecode", "zcat", "gunzip", "gzip", "bzcat", "bunzip2", "xzcat", "unxz", "xz", "zstd", "zstdcat", "openssl":
		return (*shell).decoder
	case "dirname", "basename", "realpath", "readlink":
		return (*shell).pathTool
	case "which", "whereis":
		return (*shell).which
	case "seq":
		return (*shell).seq
	case "mktemp":
		return (*shell).mktemp
	case "printenv":
		return (*shell).printenv
	case "pgrep", "pidof", "ps":
		return (*shell).pgrep

	case "rm", "grm", "srm", "unlink", "rmdir":
		return (*shell).rm
	case "rimraf", "del-cli":
		return (*shell).rimraf
	case "trash", "trash-put":
		return (*shell).trash
	case "shred", "gshred":
		return (*shell).shred
	case "mv", "gmv", "cp", "gcp", "install", "ginstall":
		return (*shell).copyOrMove
	case "ln":
		return (*shell).ln
	case "mkdir", "touch":
		return (*shell).create
	case "tee", "sponge":
		return (*shell).tee
	case "truncate":
		return (*shell).truncate
	case "dd", "gdd", "dcfldd":
		return (*shell).dd
	case "sed", "gsed":
		return (*shell).sed
	case "awk", "gawk", "mawk":
		return (*shell).awk
	case "find", "gfind":
		return (*shell).find
	case "fd", "fdfind":
		return (*shell).fd
	case "rsync", "scp":
		return (*shell).rsync
	case "tar", "gtar", "bsdtar":
		return (*shell).tar
	case "unzip":
		return (*shell).unzip
	case "ssh-keygen":
		return (*shell).sshKeygen
	case "chmod", "chown", "chgrp", "chattr":
		return (*shell).permissions
	case "setfacl":
		return (*shell).setfacl
	case "vi", "vim", "nvim", "nano", "emacs", "ed", "ex", "code", "sudoedit", "micro", "hx", "patch":
		return (*shell).edit
	case "mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "wipefs", "blkdiscard", "fdisk", "sfdisk", "cfdisk", "gdisk", "sgdisk", "parted",
		"cryptsetup", "pvcreate", "badblocks", "hdparm", "nvme", "ddrescue":
		return (*shell).diskTool

	case "sh", "bash", "dash", "ash", "ksh", "mksh", "rbash", "zsh", "fish", "csh", "tcsh":
		return (*shell).shellProgram
	case "hermes-sh":
		return (*shell).hermes
	case "env":
		return (*shell).env
	case "sudo", "doas", "pkexec", "run0":
		return (*shell).sudo
	case "su", "runuser", "script", "sg", "flock", "nix-shell":
		return (*shell).commandOption
	case "xargs", "gxargs":
		return (*shell).xargs
	case "parallel":
		return (*shell).parallel
	case "watch":
		return (*shell).watch
	case "at", "batch":
		return func(sh *shell, _ []string) outcome { return sh.spawn(sh.stdin) }
	case "osascript":
		return (*shell).osascript
	case "crontab":
		return (*shell).crontab
	case "ssh", "autossh":
		return (*shell).ssh
	case "tmux":
		return (*shell).tmux
	case "screen":
		return (*shell).screen
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		return (*shell).docker
	case "kubectl", "oc":
		return (*shell).kubectl
	case "npm", "pnpm", "yarn", "bun":
		return (*shell).npm
	case "npx", "bunx", "pnpx", "uvx":
		return (*shell).npx
	case "dotnet":
		return (*shell).dotnet
	case "git":
		return (*shell).git

	case "curl":
		return (*shell).curl
	case "wget":
		return (*shell).wget
	case "http", "https", "xh", "xhs":
		return (*shell).httpie
	case "gh", "glab":
		return (*shell).forge
	case "nc", "ncat", "netcat", "socat", "telnet", "mail", "sendmail":
		return (*shell).netcat
	case "aws", "gsutil", "gcloud", "rclone", "az":
		return (*shell).cloudCLI

	case "psql", "pgcli", "mysql", "mariadb", "mycli", "sqlite3", "sqlite", "duckdb", "sqlcmd", "clickhouse", "clickhouse-client",
		"cockroach", "cqlsh", "usql", "snowsql", "sqlplus", "bq", "wrangler", "turso":
		return (*shell).sqlClient
	case "redis-cli", "valkey-cli", "keydb-cli":
		return (*shell).redis
	case "mongo", "mongosh":
		return (*shell).mongo
	case "node", "nodejs", "deno", "tsx", "ts-node", "perl", "ruby", "php":
		return (*shell).interpreter
	}
	switch {
	case strings.HasPrefix(name, "python") && strings.Trim(name[6:], "0123456789.") == "", name == "pypy3":
		return (*shell).interpreter
	case strings.HasPrefix(name, "mkfs.") || strings.HasPrefix(name, "newfs"):
		return (*shell).diskTool
	case strings.HasPrefix(name, "git-") && wild.OneOf(name[4:], "push", "reset", "clean", "checkout", "restore", "switch", "branch", "stash", "rm", "reflog", "gc", "prune", "worktree", "update-ref", "filter-branch"):
		return func(sh *shell, words []string) outcome {
			return sh.wrapped(append([]string{"git", name[4:]}, words...))
		}
	}
	if w := wrapperNamed(name); w != nil {
		return w.run
	}
	return nil
}

// tool is the name of the program being judged.
func (sh *shell) tool() string { return programName(sh.argv[0]) }
