package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/snapshot/plan"
	"github.com/hermes-sh/hermes-sh/snapshot/plan/rules"
)

// Each world starts with a text, a SQLite database, a server's data folder and a repository.
var start = []step{
	writes("/text", "a\nb\nc\nd\ne\n"),
	writes("/src/main.c", "int"),
	writes("/app.db", page("first")),
	writes("/data/ibdata1", "\x00 system"),
	writes("/data/orders.ibd", "\x00 orders"),
	writes("/.git/HEAD", "ref: refs/heads/main\n"),
	writes("/.git/index", "\x00 first"),
	writes("/.git/refs/heads/main", "1111"),
	writes("/.git/objects/11/11", "a commit"),
}

// page returns the content of a small database.
func page(text string) string { return fmt.Sprintf("\x00%511s", text) }

type table map[string]struct {
	steps   []step
	options plan.Options
	// commands are those that are taken back, unless all are.
	commands []string
	want     string
}

func (cases table) check(t *testing.T) {
	t.Helper()
	for name, c := range cases {
		if got := newWorld(slices.Concat(start, c.steps)...).inWords(c.options, c.commands...); got != c.want {
			t.Errorf("%s: the plan is %q, want %q", name, got, c.want)
		}
	}
}

var (
	forced         = plan.Options{Options: rules.Options{Force: true}}
	editsFirstLine = agent(writes("/text", "A\nb\nc\nd\ne\n"))
	editsLastLine  = writes("/text", "A\nb\nc\nd\nE\n")
	putsTextBack   = writes("/text", "a\nb\nc\nd\ne\n")
	writesMine     = writes("/text", "mine\n")
)

func TestASessionsOwnChanges(t *testing.T) {
	table{
		"made":          {steps: []step{agent(writes("/new/file", "x"))}, want: "remove /new, remove /new/file"},
		"deleted":       {steps: []step{agent(removes("/src"))}, want: "restore /src, restore /src/main.c"},
		"edited":        {steps: []step{editsFirstLine}, want: "revert /text"},
		"moved":         {steps: []step{agent(moves("/text", "/new"))}, want: "remove /new, restore /text from /new"},
		"made and gone": {steps: []step{agent(writes("/new", "x")), agent(removes("/new"))}},
		"one of two commands": {
			steps: []step{editsFirstLine, agent(removes("/src/main.c"))}, commands: []string{"c2"}, want: "restore /src/main.c",
		},
		"the first of two edits": {
			steps: []step{editsFirstLine, agent(editsLastLine)}, commands: []string{"c1"}, want: "merge /text",
		},
		"a move of what an undone command made": {
			steps:    []step{agent(writes("/new", "x")), agent(moves("/new", "/moved")), wasUndone("c1")},
			commands: []string{"c2"},
			want:     "remove /moved",
		},
		"one path of a deleted folder": {
			steps:   []step{agent(removes("/src"), removes("/text"))},
			options: plan.Options{Paths: []string{"/src/main.c"}},
			want:    "restore /src, restore /src/main.c",
		},
		"a path that is left alone": {
			steps:   []step{agent(removes("/text"))},
			options: plan.Options{LeavesAlone: func(path string) bool { return path == "/text" }},
		},
		"one name of a hard link": {
			steps: []step{hardLinks("/text", "/other"), agent(removes("/text"))}, want: "restore /text from /other",
		},
		"a hard link whose other name is gone": {
			steps: []step{hardLinks("/text", "/other"), agent(removes("/text")), removes("/other")},
			want:  "partly /text, restore /text",
		},
		"a copy that the store has lost": {steps: []step{agent(removes("/src/main.c")), storeLoses("int")}, want: "lost /src/main.c"},
		"an install": {
			steps: []step{writes("/node_modules/a/index.js", "a"), agent(writes("/package-lock.json", "a"))},
			want:  "outdated /node_modules, remove /package-lock.json",
		},
	}.check(t)
}

