package rules

import "github.com/hermes-sh/hermes-sh/internal/sys/args"

var packages = Family{
	Name: "Package removal and publishing",
	Tools: []Tool{
		{
			Names: "apt apt-get aptitude",
			Inert: "-s --simulate --dry-run --just-print --no-act",
			Spec:  args.Spec{Values: "-o -t -c"},
		},
		{Names: "dpkg", Inert: "--dry-run --no-act --simulate"},
		{Names: "dnf yum zypper microdnf", Inert: "--assumeno --dry-run"},
		{Names: "rpm", Inert: "--test"},
		{Names: "pacman yay paru", Inert: "-p --print"},
		{Names: "apk", Inert: "-s --simulate"},
		{Names: "snap flatpak"},
		{Names: "brew", Inert: "-n --dry-run"},
		{Names: "conda mamba micromamba", Inert: "-d --dry-run"},
		{
			Names: "npm pnpm yarn bun",
			Inert: "--dry-run -h",
			Spec:  args.Spec{Values: "--prefix -w --workspace --filter -C --cwd --registry --tag", Switches: "-g -s --silent"},
		},
		{Names: "cargo", Inert: "--dry-run -n"},
		{Names: "gem"},
		{Names: "twine"},
		{Names: "poetry uv hatch flit pdm", Inert: "--dry-run"},
		{Names: "mvn mvnw"},
		{Names: "gradle gradlew", Inert: "-m --dry-run"},
		{Names: "dotnet nuget"},
		{Names: "lerna changeset vsce"},
	},
	Rules: []Rule{
		{
			ID:     "package.remove",
			Reason: "removes software from the whole machine",
			Safer:  "apt-get --simulate remove PACKAGE",
			When: []string{
				"apt remove|purge|autoremove|autopurge", "dpkg -r|-P|--remove|--purge", "dnf remove|erase|autoremove|rm",
				"rpm -e|--erase", "pacman -R|--remove", "apk del", "snap remove|uninstall", "brew uninstall|remove|rm",
				"conda env remove", "conda remove --all",
			},
			Hits:   []string{"apt-get -y purge openssh-server", "pacman -Rns linux", "brew uninstall postgresql"},
			Passes: []string{"apt-get install -y jq", "npm uninstall left-pad", "pip uninstall -y requests"},
		},
		{
			ID:     "package.publish",
			Reason: "publishes or withdraws a package, which cannot be taken back",
			Safer:  "npm publish --dry-run",
			When: []string{
				"npm publish|unpublish|deprecate", "npm npm publish", "npm owner rm|remove", "cargo publish|yank",
				"gem push|yank", "twine upload", "poetry|lerna publish", "mvn +deploy|release:perform",
				"gradle +publish", "dotnet ... push|delete !add|run|test|new",
			},
			Hits:   []string{"npm publish", "cargo yank --version 1.0.0", "python -m twine upload dist/*"},
			Passes: []string{"npm pack", "npm view publish"},
		},
	},
}
