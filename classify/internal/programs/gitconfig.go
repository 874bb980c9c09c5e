package programs

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

func runGitAlias(proc *Process, alias string, options, rest []string) Status {
	return proc.Follow("git alias "+alias, func() Status {
		if text, isShell := strings.CutPrefix(alias, "!"); isShell {
			proc.Chdir(cmp.Or(repositoryRoot(proc), "."))
			return proc.Exec(slices.Concat([]string{"sh", "-c", text + ` "$@"`, "git"}, rest))
		}
		var configs []string
		for i, w := range options {
			if w == "-c" && i+1 < len(options) {
				configs = append(configs, w, options[i+1])
			}
		}
		return proc.Spawn("git " + opaque.QuoteAll(configs) + " " + alias + " " + opaque.QuoteAll(rest))
	})
}

// repositoryRoot returns the top of the work tree, or "" outside one.
func repositoryRoot(proc *Process) string {
	dir := proc.Disk.Realpath(".")
	if opaque.In(dir) || proc.Disk.IsAway() {
		return opaque.Input
	}
	for ; proc.Disk.Lstat(paths.Child(dir, ".git")) == vfs.Absent; dir = vfs.Dirname(dir) {
		if dir == "/" {
			return ""
		}
	}
	return dir
}

// gitAlias looks an alias up as git does, the most local setting last.
func gitAlias(proc *Process, name string, settings []string) string {
	var alias string
	home := proc.HomeOf("")
	var read func(file string, depth int)
	read = func(file string, depth int) {
		for setting, text := range gitConfig(proc.Disk.Loaded(proc.Disk.ContentOf(file), 1<<20)) {
			if strings.EqualFold(setting, "alias."+name) {
				alias = text
			} else if wild.Match("include*.path", setting) && depth < 4 {
				if rest, ok := strings.CutPrefix(text, "~"); ok {
					text = home + rest
				} else if !strings.HasPrefix(text, "/") {
					text = vfs.Dirname(file) + "/" + text
				}
				read(text, depth+1)
			}
		}
	}
	for _, file := range []string{
		"/etc/gitconfig", cmp.Or(proc.Getenv("XDG_CONFIG_HOME"), home+"/.config") + "/git/config",
		cmp.Or(proc.Getenv("GIT_CONFIG_GLOBAL"), home+"/.gitconfig"), gitDir(proc) + "/config",
	} {
		read(file, 0)
	}
	alias = cmp.Or(proc.Memory.gitAliases[strings.ToLower(name)], alias)
	for _, setting := range settings {
		if k, text, _ := strings.Cut(setting, "="); strings.EqualFold(k, "alias."+name) {
			alias = text
		}
	}
	return alias
}

// gitDir returns the folder that holds the repository's configuration and refs.
func gitDir(proc *Process) string {
	dir := repositoryRoot(proc) + "/.git"
	if proc.Disk.KindOf(dir) == vfs.Regular {
		linked := strings.TrimSpace(strings.TrimPrefix(proc.Disk.QuoteFile(dir), "gitdir:"))
		if !strings.HasPrefix(linked, "/") {
			linked = vfs.Dirname(dir) + "/" + linked
		}
		dir, _, _ = strings.Cut(linked, "/worktrees/")
	}
	return dir
}

// gitConfig yields the settings of a git configuration file.
func gitConfig(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		section := ""
		unquote := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n", `"`, "")
		for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
			line = strings.TrimSpace(line)
			if header, ok := strings.CutPrefix(line, "["); ok {
				section, line, _ = strings.Cut(header, "]")
			}
			if name, text, ok := strings.Cut(line, "="); ok && !wild.OneOf(line, "#*", ";*") {
				if !yield(strings.ToLower(section+"."+strings.TrimSpace(name)), unquote.Replace(strings.TrimSpace(text))) {
					return
				}
			}
		}
	}
}
