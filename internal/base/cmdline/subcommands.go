package cmdline

import "github.com/spf13/pflag"

// The help is Markdown too, for the man pages: a table is indented by four spaces.

const shellHelp = `hermes-sh judges each command before the real shell runs it. It blocks the
catastrophic, asks about the dangerous, and saves what is about to be destroyed.

    hermes-sh                         an interactive shell
    hermes-sh -c CMD [name [arg...]]  one command; also a script file, or stdin

Options that are not listed here go to the real shell. A refused command exits
126. At the interactive prompt /help lists /undo, /yolo and the rest.`

const shellExamples = `  SHELL=$(command -v hermes-sh) tmux
  hermes-sh --mode manual -c 'make clean'`

func defineJSON(set *pflag.FlagSet, o *Options) { set.BoolVar(&o.JSON, "json", false, "print JSON") }

func defineYes(set *pflag.FlagSet, o *Options) {
	set.BoolVarP(&o.Yes, "yes", "y", false, "do not ask first")
}

func defineConfirming(set *pflag.FlagSet, o *Options) {
	defineYes(set, o)
	set.BoolVar(&o.AskEverywhere, "ask-everywhere", false, "ask on your chat channels too")
}

func defineRestoring(set *pflag.FlagSet, o *Options) {
	defineConfirming(set, o)
	set.BoolVar(&o.Force, "force", false, "replace what someone else has changed too, and what cannot be saved first")
}

