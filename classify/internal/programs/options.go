package programs

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file has the options and variables whose value is a command that a program runs.

// commandOptions are those of one program.
type commandOptions struct {
	style args.Style
	// flags take a command.
	flags wild.Set
	// settings take name=value, which is a command if the name is among names.
	settings, names wild.Set
	// variables hold a command.
	variables []string
}

func commandOptionsOf(tool string) (o commandOptions, has bool) {
	switch tool {
	case "rg":
		o.flags = wild.Set{"--pre", "--hostname-bin"}
	case "ag", "ack", "bat", "batcat", "delta", "mysql", "mariadb":
		o.flags = wild.Set{"--pager"}
	case "sort":
		o = commandOptions{style: args.GNU, flags: wild.Set{"--compress-program"}}
	case "split":
		o = commandOptions{style: args.GNU, flags: wild.Set{"--filter"}}
	case "install":
		o.flags = wild.Set{"--strip-program"}
	case "tar", "gtar", "bsdtar":
		o.flags = wild.Set{
			"--to-command", "-I", "--use-compress-program",
			"--rsh-command", "-F", "--info-script", "--new-volume-script",
		}
		o.settings = wild.Set{"--checkpoint-action"}
		o.names = wild.Set{"exec"}
	case "zip":
		o = commandOptions{style: args.SingleDash, flags: wild.Set{"-TT", "-unzip-command"}}
	case "rsync":
		o = commandOptions{flags: wild.Set{"-e", "--rsh"}, variables: []string{"RSYNC_RSH"}}
	case "ssh", "autossh", "scp", "sftp":
		o = commandOptions{
			settings: wild.Set{"-o"},
			names:    wild.Set{"proxycommand", "localcommand", "knownhostscommand"},
		}
	case "git":
		o.flags = wild.Set{
			"--upload-pack", "--receive-pack", "--extcmd", "--open-files-in-pager", "--to-cmd", "--cc-cmd",
			"--tree-filter", "--index-filter", "--msg-filter", "--env-filter", "--commit-filter",
		}
		o.settings = wild.Set{"-c"}
		o.names = wild.Set{
			"core.pager", "core.editor", "core.sshcommand", "core.fsmonitor",
			"core.askpass", "sequence.editor", "diff.external",
			"pager.*", "gpg.program", "*.textconv", "filter.*.clean", "filter.*.smudge", "*tool.*.cmd",
		}
		o.variables = []string{
			"GIT_SSH_COMMAND", "GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_EXTERNAL_DIFF", "PAGER", "EDITOR",
		}
	case "man":
		o = commandOptions{flags: wild.Set{"-P", "--pager"}, variables: []string{"MANPAGER", "PAGER"}}
	case "go":
		o = commandOptions{style: args.SingleDash, flags: wild.Set{"-exec", "-toolexec", "-vettool"}}
	case "wget":
		o.flags = wild.Set{"--use-askpass"}
	case "tcpdump":
		o.flags = wild.Set{"-z"}
	case "fzf", "sk":
		o.flags = wild.Set{"--preview"}
	case "nodemon", "yt-dlp", "youtube-dl":
		o.flags = wild.Set{"--exec"}
	case "hyperfine":
		o.flags = wild.Set{"-p", "--prepare", "-s", "--setup", "-c", "--cleanup", "--conclude"}
	default:
		return o, false
	}
	return o, true
}

// RunsOptions reports whether a program has an option that is a command.
func RunsOptions(tool string) bool {
	_, has := commandOptionsOf(tool)
	return has
}

// FollowOptions judges the commands that a program is given in its options.
func FollowOptions(proc *Process, words []string) {
	o, has := commandOptionsOf(proc.Name)
	if !has {
		return
	}
	p := args.Spec{Style: o.style, Values: slices.Concat(o.flags, o.settings)}.Parse(words)
	commands := p.All(o.flags...)
	for _, setting := range p.All(o.settings...) {
		if end := strings.IndexAny(setting, "= "); end > 0 && o.names.Has(strings.ToLower(setting[:end])) {
			commands = append(commands, setting[end+1:])
		}
	}
	for _, name := range o.variables {
		if proc.IsExported(name) && proc.SetByText(name) {
			commands = append(commands, proc.Getenv(name))
		}
	}
	if proc.Name == "hyperfine" {
		commands = append(commands, p.Operands...)
	}
	for _, command := range commands {
		if proc.Name == "rg" {
			command = opaque.Quote(command) + preprocessed(proc, &p)
		}
		proc.Follow("option "+command, func() Status {
			proc.Capture(func() { proc.WithoutStdin(func() { proc.Spawn(command) }) })
			return either
		})
	}
}

// preprocessed returns the arguments that rg gives its --pre program: each file that it searches.
func preprocessed(proc *Process, p *args.Parsed) string {
	roots := slices.Concat(orHere(p.From(1)), []string{"-type", "f"})
	return " " + opaque.Quote(strings.TrimSpace(proc.Capture(func() { find(proc, roots) })))
}
