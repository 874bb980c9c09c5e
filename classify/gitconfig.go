package classify

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

func (sh *shell) runGitAlias(alias string, options, rest []string) outcome {
	return sh.framed("git alias "+alias, nil, func(value) outcome {
		if text, isShell := strings.CutPrefix(alias, "!"); isShell {
			sh.enterDir(cmp.Or(sh.repositoryRoot(), "."), success)
			return sh.wrapped(slices.Concat([]string{"sh", "-c", text + ` "$@"`, "git"}, rest))
		}
		var configs []string
		for i, w := range options {
			if w == "-c" && i+1 < len(options) {
				configs = append(configs, w, options[i+1])
			}
		}
		return sh.spawn("git " + display(configs) + " " + alias + " " + display(rest))
	})
}

// repositoryRoot returns the top of the work tree, or "" outside one.
func (sh *shell) repositoryRoot() string {
	dir := sh.realpath(".")
	if opaque.In(dir) || sh.place == host || sh.place == container {
		return opaque.Input
	}
	for ; sh.lstat(paths.Child(dir, ".git")) == absent; dir = dirname(dir) {
		if dir == "/" {
			return ""
		}
	}
	return dir
}

// gitAlias looks an alias up as git does, the most local setting last.
func (sh *shell) gitAlias(name string, settings []string) string {
	var alias string
	home := sh.homeOf("")
	var read func(file string, depth int)
	read = func(file string, depth int) {
		for setting, text := range gitConfig(sh.loaded(sh.contentOf(file), 1<<20)) {
			if strings.EqualFold(setting, "alias."+name) {
				alias = text
			} else if wild.Match("include*.path", setting) && depth < 4 {
				if rest, ok := strings.CutPrefix(text, "~"); ok {
					text = home + rest
				} else if !strings.HasPrefix(text, "/") {
					text = dirname(file) + "/" + text
				}
				read(text, depth+1)
			}
		}
	}
	for _, file := range []string{
		"/etc/gitconfig", cmp.Or(sh.variable("XDG_CONFIG_HOME").first(), home+"/.config") + "/git/config",
		cmp.Or(sh.variable("GIT_CONFIG_GLOBAL").first(), home+"/.gitconfig"), sh.gitDir() + "/config",
	} {
		read(file, 0)
	}
	alias = cmp.Or(sh.gitAliases[strings.ToLower(name)], alias)
	for _, setting := range settings {
		if k, text, _ := strings.Cut(setting, "="); strings.EqualFold(k, "alias."+name) {
			alias = text
		}
	}
	return alias
}

// gitDir returns the folder that holds the repository's configuration and refs.
func (sh *shell) gitDir() string {
	dir := sh.repositoryRoot() + "/.git"
	if sh.kindOf(dir) == regular {
		linked := strings.TrimSpace(strings.TrimPrefix(sh.quoteFile(dir), "gitdir:"))
		if !strings.HasPrefix(linked, "/") {
			linked = dirname(dir) + "/" + linked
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
