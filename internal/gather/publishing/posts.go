package publishing

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// postings are the subcommands of a forge's client that put text or files where others read them.
var postings = wild.Set{
	"gist create", "gist new", "gist edit", "snippet create",
	"issue create", "issue new", "issue comment", "issue edit", "issue note",
	"issue update", "issue close", "pr create", "pr new", "pr comment",
	"pr edit", "pr review", "pr close", "pr merge", "mr create",
	"mr note", "mr update", "release create", "release edit", "release upload", "discussion *", "api *",
}

// forgeFlags take a value that is not published.
var forgeFlags = args.Spec{Style: args.GNU, Values: wild.Set{"-R", "--repo", "--hostname", "--header"}}

func postOf(program string, words []string, dir string) (Publication, bool) {
	p := forgeFlags.Parse(words)
	subcommand := p.Operand(0) + " " + p.Operand(1)
	// A forge's own store of secrets is where they belong.
	if !postings.Has(subcommand) || p.Has("--help", "--dry-run") || wild.Match("api */secrets*", subcommand) {
		return Publication{}, false
	}
	search := func(s *Search) (err error) {
		for i, word := range words {
			// A header has the caller's own credentials.
			if p.Operand(0) == "api" && i > 0 && wild.OneOf(words[i-1], "-H", "--header") {
				continue
			}
			s.InText(word)
			_, value, _ := strings.Cut(word, "=")
			// A release's file may have a label after a hash sign.
			withoutLabel, _, _ := strings.Cut(word, "#")
			for _, name := range []string{withoutLabel, strings.TrimPrefix(value, "@")} {
				err = errors.Join(err, s.readFile(paths.From(dir, name), name))
			}
		}
		for _, path := range s.Inputs {
			err = errors.Join(err, s.readFile(path, strings.TrimPrefix(path, dir+"/")))
		}
		return err
	}
	forge := map[string]string{"gh": "GitHub", "glab": "GitLab"}[program]
	return Publication{To: fmt.Sprintf("%s, by `%s %s`", forge, program, p.Operand(0)), search: search}, true
}
