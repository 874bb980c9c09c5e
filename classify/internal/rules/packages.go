package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

var packages = Family{
	Name:     "Package removal and publishing",
	Complete: true,
	Tools: []Tool{
		{
			Names: []string{"apt", "apt-get", "aptitude"},
			Inert: []string{"-s", "--simulate", "--dry-run", "--just-print", "--no-act"},
			Spec:  args.Spec{Values: []string{"-o", "-t", "-c"}},
		},
		{Names: []string{"dpkg"}, Inert: []string{"--dry-run", "--no-act", "--simulate"}},
		{Names: []string{"dnf", "yum", "zypper", "microdnf"}, Inert: []string{"--assumeno", "--dry-run"}},
		{Names: []string{"rpm"}, Inert: []string{"--test"}},
		{Names: []string{"pacman", "yay", "paru"}, Inert: []string{"-p", "--print"}},
		{Names: []string{"apk"}, Inert: []string{"-s", "--simulate"}},
		{Names: []string{"snap", "flatpak"}},
		{Names: []string{"brew"}, Inert: []string{"-n", "--dry-run"}},
		{Names: []string{"conda", "mamba", "micromamba"}, Inert: []string{"-d", "--dry-run"}},
		{
			Names: []string{"npm", "pnpm", "yarn", "bun"},
			Inert: []string{"--dry-run", "-h"},
			Spec: args.Spec{
				Values:   []string{"--prefix", "-w", "--workspace", "--filter", "-C", "--cwd", "--registry", "--tag"},
				Switches: []string{"-g", "-s", "--silent"},
			},
		},
		{Names: []string{"cargo"}, Inert: []string{"--dry-run", "-n"}},
		{Names: []string{"gem"}},
		{Names: []string{"twine"}},
		{Names: []string{"poetry", "uv", "hatch", "flit", "pdm"}, Inert: []string{"--dry-run"}},
		{Names: []string{"mvn", "mvnw"}},
		{Names: []string{"gradle", "gradlew"}, Inert: []string{"-m", "--dry-run"}},
		{Names: []string{"dotnet", "nuget"}},
		{Names: []string{"lerna", "changeset", "vsce"}},
	},
	Rules: []Rule{
		{
			ID:     "package.remove",
			Traits: onSystem,
			Reason: "removes software from the whole machine",
			Safer:  "apt-get --simulate remove PACKAGE",
			When: []string{
				"apt remove|purge|autoremove|autopurge",
				"dpkg -r|-P|--remove|--purge", "dnf remove|erase|autoremove|rm",
				"rpm -e|--erase", "pacman -R|--remove", "apk del", "snap remove|uninstall", "brew uninstall|remove|rm",
				"conda env remove", "conda remove --all",
			},
			Hits:   []string{"apt-get -y purge openssh-server", "pacman -Rns linux", "brew uninstall postgresql"},
			Passes: []string{"apt-get install -y jq", "npm uninstall left-pad", "pip uninstall -y requests"},
		},
		{
			ID:     "package.publish",
			Traits: onService,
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
