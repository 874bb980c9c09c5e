package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

var macOS = Family{
	Name:     "macOS",
	Complete: true,
	Tools: []Tool{
		{Names: []string{"diskutil"}},
		{Names: []string{"asr"}},
		{Names: []string{"tmutil"}},
		{Names: []string{"launchctl"}},
		{Names: []string{"defaults"}, Spec: args.Spec{Style: args.SingleDash}},
		{Names: []string{"security"}},
		{Names: []string{"csrutil"}},
		{Names: []string{"spctl"}},
		{Names: []string{"nvram"}},
		{Names: []string{"fdesetup"}},
		{Names: []string{"dscl"}, Spec: args.Spec{Style: args.SingleDash}},
		{Names: []string{"sysadminctl"}, Spec: args.Spec{Style: args.SingleDash}},
		{Names: []string{"tccutil"}},
		{Names: []string{"pfctl"}},
		{Names: []string{"osascript"}, Spec: args.Spec{Values: []string{"-e"}}},
	},
	Rules: []Rule{
		{
			ID:       "macos.erase-disk",
			Traits:   onSystem,
			Hardline: true,
			Reason:   "erases or repartitions a disk",
			When: []string{
				"diskutil erasedisk|erasevolume|zerodisk|randomdisk|secureerase|partitiondisk|reformat " +
					"!ram://*|*<unknown>*",
				"diskutil apfs|ap deletecontainer|deletevolume|erasevolume", "asr restore --erase",
			},
			Hits:   []string{"diskutil eraseDisk APFS Blank disk2"},
			Passes: []string{"diskutil list"},
		},
		{
			ID:     "macos.delete",
			Traits: onSystem,
			Reason: "deletes backups, keychain items, accounts or settings",
			When: []string{
				"tmutil delete*|disable|thinlocalsnapshots", "security delete-*", "defaults delete * $", "dscl -delete",
				"dscl +delete", "sysadminctl -deleteUser", "tccutil reset", "nvram -c", "diskutil erase* +*<unknown>*",
			},
			Hits: []string{
				"tmutil deletelocalsnapshots /", "security delete-keychain login.keychain",
				"defaults delete com.apple.dock",
			},
			Passes: []string{"defaults read com.apple.dock", "tmutil status"},
		},
		{
			ID:     "macos.disable",
			Traits: onSystem,
			Reason: "turns off a protection or a service, or shuts the machine down",
			When: []string{
				"csrutil disable|clear", "spctl --master-disable|--global-disable", "fdesetup disable", "pfctl -d|-F",
				"launchctl unload|bootout|disable|remove|reboot", "osascript -e=*shut?down*|*to?restart*|*empty*trash*",
			},
			Hits:   []string{"csrutil disable", "launchctl bootout system/com.openssh.sshd"},
			Passes: []string{"csrutil status", "launchctl list"},
		},
	},
}
