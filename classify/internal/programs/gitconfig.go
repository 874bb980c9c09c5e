package programs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/gitrepo"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
)

func runGitAlias(proc *Process, alias string, options, rest []string) Status {
	return proc.Follow("git alias "+alias, func() Status {
		if text, isShell := strings.CutPrefix(alias, "!"); isShell {
			proc.Chdir(cmp.Or(repository(proc).Root, "."))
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

func repository(proc *Process) gitrepo.Repository { return gitrepo.At(proc.Disk, ".") }

// gitAlias looks an alias up as git does. Given are the values of -c.
func gitAlias(proc *Process, name string, given []string) string {
	return repository(proc).Settings(proc, slices.Concat(proc.Memory.gitAliases, given)).Get("alias." + name)
}
