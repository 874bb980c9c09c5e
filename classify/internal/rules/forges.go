package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

var forges = Family{
	Name: "GitHub and GitLab",
	Tools: []Tool{
		{
			Names: []string{"gh", "glab"},
			Inert: []string{"-h"},
			Spec: args.Spec{
				Values: []string{
					"-R", "--repo", "-X", "--method", "-f", "-F", "-H",
					"--title", "--body", "-t", "-b", "-m", "--visibility",
				},
			},
		},
	},
	Rules: []Rule{
		{
			ID:     "forge.delete",
			Traits: onService,
			Reason: "deletes or gives away something on the forge",
			When: []string{
				"gh repo delete|archive|transfer", "gh repo edit --visibility",
				"gh repo sync --force", "gh pr close -d|--delete-branch",
				"gh release|secret|variable|gist|issue|project|ssh-key|gpg-key|codespace|run|label delete*|remove",
			},
			Hits: []string{
				"gh repo delete acme/app --yes", "gh release delete v1",
				"gh secret delete TOKEN", "gh pr close 7 --delete-branch",
			},
			Passes: []string{
				"gh pr create --title delete", "gh repo view", "gh pr merge --delete-branch", "gh pr close 7",
			},
		},
		{
			ID:     "forge.override",
			Traits: onService,
			Reason: "merges past the checks and reviews that the branch requires",
			Safer:  "gh pr merge --auto",
			When:   []string{"gh pr merge --admin"},
			Hits:   []string{"gh pr merge 7 --squash --admin"},
			Passes: []string{"gh pr merge 7 --squash"},
		},
	},
}
