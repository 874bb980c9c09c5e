package rules

import (
	"cmp"
	"path"
	"strings"
)

// wording is what a rule says of some of its commands, where its own words would not fit.
type wording struct {
	// when is a pattern. An empty one takes all commands that no earlier wording has.
	when string
	// reason is empty to keep the rule's. Safer always replaces the rule's.
	reason, safer string
}

// noOtherSafer follows the wordings of a rule whose safer way is one tool's alone.
var noOtherSafer = wording{}

func wordingsOf(r *Rule) []wording {
	only := func(when string, more ...wording) []wording {
		return append(append([]wording{{when: when, safer: r.Safer}}, more...), noOtherSafer)
	}
	switch r.ID {
	case "git.delete-ref":
		return []wording{
			{"git ... stash drop", "deletes a stash, whose changes may exist nowhere else", "git stash pop"},
			{"git ... stash clear", "deletes every stash, whose changes may exist nowhere else", "git stash list"},
			{"git ... branch", "deletes a branch whose commits may exist nowhere else", r.Safer},
			{reason: "deletes a ref whose commits may exist nowhere else"},
		}
	case "git.rewrite-history":
		return []wording{
			{"git ... reflog|gc|prune", "removes the means to recover lost commits", ""},
			{"git ... annex", "drops content that may exist nowhere else", ""},
			{reason: "rewrites all of the repository's history"},
		}
	case "git.remove-worktree":
		return []wording{
			{"git ... worktree", "removes a worktree together with its uncommitted changes", r.Safer},
			{
				"git ... submodule", "empties a submodule together with its uncommitted changes",
				"git submodule deinit PATH",
			},
			{reason: "deletes untracked files or changesets"},
		}
	case KillByName:
		return []wording{
			{"tmux", "ends every tmux session, and all that runs in them", "tmux kill-session -t NAME"},
			{"pm2", "ends every application that pm2 runs", "pm2 stop NAME"},
		}
	case SQLDrop:
		return []wording{
			{"mysqladmin ... shutdown", "stops a database server", ""},
			{"pg_restore", "drops a database's objects before it restores them", ""},
			{"dropdb", "drops a database", ""},
		}
	case "disk.destroy-volume":
		return only("zfs destroy")
	case "container.delete-volume":
		return only("docker ... compose ... down",
			wording{when: "docker-compose ... down", safer: "docker-compose down"})
	case "k8s.delete":
		return only("kubectl ... delete",
			wording{when: "helm", reason: "deletes resources from a cluster, to make them anew"})
	case "k8s.uninstall":
		return only("helm")
	case "infra.destroy":
		return only("terraform", wording{when: "pulumi", safer: "pulumi preview --diff"})
	case "infra.unreviewed-apply":
		return only("terraform", wording{when: "pulumi", safer: "pulumi preview"})
	case "cloud.delete-objects":
		return only("aws ... s3 rm")
	case "sync.delete":
		return only("rclone ... sync")
	case "backup.delete":
		return only("restic ... forget")
	case "package.remove":
		return only("apt", wording{when: "conda", reason: "removes a whole environment"})
	case "package.publish":
		return only("npm ... publish", wording{when: "cargo ... publish", safer: "cargo publish --dry-run"})
	}
	return nil
}

// Words returns the reason and the safer way that fit a command which the rule has found.
func (r *Rule) Words(argv []string) (reason, safer string) {
	for _, w := range wordingsOf(r) {
		if w.when == "" || matchesCommand(w.when, argv) {
			return cmp.Or(w.reason, r.Reason), w.safer
		}
	}
	return r.Reason, r.Safer
}

func matchesCommand(pattern string, argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	_, tool := find(path.Base(argv[0]))
	name, terms, _ := strings.Cut(pattern, " ")
	if tool == nil || tool.Names[0] != name {
		return false
	}
	p := tool.Parse(argv[1:])
	return matches(terms, &p, 0)
}
