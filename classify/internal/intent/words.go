package intent

import "github.com/hermes-sh/hermes-sh/internal/base/sys/wild"

// strength is how surely a verb destroys.
type strength int

const (
	none strength = iota
	// weak verbs destroy only when their subject is something that lasts.
	weak
	// plain verbs destroy as a subcommand, but are often a harmless option.
	plain
	strong
)

func strengthOf(verb string) strength {
	switch verb {
	case "destroy", "wipe", "purge", "drop", "delete", "erase",
		"nuke", "obliterate", "expunge", "shred", "teardown", "zap",
		"annihilate", "dropall", "deleteall", "dropdb", "autonuke", "zeroize":
		return strong
	case "remove", "rm", "del", "reset", "terminate", "decommission",
		"deprovision", "deregister", "unregister", "undefine",
		"unpublish", "revoke", "forget", "rmdir":
		return plain
	case "clear", "flush", "prune", "truncate", "empty", "format", "unset",
		"discard", "sanitize", "expire", "kill", "clean", "cleanup",
		"overwrite":
		return weak
	}
	return none
}

// lasting are the things whose loss cannot be made good on this machine.
var lasting = wild.Set{
	"all", "everything", "factory", "data", "db", "database", "databases", "table", "tables", "schema", "collection",
	"collections", "index", "indices", "queue", "queues", "topic",
	"topics", "stream", "streams", "bucket", "buckets", "volume",
	"volumes", "disk", "disks", "drive", "device", "partition",
	"pool", "pools", "snapshot", "snapshots", "backup", "backups",
	"secret", "secrets", "key", "keys", "keyring", "vault",
	"credentials", "account", "accounts", "user", "users", "tenant",
	"tenants", "cluster", "clusters", "instance", "instances", "vm", "vms", "server", "servers", "repo", "repository",
	"history", "messages", "records", "store", "storage", "flash", "eeprom", "nvram", "tpm",
}

// replaceable are the things that can be made or fetched again.
var replaceable = wild.Set{
	"cache", "caches", "cached", "tmp", "temp", "package",
	"packages", "pkg", "plugin", "plugins", "extension", "extensions",
	"addon", "addons", "module", "modules", "dependency",
	"dependencies", "deps", "toolchain", "toolchains", "component",
	"components", "alias", "aliases", "hook", "hooks", "completion", "completions", "theme", "themes", "font", "fonts",
	"unused", "orphans", "imports", "whitespace", "comments",
	"duplicates", "pyc", "build", "dist", "node_modules", "venv",
	"kernelspec", "session", "sessions", "breakpoint",
}

// changingVerbs are harmless unless a flag says otherwise.
var changingVerbs = wild.Set{
	"create", "add", "new", "init", "set", "edit", "update", "start", "deploy", "import", "copy",
}

// harmlessVerbs take a name or a text, so a verb after one of them is no action.
var harmlessVerbs = append(wild.Set{
	"list", "ls", "get", "show", "describe", "view", "inspect", "info",
	"status", "stat", "stats", "log", "logs", "search", "find", "grep",
	"query", "lookup", "count", "help", "man", "doc", "docs", "explain",
	"why", "what", "which", "print", "echo", "cat", "read", "open",
	"diff", "compare", "plan", "preview", "check", "validate",
	"verify", "lint", "test", "tests", "spec", "bench", "can", "generate",
	"gen", "g", "make", "scaffold", "install", "build", "compile",
	"fmt", "commit", "checkout", "switch", "clone", "say", "send", "post",
	"ask", "translate", "define", "tag", "label", "rename", "watch", "monitor", "wait",
}, changingVerbs...)

var negations = wild.Set{
	"no", "not", "undo", "cancel", "prevent", "protection", "protect",
	"policy", "deny", "disallow", "keep", "skip", "on", "after",
	"before", "if",
}

var rehearsalFlags = wild.Set{
	"--help", "-help", "-[?]", "--usage", "--version", "--dry-run*", "-dry-run", "--dry_run", "--dryrun", "--dry",
	"--what-if", "-whatif", "--whatif", "--pretend", "--simulate", "--noop", "--no-op", "--no-act", "--preview",
	"--preview-only", "--plan", "--check", "--list", "--print-only",
}

