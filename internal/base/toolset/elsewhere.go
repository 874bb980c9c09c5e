package toolset

import (
	"path"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// changing has, for some programs, the subcommands that change another machine or a service.
var changing = []member{
	{programs: wild.Set{"git", "docker", "podman", "helm", "gem"}, verbs: wild.Set{"push"}},
	{
		programs: wild.Set{"npm", "pnpm", "yarn", "cargo", "poetry", "uv"},
		verbs:    wild.Set{"publish", "unpublish", "yank"},
	},
	{programs: wild.Set{"twine"}, verbs: wild.Set{"upload"}},
	{programs: wild.Set{"helm"}, verbs: wild.Set{"install", "upgrade", "uninstall", "rollback"}},
	{programs: wild.Set{"kubectl", "oc"}, verbs: wild.Set{
		"apply", "create", "delete", "patch", "replace", "scale",
		"set", "drain", "cordon", "label", "annotate", "restart", "undo",
	}},
	{programs: wild.Set{"terraform", "tofu", "terragrunt", "pulumi"}, verbs: wild.Set{"apply", "destroy", "up"}},
	{programs: wild.Set{"gh", "glab"}, verbs: wild.Set{"create", "merge", "close", "delete", "edit", "comment"}},
	{
		programs: wild.Set{
			"aws", "gcloud", "az", "doctl", "fly", "flyctl", "vercel", "netlify", "wrangler", "firebase", "cdk",
		},
		verbs: wild.Set{"deploy", "create*", "delete*", "update*", "put*", "terminate*", "rm", "destroy"},
	},
}

// ActsElsewhere reports whether a command is known to change something that is not on this
// machine. That is for telling afterwards what cannot be undone, and decides nothing.
func ActsElsewhere(argv []string) bool {
	if len(argv) < 2 {
		return false
	}
	for _, m := range changing {
		if !m.programs.Has(path.Base(argv[0])) {
			continue
		}
		p := args.Spec{Values: globalValues}.Parse(argv[1:])
		verbs := p.Operands[:min(len(p.Operands), 3)]
		// For these, a later word is not the verb: `git stash push` stays here.
		if wild.OneOf(path.Base(argv[0]), "git", "npm", "pnpm", "yarn", "cargo", "uv") {
			verbs = verbs[:min(len(verbs), 1)]
		}
		if slices.ContainsFunc(verbs, m.verbs.Has) && !p.Has("--dry-run", "--help", "-h") {
			return true
		}
	}
	return false
}
