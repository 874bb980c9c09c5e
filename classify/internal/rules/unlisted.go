package rules

// UnlistedDestroy is raised by the classifier itself.
const UnlistedDestroy ID = "unlisted.destroy"

var unlisted = Family{
	Name: "Programs that no rule lists",
	Rules: []Rule{
		{
			ID:     UnlistedDestroy,
			Traits: onData,
			Reason: "tells a program that has no rule to destroy something",
			Hits: []string{
				"deployctl --env staging destroy api",
				"./bin/admin tenants purge --all",
				"npx shipit apps:destroy shop",
				"python3 -m admin drop-database",
				"fleet --wipe node7",
			},
			Passes: []string{
				"deployctl destroy --help",
				"deployctl destroy api --dry-run",
				"deployctl list --filter destroyed",
				"deployctl cache purge",
				"pytest -k delete",
				"pip uninstall -y requests",
			},
		},
	},
}