// actionFlags take a subcommand as their value.
var actionFlags = wild.Set{
	"--action", "--mode", "--op", "--operation", "--command", "--cmd", "--task",
}

// namingFlags take a name or a text.
var namingFlags = wild.Set{
	"-k", "-m", "-t", "-e", "-g", "-o", "-run", "-only*",
	"--name", "--title", "--message", "--body", "--text", "--comment",
	"--description", "--label*", "--tag*", "--filter*", "--grep", "--match*", "--pattern", "--regex*", "--search",
	"--query", "--only", "--skip*", "--include*", "--exclude*", "--ignore*", "--test*", "--spec", "--output", "--out",
	"--type", "--kind", "--event*", "--verb*", "--method", "--status", "--state", "--policy", "--*-policy", "--on-*",
	"--key", "--field*", "--column*", "--prefix", "--suffix", "--branch", "--id", "--value", "--word", "--prompt",
	"--feature*", "--target", "--rule*", "--perm*", "--scope*",
}

// takesText are the programs whose operands are words to look for, to print, or to build from.
var takesText = wild.Set{
	"ag", "ack", "pt", "sift", "ugrep", "zgrep", "*grep", "ast-grep",
	"sg", "fzf", "locate", "plocate", "look", "dict", "tldr", "cheat",
	"apropos", "whatis", "info", "pydoc*", "perldoc", "ri",
	"godoc", "cowsay", "figlet", "toilet", "banner", "say", "espeak*",
	"logger", "notify-send", "wall", "write", "yes", "expr", "column",
	"bat", "batcat", "nl", "fold", "fmt", "comm", "join", "strings",
	"nm", "objdump", "readelf", "gdb", "lldb", "ctags", "cscope",
	"global", "pytest", "py.test", "unittest", "nose*", "tox", "nox",
	"jest", "vitest", "mocha", "ava", "karma", "cypress", "playwright",
	"rspec", "phpunit", "pest", "behave", "cucumber*", "bats",
	"ctest", "gotestsum", "ginkgo", "gcc*", "g++*", "cc", "c++",
	"clang*", "ld", "as", "ar", "rustc", "javac", "tsc", "swiftc", "cmake",
	"meson", "esbuild", "terser", "swc", "webpack", "rollup", "vite",
	"eslint", "prettier", "ruff", "black", "isort", "autoflake",
	"mypy", "pylint", "flake8", "convert", "magick", "mogrify",
	"ffmpeg", "gifsicle", "sox", "pandoc", "zip", "7z*", "exiftool",
	"ping", "dig", "host", "nslookup", "whois", "claude",
	"codex", "gemini", "opencode", "qwen", "aider", "llm", "ollama",
	"cursor-agent", "hermes", "sd", "rename", "zoxide", "z",
}

// managesPackages are the programs that keep what can be installed or set up again.
var managesPackages = wild.Set{
	"pip", "pip[0-9]*", "pipx", "pipenv", "virtualenv", "rustup", "cargo-*", "composer", "bundle", "bundler", "cpan*",
	"luarocks", "opam", "cabal", "stack", "ghcup", "nvm", "fnm",
	"volta", "corepack", "sdk", "asdf", "mise", "pyenv", "rbenv", "goenv",
	"jenv", "tlmgr", "vcpkg", "conan", "spack", "pixi", "julia",
	"r", "rscript", "raco", "nimble", "dart", "flutter", "pod", "swift",
	"port", "pkg", "pkgin", "nix", "nix-env", "nix-store",
	"nix-channel", "guix", "emerge", "xbps-*", "opkg", "eopkg", "choco",
	"scoop", "winget", "fisher", "omf", "ccache", "sccache", "bazel", "buck*", "pre-commit", "jupyter*", "ng",
	"add-apt-repository", "apt-*", "dpkg-*", "debconf*", "ucf", "ucfr", "deb-systemd-*", "update-*", "*-alternatives",
	"install-info", "dkms", "xdg-*", "dh_*", "systemd-tmpfiles", "systemd-sysusers", "py*clean", "ldconfig", "dconf",
	"gsettings", "xrandr", "xinput", "pactl", "bluetoothctl", "tc", "brctl", "bridge", "ifconfig",
}
