package gather

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/keystores"
	"github.com/hermes-sh/hermes-sh/internal/gather/publishing"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/digests"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file gathers which secrets a command would give away.

// KnownSecrets finds the user's secrets. Those that the session knew stay known when their file is moved or changed.
func (g *Gatherer) KnownSecrets(s judgement.Situation) keystores.Known {
	return g.SearchForSecrets(s)()
}

// SearchForSecrets returns [Gatherer.KnownSecrets] as a function that another goroutine may call later.
func (g *Gatherer) SearchForSecrets(s judgement.Situation) func() keystores.Known {
	session := cmp.Or(g.SessionOf(s.Caller), os.Getenv(caller.SessionIDVar))
	list := digests.Of(journal.In(g.StoreFor(s.Config.Checkpoints)), session)
	return func() keystores.Known {
		known := keystores.Find(g.SecretPlaces(s))
		if session == "" {
			return known
		}
		salt, earlier, err := list.Read()
		known.Remember(salt, earlier)
		if err != nil {
			known.Unread = append(known.Unread, err)
		}
		return known
	}
}

// SecretPlacesOf says where the secrets of a project are.
func (g *Gatherer) SecretPlacesOf(root string) keystores.Places {
	return g.SecretPlaces(g.SituationOf(caller.Caller{Dir: root}))
}

// SecretPlaces says where the secrets of a situation are.
func (g *Gatherer) SecretPlaces(s judgement.Situation) keystores.Places {
	return keystores.Places{
		Home:  g.RealHome(),
		At:    s.At,
		Env:   slices.Concat(s.Caller.Env, os.Environ()),
		Files: s.Config.Secrets.Files,
		Show:  s.Config.Secrets.Show,
	}
}

// secretFindings returns those against publishing a secret, and against writing a mask in its place.
func (g *Gatherer) secretFindings(req judgement.Request) (findings []classify.Finding) {
	if req.Caller.IsAgent && req.Tool.Name == "" && secrets.HasMask(req.Text) {
		findings = append(findings, MaskFinding(req.Text))
	}
	if req.Config.Levels[config.PublishRule] == config.Allow {
		return findings
	}
	finder := sync.OnceValue(func() *secrets.Finder { return g.KnownSecrets(req.Situation).ForOthers() })
	if use := req.Tool.Use; use != nil {
		search := publishing.Search{Finder: finder()}
		if leaks := search.InText(use.Texts); len(leaks) > 0 {
			f := publishFinding(leaks, nil, "the MCP tool "+use.Path())
			f.Command, f.Argv, f.Dir, f.End = use.Path(), []string{use.Path()}, req.At.Scope(), len(req.Text)
			findings = append(findings, f)
		}
	}
	for i, c := range req.Result.Commands {
		p, publishes := publishing.Of(c.Argv, c.Dir)
		if !publishes || p.IsPush && judgement.IsLeftToGate(req) {
			continue
		}
		search := publishing.Search{
			Finder:         finder(),
			Inputs:         inputsOf(req.Result, i),
			IsBeforeCommit: slices.ContainsFunc(req.Result.Commands[:i], commits),
		}
		if leaks, err := search.In(p); len(leaks) > 0 || err != nil {
			f := publishFinding(leaks, err, p.To)
			f.Command, f.Argv, f.Dir = finder().Hide(display.Words(c.Argv)), c.Argv, c.Dir
			f.Start, f.End = display.Span(req.Text, f.Command)
			findings = append(findings, f)
		}
	}
	return findings
}

func commits(c classify.Command) bool {
	return filepath.Base(c.Argv[0]) == "git" && slices.Contains(c.Argv, "commit")
}

// inputsOf returns the files that may reach one of a line's commands on its stdin, or by a substitution.
func inputsOf(line classify.Result, index int) (files []string) {
	for _, use := range line.Uses {
		if use.Read && slices.Equal(use.Argv, line.Commands[index].Argv) {
			files = append(files, use.Path)
		}
	}
	if index == 0 || filepath.Base(line.Commands[index-1].Argv[0]) != "cat" {
		return files
	}
	cat := line.Commands[index-1]
	for _, name := range cat.Argv[1:] {
		files = append(files, paths.From(cat.Dir, name))
	}
	return files
}

// mostLeaks is how many a finding names.
const mostLeaks = 10

// leakSeparator stands between the leaks in a finding's Detail.
const leakSeparator = "; "

// publishFinding is against a command that would publish some secrets, or that could not be searched for any.
func publishFinding(leaks []publishing.Leak, searchErr error, to string) classify.Finding {
	f := classify.Finding{
		Rule:   config.PublishRule,
		Level:  classify.Ask,
		Reason: publishReason + to,
		Traits: classify.Traits{Waivable: true, Harm: classify.HarmSecrets},
	}
	if len(leaks) == 0 {
		f.Reason, f.Vague = "publishes something that could not be searched for secrets: "+searchErr.Error(), true
		return f
	}
	var places []string
	for _, leak := range leaks[:min(len(leaks), mostLeaks)] {
		places = append(places, leak.String())
	}
	if more := len(leaks) - len(places); more > 0 {
		places = append(places, display.Count(more, "more secret"))
	}
	f.Detail = strings.Join(places, leakSeparator)
	if leaks[0].Commit != "" {
		f.Safer = "take it out of that commit first; a later commit that removes it still pushes it"
	}
	return f
}

const publishReason = "gives a secret away, to "

// MaskFinding is against writing what a model was shown in a secret's place.
func MaskFinding(text string) classify.Finding {
	return classify.Finding{
		Rule:   config.MaskRule,
		Level:  classify.Block,
		Reason: "has the mask of a secret in it, which is not the secret's value",
		Safer: "name the variable instead, as in $API_KEY; in a file, " +
			"change only the other lines, and leave the secret's line as it is",
		Command: text,
		End:     len(text),
	}
}

// LeaksOf returns the secrets that a command with some findings gives away if it runs.
func LeaksOf(findings policy.Findings) (leaks []journal.Leak) {
	for _, f := range findings {
		switch {
		case f.Cover == policy.ByLine:
			// It has been recorded with its line.
		case f.Rule == config.PublishRule && f.Detail != "":
			for place := range strings.SplitSeq(f.Detail, leakSeparator) {
				leaks = append(leaks, journal.Leak{Secret: place, To: strings.TrimPrefix(f.Reason, publishReason)})
			}
		case f.Rule == config.SendRule:
			to := cmp.Or(f.Context[classify.SSH], "another machine")
			leaks = append(leaks, journal.Leak{
				Secret: cmp.Or(strings.Join(f.Targets, ", "), "keys or credentials"),
				To:     cmp.Or(f.Detail, to),
			})
		}
	}
	return leaks
}

// WithoutKnownSecrets hides those of the user's secrets in a command that no pattern would find.
func (g *Gatherer) WithoutKnownSecrets(a judgement.Assessment, s judgement.Shown) judgement.Shown {
	if !secrets.MayHoldOne(s.Text) {
		return s
	}
	finder := g.KnownSecrets(judgement.Situation{Caller: a.Caller, At: a.At, Config: a.Config}).ForOthers()
	s.Hide = finder.Hide
	s.Text, s.Whole = s.Hide(s.Text), s.Hide(s.Whole)
	return s
}
