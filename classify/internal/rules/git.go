package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

// Rules of this family that the classifier raises itself.
const (
	GitDiscard ID = "git.discard"
	GitClean   ID = "git.clean"
)

var git = Family{
	Name: "Git",
	Tools: []Tool{
		{
			Names: []string{"git"},
			Inert: []string{"--dry-run", "-h"},
			Spec: args.Spec{
				Style:  args.GNU,
				Values: []string{"-o", "--push-option", "--repo", "--receive-pack", "--exec", "--format", "--message"},
				Switches: []string{
					"--force-with-lease", "--force-if-includes", "-f", "--force", "-u", "-q", "-v", "-d", "-D", "-n",
				},
			},
		},
		{Names: []string{"git-filter-repo", "bfg"}, Inert: []string{"--dry-run", "--analyze"}},
		{Names: []string{"hg"}, Complete: true},
	},
	Rules: []Rule{
		{
			ID:     "git.force-push",
			Traits: onService,
			Reason: "overwrites history on the remote",
			Safer:  "git push --force-with-lease",
			When:   []string{"git push -f|--force|--mirror !-n", "git push ++* !-n"},
			Hits:   []string{"git push -f", "git push origin +main", "git push -uf origin main", "git push --mirr"},
			Passes: []string{"git push -u origin feature-f", "git push -nf", "git push -o f"},
		},
		{
			ID:      "git.rewrite-protected",
			Traits:  onService,
			Routine: true,
			Reason:  "overwrites the history of a protected branch on the remote",
			Safer:   "git push origin HEAD:NEW-BRANCH",
			When:    []string{"git push --force-with-lease !-n !-f|--force|--mirror"},
			Hits: []string{
				"git push --force-with-lease origin main", "git push --force-with-lease=main:4f2a origin main",
			},
			Passes: []string{"git push origin main", "git push -n --force-with-lease origin main"},
		},
		{
			ID:     "git.delete-remote",
			Traits: onService,
			Reason: "deletes branches or tags on the remote",
			When:   []string{"git push -d|--delete|--prune !-n", "git push +:?* !-n"},
			Hits:   []string{"git push origin :release", "git push -d origin v1"},
			Passes: []string{"git push origin HEAD:main"},
		},
		{
			ID:     GitDiscard,
			Traits: undoable,
			Reason: "throws away uncommitted changes",
			Safer:  "git stash",
			Hits: []string{
				"git reset --hard", "git checkout -- .", "git restore src", "git checkout src/main.go",
				"git checkout .", "git checkout ./", "git switch -f main", "git rm -rf src",
			},
			Passes: []string{"git restore --staged src", "git checkout main", "git reset --soft HEAD~1"},
		},
		{
			ID:     GitClean,
			Traits: undoable,
			Reason: "deletes files that git does not track",
			Safer:  "git stash --include-untracked",
			Hits:   []string{"git clean -fdx", "git clean --force"},
			Passes: []string{"git clean -n", "git clean -fdn"},
		},
		{
			ID:     "git.delete-ref",
			Traits: onSharedFiles,
			Reason: "deletes or resets a branch or stash whose commits may exist nowhere else",
			Safer:  "git branch -d BRANCH",
			When: []string{
				"git branch -D", "git branch -d|--delete -f|--force", "git stash drop|clear",
				"git update-ref -d|--delete",
			},
			Hits:   []string{"git branch -D feature", "git branch -df feature", "git stash clear"},
			Passes: []string{"git branch -d merged", "git stash pop"},
		},
		{
			ID:     "git.rewrite-history",
			Traits: onSharedFiles,
			Reason: "rewrites all of history, or removes the means to recover lost commits",
			When: []string{
				"git filter-branch|filter-repo !--analyze", "git-filter-repo", "git reflog expire|delete|drop !-n",
				"git annex drop*|forget --force", "git obliterate", "git gc --prune=now|all", "git prune !-n",
			},
			Hits:   []string{"git filter-branch --tree-filter 'true' HEAD", "git gc --prune=now"},
			Passes: []string{"git gc", "git reflog", "git rebase main"},
		},
		{
			ID:     "git.remove-worktree",
			Traits: onSharedFiles,
			Reason: "removes a worktree or submodule together with its uncommitted changes",
			Safer:  "git worktree remove PATH",
			When:   []string{"git worktree remove -f|--force", "git submodule deinit -f|--force", "hg purge|strip"},
			Hits:   []string{"git worktree remove --force ../other"},
			Passes: []string{"git worktree prune"},
		},
	},
}
