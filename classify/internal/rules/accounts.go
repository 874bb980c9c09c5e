package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

// AccountChange is raised by the classifier itself too, where it matters whose account it is.
const AccountChange ID = "account.change"

var accounts = Family{
	Name:     "Accounts and firewall",
	Complete: true,
	Tools: []Tool{
		{Names: []string{"userdel", "deluser", "groupdel", "delgroup"}, Inert: []string{"-h"}},
		{
			Names: []string{"usermod"},
			Spec:  AccountOptions,
		},
		{Names: []string{"useradd"}, Spec: AccountOptions},
		{Names: []string{"passwd"}, Inert: []string{"-S", "--status"}},
		{Names: []string{"chpasswd"}},
		{Names: []string{"gpasswd"}},
		{Names: []string{"adduser"}},
		{Names: []string{"visudo"}, Inert: []string{"-c", "--check"}},
		{
			Names: []string{"iptables", "ip6tables", "iptables-nft", "iptables-legacy", "ebtables"},
			Spec:  args.Spec{Style: args.GNU, Values: []string{"-t", "--table"}},
		},
		{Names: []string{"nft"}, Inert: []string{"-c", "--check"}},
		{Names: []string{"ufw"}, Inert: []string{"--dry-run"}},
		{Names: []string{"firewall-cmd"}},
	},
	Rules: []Rule{
		{
			ID:     AccountChange,
			Traits: onSystem,
			Reason: "removes or locks an account, or changes its password or privileges",
			When: []string{
				"userdel|visudo", "passwd -d|-l|-e|--delete|--lock|--expire", "usermod -L|--lock|-e|--expiredate",
				"usermod|useradd -G|--groups|-g|--gid=*sudo*|*wheel*|*admin*|root|root,*|*,root|*,root,*|0",
				"usermod|useradd -u|--uid=0",
				"gpasswd|adduser +sudo|wheel|admin",
			},
			Hits: []string{
				"userdel -r alice", "usermod -aG sudo bob", "passwd -d root",
				"echo root:x | chpasswd", "useradd -ou 0 toor",
			},
			Passes: []string{"id alice", "passwd -S alice", "usermod -aG dialout dev"},
		},
		{
			ID:     "firewall.change",
			Traits: onSystem,
			Reason: "removes firewall rules or changes its default policy",
			When: []string{
				"iptables -F|--flush|-X|--delete-chain|-P|--policy|-D|--delete",
				"iptables -A|-I|--append|--insert +drop|reject !-s|--source|--dport", "nft flush*|delete*|destroy*",
				"ufw disable|reset|delete|default", "firewall-cmd --panic-on|--remove-*|--set-default-zone",
			},
			Hits:   []string{"iptables -F", "ufw disable", "nft flush ruleset"},
			Passes: []string{"iptables -L -n", "ufw status"},
		},
	},
}

// AccountOptions are those of useradd and usermod.
var AccountOptions = args.Spec{Style: args.GNU, Values: []string{
	"-G", "--groups", "-p", "--password", "-s", "--shell", "-g", "--gid",
	"-d", "--home", "-u", "--uid", "-c", "--comment", "-l", "--login",
}}