func TestOtherPeoplesWork(t *testing.T) {
	table{
		"other lines":               {steps: []step{editsFirstLine, editsLastLine}, want: "--merge, conflict /text"},
		"other lines, with --merge": {steps: []step{editsFirstLine, editsLastLine}, options: plan.Options{Merge: true}, want: "merge /text"},
		"the same line":             {steps: []step{editsFirstLine, writesMine}, want: "conflict /text"},
		"the same line, forced":     {steps: []step{editsFirstLine, writesMine}, options: forced, want: "revert /text"},
		"deleted since":             {steps: []step{editsFirstLine, removes("/text")}, want: "conflict /text"},
		"put back by hand":          {steps: []step{agent(removes("/src/main.c")), writes("/src/main.c", "int")}},
		"put back by hand, forced": {
			steps: []step{agent(removes("/src/main.c")), writes("/src/main.c", "int")}, options: forced, want: "touch /src/main.c",
		},
		"copied, and the original moved over the copy": {
			steps: []step{agent(writes("/new", "int")), moves("/src/main.c", "/new")}, want: "conflict /new",
		},
		"replaced by a file with the size and time that it first had": {
			steps: []step{twins("/src/main.c", "/twin", "odd"), agent(writes("/src/main.c", "long")), moves("/twin", "/src/main.c")},
			want:  "conflict /src/main.c",
		},
		"their own version, put back by them": {
			steps: []step{editsFirstLine, writesMine, editsFirstLine, writesMine, editsFirstLine}, want: "conflict /text",
		},
		"put back by hand, and edited again by a command": {
			steps: []step{editsFirstLine, putsTextBack, editsFirstLine}, want: "revert /text",
		},
		"put back by hand, and then edited by both": {
			steps: []step{editsFirstLine, putsTextBack, editsFirstLine, writes("/text", "z\nb\nc\nd\ne\n"), editsFirstLine},
			want:  "conflict /text",
		},
		"edited, and then deleted by a command": {
			steps: []step{editsFirstLine, writesMine, agent(removes("/text"))}, want: "partly /text, restore /text",
		},
		"edited, moved away by a command, and put back by hand": {
			steps: []step{editsFirstLine, writesMine, agent(moves("/text", "/new")), putsTextBack, editsFirstLine},
			want:  "conflict /new, revert /text",
		},
		"edited where it was moved to": {
			steps: []step{agent(moves("/text", "/new")), writes("/new", "mine")}, want: "conflict /new, conflict /text",
		},
		"a moved file that is gone": {steps: []step{agent(moves("/text", "/new")), removes("/new")}, want: "lost /text"},
		"a file in a new folder": {
			steps: []step{agent(writes("/new/file", "x")), writes("/new/mine", "y")}, want: "kept /new, remove /new/file",
		},
		"a link where a folder was": {
			steps: []step{agent(removes("/src/main.c")), removes("/src"), links("/src")}, want: "lost /src/main.c",
		},
	}.check(t)
}