var subcommands = []subcommand{
	{
		name:    Run,
		usage:   "[OPTION...] -- PROGRAM [ARG...]",
		summary: "govern an agent and all that it starts",
		help: `Govern an agent and all that it starts. Questions appear over its screen.

On Linux the exec gate judges every program that is executed, whichever shell
starts it, and the journal saves each file before it is changed. Afterwards,
hermes-sh undo --session takes back all that the agent did to the disk.

The sandbox is that of terminal.backend, or else bwrap, where only the project is
writable and credentials are hidden.`,
		examples: `  hermes-sh run -- claude
  hermes-sh run --sandbox -- claude
  hermes-sh run --sandbox --commands-only --no-network -- gemini
  hermes-sh run --mode manual -- codex exec 'fix the tests'`,
		forms:   []form{{needs: "a program, as in `hermes-sh run -- claude`", most: unlimited}},
		governs: true,
		define: func(set *pflag.FlagSet, o *Options) {
			set.SetInterspersed(false)
			set.BoolVar(&o.Sandbox, "sandbox", false, "put it in a sandbox")
			set.BoolVar(&o.NoNetwork, "no-network", false, "cut that sandbox off from the network")
			set.BoolVar(&o.CommandsOnly, "commands-only", false,
				"keep the agent on the host, and sandbox only its shells")
			set.BoolVar(&o.NoExecGate, "no-exec-gate", false, "govern only what comes through $SHELL, PATH and hooks")
		},
	},
	{
		name:    Check,
		usage:   "[OPTION...] [CMD | --files PATH...]",
		summary: "say what would happen to a command, without running it",
		help: `Say what hermes-sh -c would do with CMD, or with the text on stdin. It runs
nothing, asks no one and calls no model.

With --files it reads scripts instead, and prints each finding with its file, line
and column. A folder stands for the shell scripts in it.

Exits 0 for allow, 3 for ask and 4 for block.`,
		examples: `  hermes-sh check 'git push --force'
  hermes-sh check --script --json < deploy.sh
  hermes-sh check --files --sarif scripts > findings.sarif`,
		forms:   []form{{most: unlimited}},
		governs: true,
		define: func(set *pflag.FlagSet, o *Options) {
			defineJSON(set, o)
			set.BoolVar(&o.Script, "script", false, "judge the text as a script file")
			set.BoolVar(&o.Files, "files", false, "judge the scripts that the arguments name")
			set.BoolVar(&o.SARIF, "sarif", false, "with --files, print SARIF 2.1.0")
			set.StringVar(&o.Platform, "platform", "",
				"use the toolsets of `PLATFORM`: interactive, script, cron or an agent")
		},
	},
	{
		name:    Rollback,
		usage:   "[diff] [N] [OPTION...] [-- PATH...]",
		summary: "take the project back to a checkpoint",
		help: `Take the project back to checkpoint N. The newest is 1, and an id from
hermes-sh checkpoints list works too. Files made since go, ignored ones aside.
rollback diff only shows what it would change.

It shows its changes and asks first. hermes-sh redo takes it back. If the
checkpoint no longer holds all of the project, it says so first and exits 1.`,
		examples: `  hermes-sh rollback diff 3 --stat
  hermes-sh rollback 3 -- src/main.go`,
		forms:      []form{{most: 1}, {verb: Diff, most: 1}},
		takesPaths: true,
		define: func(set *pflag.FlagSet, o *Options) {
			defineConfirming(set, o)
			set.BoolVar(&o.Stat, "stat", false, "only count the lines that would change")
			defineJSON(set, o)
		},
	},
	{
		name:    Undo,
		usage:   "[N | ID | --since ID | --session [ID]] [OPTION...] [-- PATH...]",
		summary: "take back a command, or a whole session",
		help: `Take back one command, by the id that hints, review and log print. With --session,
take back all that a session changed, anywhere on the disk; without an id, that is
this project's latest. With --since, take back a command and the rest of its session.
With a number, take back the last N turns that changed something in this worktree.
A turn is a prompt, or a command line where there is none. An id may be a prompt's.

What the session's later commands did to other lines of a text file is kept. A file that
someone else has changed since is a conflict. It is left alone and listed, and the exit
status is 1. With --merge, their edits to other lines are kept in the same way.

It shows its changes and asks first. hermes-sh redo takes the undo back. If it is
interrupted, the same command finishes it.`,
		examples: `  hermes-sh undo --session
  hermes-sh undo --session -- docs notes.md
  hermes-sh undo d2c88536
  hermes-sh undo --since d2c88536 --merge`,
		forms:      []form{{most: 1}},
		takesPaths: true,
		define: func(set *pflag.FlagSet, o *Options) {
			set.StringVar(&o.WholeSession, "session", "", "take back a whole session")
			set.Lookup("session").NoOptDefVal = Latest
			set.StringVar(&o.Since, "since", "", "take back command `ID` and all that its session did after it")
			set.BoolVar(&o.Remote, "remote", false, "also take back what is not on this machine")
			set.BoolVar(&o.Merge, "merge", false, "keep other people's later edits to other lines of a text file")
			defineRestoring(set, o)
		},
	},
	{
		name:     Redo,
		usage:    "[OPTION...]",
		summary:  "take back the last undo or rollback",
		help:     `Take back the last undo or rollback in this project. It shows its changes and asks first.`,
		examples: `  hermes-sh redo`,
		forms:    []form{{}},
		define:   defineRestoring,
	},
	{
		name:    Sessions,
		usage:   "[--all] [--json] | stop [ID]",
		summary: "list the runs, shells and agents that worked here",
		help: `List this project's sessions, newest first. A session is a run, an interactive shell,
or all that one agent process sent through -c or a hook.

sessions stop ends the processes that a session started and that still run, such as a dev
server. Without an id, that is this project's latest session. Each gets SIGTERM, and after
five seconds SIGKILL. It exits 1 if one is left.`,
		examples: `  hermes-sh sessions --all
  hermes-sh sessions stop`,
		forms: []form{{}, {verb: Stop, most: 1}},
		define: func(set *pflag.FlagSet, o *Options) {
			set.BoolVar(&o.All, "all", false, "list those of every project")
			defineJSON(set, o)
		},
	},
	{
		name:    Review,
		usage:   "[ID | --all] [OPTION...]",
		summary: "show what a session did",
		help: `Show what a session did: first what needs attention, then its commands and the files
that it changed. Without an id, that is this worktree's latest session.

With --all, show each session of any project that is running or has not been reviewed,
the worst first. A session counts as reviewed once you have opened it, until it does more.

On a terminal it is a full-screen view that follows what is running. From it you can read
each diff, undo a file, a command or the session, and answer a request that waits.`,
		examples: `  hermes-sh review --all
  hermes-sh review
  hermes-sh review --diff > night.patch
  hermes-sh review d2c88536 --html night.html`,
		forms: []form{{most: 1}},
		define: func(set *pflag.FlagSet, o *Options) {
			defineJSON(set, o)
			set.BoolVar(&o.Patch, "diff", false, "print the project's changes as a patch for git apply")
			defineFull(set, o)
			set.BoolVar(&o.Stat, "stat", false, "print how many lines of each file changed")
			set.StringVar(&o.Page, "html", "", "write one self-contained page to `FILE`")
			set.BoolVar(&o.All, "all", false, "show all the sessions that are running or have not been reviewed")
		},
	},
	{
		name:    Blame,
		usage:   "PATH [--json]",
		summary: "show which sessions changed a file or a folder",
		help: `Show who changed a file or a folder, the latest first: the session, its prompt, the command,
and the undo that would take that change back. The path may be gone. A file is followed
back through its renames.`,
		examples: `  hermes-sh blame src/orders.py`,
		forms:    []form{{needs: "a path", most: 1}},
		define:   defineJSON,
	},
	{
		name:    ShowStatus,
		usage:   "[--json | --prompt]",
		summary: "say whether this shell is governed, and what waits for you",
		help: `Say whether this shell is governed and in which mode, what waits for an answer, and
which session was the latest here.`,
		examples: `  hermes-sh status
  PS1='$(hermes-sh status --prompt) '$PS1`,
		forms: []form{{}},
		define: func(set *pflag.FlagSet, o *Options) {
			defineJSON(set, o)
			set.BoolVar(&o.Prompt, "prompt", false,
				"print a word for a prompt, or nothing in a shell that is not governed")
		},
	},
	{
		name:     Version,
		summary:  "print the version",
		help:     `Print the version.`,
		examples: `  hermes-sh version`,
		forms:    []form{{}},
	},
	{
		name:    Checkpoints,
		usage:   "[VERB] [OPTION...]",
		summary: "list and manage what was saved",
		help: `List and manage what was saved.

    list [--all] [--json]   this project's checkpoints, or every one
    status [--json]         the store's place and size
    prune                   apply the limits now; it also happens by itself
    verify [--json]         read all that is stored, and exit 1 if any is damaged
    repair                  save what is sound in a damaged store
    forget PATH...          purge a file's content
    export ID [NAME]        print a file or a database as it was before a command
    clear [--yes]           delete all of them, and the journal`,
		examples: `  hermes-sh checkpoints list
  hermes-sh checkpoints export c7eabefa shop > shop.sql
  hermes-sh checkpoints forget .env`,
		forms: []form{
			{verb: List}, {verb: Status}, {verb: Prune}, {verb: Verify}, {verb: Repair},
			{verb: Forget, needs: "a path", most: unlimited},
			{verb: Export, needs: "a command's id", most: 2}, {verb: Clear},
		},
		define: func(set *pflag.FlagSet, o *Options) {
			defineJSON(set, o)
			defineYes(set, o)
			set.BoolVar(&o.All, "all", false, "list the checkpoints of every project")
			set.BoolVar(&o.Quick, "quick", false, "let prune leave a hundredth of the space unfreed")
			set.BoolVar(&o.Background, "background", false, "prune quickly, in a detached process")
		},
	},
	{
		name:    Approvals,
		usage:   "[VERB] [OPTION...]",
		summary: "manage standing grants and waiting requests",
		help: `Manage standing grants, and answer the requests that no one has answered.

    list [--json]             standing grants
    revoke ID... | --all      end them
    suggest [--json]          what you keep approving
    pending [--json|--watch]  the requests that wait
    approve ID                let that command through once
    deny ID [REASON...]       refuse it`,
		examples: `  hermes-sh approvals approve 3fa9c1
  hermes-sh approvals deny 3fa9c1 use a new branch`,
		forms: []form{
			{verb: List},
			{verb: Revoke, most: unlimited},
			{verb: Suggest},
			{verb: Pending},
			{verb: Approve, needs: requestID, most: 1},
			{verb: Deny, needs: requestID, most: unlimited},
		},
		define: func(set *pflag.FlagSet, o *Options) {
			defineFull(set, o)
			defineJSON(set, o)
			set.BoolVar(&o.All, "all", false, "revoke every grant")
			set.BoolVar(&o.Watch, "watch", false, "have the requests asked here, as they come")
			set.StringVar(&o.Reason, "reason", "", "tell the caller why, in `TEXT`")
		},
	},
	{
		name:    Trust,
		usage:   "[DIR]",
		summary: "let a project's .hermesrc loosen policy",
		help: `A .hermesrc can only tighten policy until it is trusted. Trust covers its exact
path and content, so read it first; editing or moving it withdraws the trust.
Without DIR, the nearest one in this project is meant.`,
		examples: `  less .hermesrc && hermes-sh trust`,
		forms:    []form{{most: 1}},
	},
	{
		name:     Untrust,
		usage:    "[DIR]",
		summary:  "withdraw the trust in a .hermesrc",
		help:     `Let a .hermesrc only tighten policy again. Without DIR, the nearest one is meant.`,
		examples: `  hermes-sh untrust`,
		forms:    []form{{most: 1}},
	},
	{
		name:    Log,
		usage:   "[OPTION...] | verify [--json] | export",
		summary: "show the record of decisions",
		help: `Show the record of findings, decisions and checkpoints, oldest first.

log verify checks the chain of hashes, and exits 1 if a record was changed or is missing.
log export sends what has not been exported yet, and exits 1 if that fails. It
also happens by itself, in the background.`,
		examples: `  hermes-sh log --verdict denied --since 1d
  hermes-sh log --summary
  hermes-sh log verify`,
		forms: []form{{}, {verb: Verify}, {verb: Export}},
		define: func(set *pflag.FlagSet, o *Options) {
			set.StringVar(&o.Verdict, "verdict", "", "only this `VERDICT`: allowed, denied or blocked")
			set.StringVar(&o.By, "by", "", "`WHO` decided: rule, grant, checkpoint, "+
				"model, person, timeout, no-one, mode, cron, session or agent-prompt")
			set.StringVar(&o.Rule, "rule", "", "only rules that match a `GLOB`, such as 'git.*'")
			set.StringVar(&o.Session, "session", "", "only the interactive shell or run with this `ID`")
			set.StringVar(&o.Dir, "dir", "", "only commands that ran in or beneath `DIR`")
			set.StringVar(&o.Since, "since", "", "only since `WHEN`, such as 90m, 2d or 2026-01-31")
			set.IntVarP(&o.Limit, "limit", "n", 0, "only the last `N`")
			set.BoolVarP(&o.Follow, "follow", "f", false, "keep showing new records")
			defineFull(set, o)
			set.BoolVar(&o.Summary, "summary", false, "print counts instead of records")
			set.BoolVar(&o.JSON, "json", false, "print one JSON object to a line")
		},
	},
	{
		name:    Rules,
		usage:   "[--json | --markdown] | test [PACK...]",
		summary: "list the rules",
		help: `List the rules, with the levels in force here.

rules test runs the hits and passes of your own rules: those in force here, or those
of the packs that you name. It runs none of those commands, and exits 1 if one fails.`,
		examples: `  hermes-sh rules | grep '^git'
  hermes-sh rules test team/rules.yaml`,
		forms: []form{{}, {verb: Test, most: unlimited}},
		define: func(set *pflag.FlagSet, o *Options) {
			defineJSON(set, o)
			set.BoolVar(&o.Markdown, "markdown", false, "print the reference of the built-in rules")
		},
	},
	{
		name:    Tools,
		usage:   "[--summary | --json]",
		summary: "switch groups of commands off",
		help: `Choose which toolsets (network, packages, git-remote and others) each platform may
use: an interactive shell, a script, a scheduled job, or an agent. A command in a
toolset that is off is blocked in every mode.

Without an option it opens a full-screen picker, which saves to config.yaml.`,
		examples: `  hermes-sh tools
  hermes-sh tools --summary
  hermes-sh check --platform codex 'git push'`,
		forms: []form{{}},
		define: func(set *pflag.FlagSet, o *Options) {
			set.BoolVar(&o.Summary, "summary", false, "show what is in force here, .hermesrc files included")
			set.BoolVar(&o.JSON, "json", false, "show the same as JSON")
		},
	},
	{
		name:    Sandboxes,
		usage:   "[list [--json] | stop NAME... | stop --all]",
		summary: "list and end containers and cloud sandboxes",
		help: `List the containers and the cloud sandboxes that hermes-sh has made from this machine,
or end them. A cloud is asked once this machine has used it.

A disk that container_persistent keeps stays, unless you add --delete.`,
		examples: `  hermes-sh sandboxes
  hermes-sh sandboxes stop --all`,
		forms: []form{{verb: List}, {verb: Stop, most: unlimited}},
		define: func(set *pflag.FlagSet, o *Options) {
			defineJSON(set, o)
			set.BoolVar(&o.All, "all", false, "stop every one")
			set.BoolVar(&o.Delete, "delete", false, "delete a disk that is kept, too")
		},
	},
	{
		name:    Demo,
		summary: "watch a small night, its review and its undo",
		help: `Govern a script that plays an agent, show the review, and take its mistake back.

It needs no agent, no settings and no network. It works in a temporary folder
with a store of its own, and removes both afterwards.`,
		examples: `  hermes-sh demo`,
		forms:    []form{{}},
		define:   func(*pflag.FlagSet, *Options) {},
	},
	{
		name:    Doctor,
		usage:   "[--json]",
		summary: "test each way in",
		help: `Send a harmless command, which a throwaway configuration denies, through each way
in, and report which of them stop it. Also start the sandbox and connect to each
chat channel, if those are set, and show where each setting comes from.

Exits 1 if the configuration, or something that was set up, is broken.`,
		examples: `  hermes-sh doctor`,
		forms:    []form{{}},
		define:   defineJSON,
	},
	{
		name:    Init,
		usage:   "[AGENT [--system] [--remove] | SERVICE [--api-url URL]]",
		summary: "install the hook of an agent, or set up your phone",
		help: `Install the hook of an agent in its user settings, and keep everything else there.
Without a name, do so for each agent on PATH. It can be run again at any time.

The agents are claude-code, codex, gemini, opencode, copilot, qwen-code, crush,
cline, droid, cursor, goose and hermes-agent.

With telegram, discord, slack or ntfy, set that service up to get your questions.`,
		examples: `  hermes-sh init claude-code
  hermes-sh init claude-code --remove
  hermes-sh init telegram`,
		forms: []form{{most: 1}},
		define: func(set *pflag.FlagSet, o *Options) {
			set.BoolVar(&o.Remove, "remove", false, "take the hook out again")
			set.BoolVar(&o.System, "system", false, "use the agent's managed settings, which hold for every user")
			set.StringVar(&o.APIURL, "api-url", "", "the `URL` of a service that you host yourself")
		},
	},
	{
		name:    Uninstall,
		usage:   "[--system] [--purge] [--yes]",
		summary: "take out the hooks and links, before the program goes",
		help: `Show what init has set up, and then remove it: each agent's hook, and the links named
as shells. Also say how to restore a login shell, and which files are the program.

Checkpoints, the journal and the log stay, unless you add --purge.`,
		examples: `  hermes-sh uninstall
  sudo hermes-sh uninstall --system --yes`,
		forms: []form{{}},
		define: func(set *pflag.FlagSet, o *Options) {
			defineYes(set, o)
			set.BoolVar(&o.System, "system", false, "take the hooks out of the agents' managed settings too")
			set.BoolVar(&o.Purge, "purge", false, "delete checkpoints, the journal and the log too")
		},
	},
	{
		name:    Hook,
		usage:   "AGENT",
		summary: "answer the hook of an agent",
		help: `Answer the pre-tool hook of an agent, whose payload is on stdin. Exits 0 to allow,
and 2 with the reason on stderr to refuse. hermes-sh init AGENT sets this up.`,
		examples: `  echo '{"tool_name":"Bash","tool_input":{"command":"ls"}}' | hermes-sh hook claude-code`,
		forms:    []form{{most: 1}},
	},
}

const requestID = "an id from `hermes-sh approvals pending`"

func defineFull(set *pflag.FlagSet, o *Options) {
	set.BoolVar(&o.Full, "full", false, "shorten and fold nothing: show each command with the agent's wrapper")
}
