package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

// Rules of this family that the classifier raises itself.
const (
	SyncDelete ID = "sync.delete"
)

var backups = Family{
	Name: "Sync and backup tools",
	Tools: []Tool{
		{Names: []string{"rclone"}, Inert: []string{"-n", "--dry-run"}},
		{
			Names: []string{"restic"},
			Inert: []string{"-n", "--dry-run"},
			Spec:  args.Spec{Values: []string{"-r", "--repo"}},
		},
		{Names: []string{"borg"}, Inert: []string{"-n", "--dry-run"}},
		{Names: []string{"kopia"}},
		{Names: []string{"duplicity"}, Inert: []string{"--dry-run"}},
		{Names: []string{"mc", "mcli"}, Inert: []string{"--dry-run"}},
		{Names: []string{"timeshift"}},
		{Names: []string{"snapper"}},
	},
	Rules: []Rule{
		{
			ID:     SyncDelete,
			Traits: onData,
			Reason: "deletes files on the other side of a sync",
			Safer:  "rclone sync --dry-run SOURCE DEST",
			When: []string{
				"rclone sync|bisync|purge|delete|deletefile|move|cleanup", "mc rm|rb", "mc mirror --remove",
			},
			Hits:   []string{"rclone sync . remote:b", "rsync -a --delete dist/ host:/srv/app/"},
			Passes: []string{"rclone copy . remote:b", "rsync -a dist/ host:/srv/app/"},
		},
		{
			ID:     "backup.delete",
			Traits: onData,
			Reason: "deletes backups",
			Safer:  "restic forget --dry-run --keep-last 7",
			When: []string{
				"restic forget|prune", "borg delete|prune|repo-delete", "kopia snapshot delete|expire",
				"duplicity remove-*", "timeshift --delete|--delete-all", "snapper delete|rm|remove",
			},
			Hits:   []string{"restic -r b forget --keep-last 1 --prune", "borg delete repo"},
			Passes: []string{"restic snapshots"},
		},
	},
}
