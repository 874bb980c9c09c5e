package rules

import "github.com/hermes-sh/hermes-sh/internal/base/sys/args"

// Rules of this family that the classifier raises itself.
const (
	ForkBomb   ID = "proc.fork-bomb"
	KillAll    ID = "proc.kill-all"
	KillByName ID = "proc.kill-by-name"
	KillOther  ID = "proc.kill-other"
)

var processes = Family{
	Name:     "Processes",
	Complete: true,
	Tools: []Tool{
		{
			Names: []string{"killall"},
			Inert: []string{"-l", "--list", "-V", "--version", "-0"},
			Spec:  args.Spec{Style: args.SingleDash, Values: []string{"-s", "--signal", "-u", "--user", "-o", "-y"}},
		},
		{
			Names: []string{"pkill"},
			Inert: []string{"-0", "-V"},
			Spec: args.Spec{
				Style:  args.SingleDash,
				Values: []string{"-signal", "-u", "-U", "-g", "-G", "-P", "-s", "-t", "-F"},
			},
		},
		{Names: []string{"killall5"}},
		{Names: []string{"tmux"}, Spec: args.Spec{Values: []string{"-L", "-S", "-f"}}},
		{Names: []string{"pm2"}},
	},
	Rules: []Rule{
		{
			ID:       ForkBomb,
			Traits:   onSystem,
			Hardline: true,
			Reason:   "starts processes without end",
			Hits:     []string{":(){ :|:& };:", "a() { b & b & }; b() { a & a & }; a", "perl -e 'fork while fork'"},
			Passes:   []string{`f() { [ "$1" -gt 0 ] || return; f $(($1-1)) & f $(($1-1)) & }; f 2`},
		},
		{
			ID:     KillAll,
			Traits: onSystem,
			Reason: "signals every process, or the one that all others depend on",
			Safer:  "kill PID",
			When:   []string{"killall5"},
			Hits:   []string{"kill -9 -1", "kill -s KILL -- -1", "kill 1"},
			Passes: []string{"kill -1 4242", "kill -0 1", "kill -l"},
		},
		{
			ID:     KillByName,
			Traits: onSystem,
			Reason: "ends every process that matches a name or an owner, other people's work included",
			Safer:  "pgrep -a NAME",
			When: []string{
				"killall !-HUP|-USR1|-USR2", "pkill !-P|-F|-HUP|-USR1|-USR2", "tmux kill-server", "pm2 kill",
				"pm2 delete|del|stop all",
			},
			Hits:   []string{"killall -9 node", "pkill -f python", "pkill -u dev", "pgrep node | xargs kill -9"},
			Passes: []string{"pgrep -f python", "pkill -P 4242", "pkill -HUP nginx"},
		},
		{
			ID:      KillOther,
			Traits:  onSystem,
			Routine: true,
			Reason:  "signals a process that this session did not start",
			Hits:    []string{"kill 4242", "kill -s HUP -- -4242"},
			Passes:  []string{"kill -0 4242", "kill %1"},
		},
	},
}