func TestWhatGoesBackWhole(t *testing.T) {
	writesDatabase := agent(writes("/app.db", page("agent")), writes("/app.db-wal", "\x00 log"))
	writesData := agent(writes("/data/ibdata1", "\x00 agent"))
	stages := agent(writes("/.git/index", "\x00 staged"))
	tags := agent(writes("/.git/refs/tags/v1", "1111"))
	clones := agent(writes("/clone/file", "x"), writes("/clone/.git/HEAD", "1111"), writes("/clone/.git/logs/HEAD", "\tclone"))
	addsWorktree := agent(writes("/w/file", "x"), writes("/w/.git", "gitdir"), writes("/.git/refs/heads/w", "1111"),
		writes("/.git/worktrees/w/gitdir", "/w/.git\n"), writes("/.git/worktrees/w/logs/HEAD", "\treset"))
	commits := agent(writes("/.git/objects/22/22", "another"), writes("/.git/refs/heads/main", "2222"), writes("/.git/HEAD", "next"))
	table{
		"a database with its log": {steps: []step{writesDatabase}, want: "remove /app.db-wal, revert /app.db"},
		"a database that is open": {steps: []step{writesDatabase, isBusy("/app.db")}, want: "lost /app.db, lost /app.db-wal"},
		"a database whose log someone wrote to": {
			steps: []step{writesDatabase, writes("/app.db-wal", "\x00 person")}, want: "conflict /app.db, conflict /app.db-wal",
		},
		"a data folder":                  {steps: []step{writesData}, want: "revert /data/ibdata1"},
		"a data folder beneath a server": {steps: []step{writesData, isBusy("/data")}, want: "lost /data"},
		"a data folder with a later write": {
			steps: []step{writesData, writes("/data/orders.ibd", "\x00 person")}, want: "lost /data",
		},
		"a commit stays, and the refs go back": {steps: []step{commits}, want: "revert /.git/HEAD, revert /.git/refs/heads/main"},
		"someone has committed since": {
			steps: []step{commits, writes("/.git/refs/heads/main", "3333")},
			want:  "conflict /.git/HEAD, conflict /.git/refs/heads/main",
		},
		"someone has committed what was staged": {
			steps: []step{stages, writes("/.git/refs/heads/main", "3333")}, want: "conflict /.git/index",
		},
		"someone has left the branch":     {steps: []step{stages, writes("/.git/HEAD", "3333")}, want: "conflict /.git/index"},
		"someone has committed elsewhere": {steps: []step{stages, writes("/.git/refs/heads/other", "3333")}, want: "revert /.git/index"},
		"someone has committed on the branch that was switched to": {
			steps: []step{agent(writes("/.git/HEAD", "ref: refs/heads/other\n")), writes("/.git/refs/heads/other", "3333")},
			want:  "conflict /.git/HEAD",
		},
		"a new tag that someone has packed": {
			steps: []step{tags, removes("/.git/refs/tags/v1"), writes("/.git/packed-refs", "1111 refs/tags/v1\n")},
			want:  "lost /.git/refs/tags/v1",
		},
		"a new tag that someone has deleted": {
			steps: []step{tags, removes("/.git/refs/tags/v1"), writes("/.git/packed-refs", "1111 refs/tags/v10\n")},
			want:  "remove /.git/refs/tags",
		},
		"someone has fetched since":            {steps: []step{agent(writes("/.git/FETCH_HEAD", "1")), writes("/.git/FETCH_HEAD", "2")}},
		"a clone in which someone has stashed": {steps: []step{clones, writes("/clone/.git/refs/stash", "2222")}, want: "conflict /clone"},
		"a clone in which someone has committed": {
			steps: []step{clones, writes("/clone/.git/logs/HEAD", "\tcommit: mine")}, want: "conflict /clone",
		},
		"a worktree in which someone has committed": {
			steps: []step{addsWorktree, writes("/.git/worktrees/w/logs/HEAD", "\tcommit: mine")},
			want:  "conflict /.git/refs/heads/w, conflict /w",
		},
		"a new branch that someone has checked out": {
			steps: []step{agent(writes("/.git/refs/heads/new", "1111")), checksOut("new")}, want: "conflict /.git/refs/heads/new",
		},
		"a new repository with a commit": {
			steps: []step{agent(writes("/src/.git/logs/HEAD", "\tcommit: first"))}, want: "kept /src/.git",
		},
	}.check(t)
}

func TestGoingBackToACheckpoint(t *testing.T) {
	table{
		"whoever edited it":  {steps: []step{checkpoints("/text"), writesMine}, want: "revert /text"},
		"with the same text": {steps: []step{checkpoints("/src/main.c"), writes("/src/main.c", "int")}},
		"a folder that was not there": {
			steps: []step{checkpoints("/new"), writes("/new/deep/file", "x")},
			want:  "remove /new, remove /new/deep, remove /new/deep/file",
		},
		"a hard link": {
			steps: []step{hardLinks("/text", "/other"), checkpoints("/text"), removes("/text")}, want: "restore /text from /other",
		},
		"a hard link whose other name has been edited": {
			steps: []step{hardLinks("/text", "/other"), checkpoints("/text"), removes("/text"), writes("/other", "mine")},
			want:  "partly /text, restore /text",
		},
	}.check(t)
}
