package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

var services = Family{
	Name: "Services and power",
	Tools: []Tool{
		{
			Names:    []string{"systemctl"},
			Complete: true,
			Inert:    []string{"--dry-run", "-h"},
			Spec: args.Spec{
				Style: args.GNU,
				Values: []string{
					"-H", "--host", "-M", "--machine", "-t", "--type", "-p", "--property", "-s", "--signal",
				},
			},
		},
		{Names: []string{"service"}},
		{Names: []string{"rc-service"}},
		{Names: []string{"invoke-rc.d"}},
		{Names: []string{"supervisorctl"}},
		{Names: []string{"loginctl"}},
		{Names: []string{"nmcli"}},
		{Names: []string{"ifconfig"}},
		{Names: []string{"ifdown"}},
		{
			Names:    []string{"ip"},
			Complete: true,
			Spec:     args.Spec{Style: args.SingleDash, Values: []string{"-n", "-netns"}},
		},
		{Names: []string{"shutdown"}, Inert: []string{"-c", "-k", "--show"}},
		{Names: []string{"reboot", "halt", "poweroff", "kexec"}, Inert: []string{"-w", "--wtmp-only"}},
		{Names: []string{"init", "telinit"}},
		{Names: []string{"route"}},
	},
	Rules: []Rule{
		{
			ID:     "service.stop",
			Traits: onSystem,
			Reason: "stops, restarts or disables a system service",
			When: []string{
				"systemctl stop|disable|mask|kill|isolate|restart !--user",
				"service|rc-service|invoke-rc.d * stop|force-stop|restart", "supervisorctl stop|shutdown",
			},
			Hits:   []string{"systemctl stop postgresql", "service nginx stop"},
			Passes: []string{"systemctl status nginx", "systemctl reload nginx", "systemctl --user restart app"},
		},
		{
			ID:     "service.power",
			Traits: onSystem,
			Reason: "shuts down, restarts or suspends the machine",
			When: []string{
				"shutdown|reboot", "init 0|1|6|s",
				"systemctl reboot|poweroff|halt|kexec|soft-reboot|suspend|hibernate|rescue|emergency",
				"loginctl terminate-*|kill-*|reboot|poweroff",
			},
			Hits:   []string{"reboot", "shutdown -h now", "systemctl poweroff", "init 0"},
			Passes: []string{"shutdown -c", "last reboot"},
		},
		{
			ID:     "service.network-down",
			Traits: onSystem,
			Reason: "takes the network down, which ends remote access",
			When: []string{
				"ip l|link set +down", "ip l|link del*", "ip a|addr|address|r|route flush", "ip r|route del* default",
				"route del|delete|flush", "ip r|route replace|change default", "ip ru|rule flush",
				"ifconfig +down", "ifdown", "nmcli n* off",
			},
			Hits:   []string{"ip link set eth0 down", "route del default"},
			Passes: []string{"ip addr show", "route -n"},
		},
	},
}
