package classify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// Work is counted in steps: a statement, a word, a merged variable. The budget
// grows with the text that has been read, which keeps time linear in its size.
const (
	baseBudget    = 600_000
	budgetPerByte = 4
	// Past thriftAfter steps, loops are no longer unrolled and a function that
	// was already followed several times with the same arguments is skipped.
	thriftAfter = 100_000
)

// run is what all the shells of one classification share.
type run struct {
	in  Surroundings
	top string
	out Result

	site site
	// argv is the command being judged.
	argv []string

	steps, budget int
	depth         int
	frames        []*frame
	// forks is the number of alternative readings now being followed at once.
	forks int
	// doubt is above zero on a path that may not be taken.
	doubt int
	// async counts the pipelines and background jobs around this point.
	async int
	// tests counts the conditions evaluated so far.
	tests int

	hints   []hint
	overlay map[string]entry
	stats   map[string]fileKind
	scripts map[string]string
	growing map[string]*strings.Builder
	swept   map[string]*sweep
	// dirty says that a program has run whose effect on the disk is unknown.
	dirty bool
	// fetched is the latest command that brought text from the network.
	fetched string
	roots   *roots
	// gitAliases holds those that the text itself configured.
	gitAliases map[string]string
}

// site locates the statement being judged.
type site struct {
	text       string
	start, end int
}

func (r *run) spend(steps int) {
	if r.steps += steps; r.steps > r.budget {
		panic(limitError("its loops and calls take too many steps for its size"))
	}
}

// nested runs f one level deeper.
func (r *run) nested(f func() outcome) outcome {
	if r.depth >= MaxNesting {
		panic(limitError(fmt.Sprintf("commands nest more than %d deep", MaxNesting)))
	}
	r.depth++
	o := f()
	r.depth--
	return o
}

// evidence is what a finding says beyond its rule.
type evidence struct {
	note      string
	detail    string
	targets   []string
	vague     bool
	contained bool
}

// raise records a finding against the current statement.
func (sh *shell) raise(id rules.ID, e evidence) {
	rule := rules.Get(id)
	f := Finding{
		Rule: RuleID(id), Level: levelOf(rule), Reason: rule.Reason, Safer: rule.Safer,
		Command: opaque.Show(decode(sh.site.text)), Start: sh.site.start, End: sh.site.end,
		Argv: shown(sh.argv), Dir: sh.localDir(), Detail: opaque.Show(e.detail), Targets: shown(e.targets),
		Vague:     e.vague || slices.ContainsFunc(sh.argv, sh.vague) || sh.vague(e.detail),
		Contained: e.contained && sh.place == here && !rule.Hardline,
		Local:     sh.place == here && rules.Local(id),
	}
	if e.note != "" {
		f.Reason += ": " + opaque.Show(e.note)
	}
	if sh.place == container {
		soften(&f, "inside a container")
	}
	sh.out.Findings = append(sh.out.Findings, f)
}

// soften turns a block into a question.
func soften(f *Finding, why string) {
	if f.Level == Block {
		f.Level = Ask
		f.Reason += " (" + why + ")"
	}
}

// uncertainly runs f, whose hardline findings are possible but not certain.
func (r *run) uncertainly(f func()) {
	from := len(r.out.Findings)
	f()
	r.softenFrom(from)
}

func (r *run) softenFrom(from int) {
	for i := from; i < len(r.out.Findings); i++ {
		soften(&r.out.Findings[i], "possibly: it depends on what happens before")
	}
}

func (r *run) change(kind ChangeKind, path string) {
	r.out.Changes = append(r.out.Changes, Change{Kind: kind, Path: path})
}

// result tidies what was recorded.
func (r *run) result() Result {
	out := r.out
	out.Findings = distinct(out.Findings, func(f Finding) string {
		return fmt.Sprintf("%s %s %q %q %q %q %q", f.Rule, f.Level, f.Command, f.Argv, f.Dir, f.Detail, f.Targets)
	})
	out.Changes = distinct(out.Changes, func(c Change) string {
		return strings.Join(append([]string{string(c.Kind), c.Path, c.Git.Rev, strconv.FormatBool(c.Git.Ignored)}, c.Git.Pathspecs...), "\x00")
	})
	for i := range out.Findings {
		f := &out.Findings[i]
		if r.top == "" {
			continue
		}
		f.End = min(f.End, len(r.top))
		f.Start = min(f.Start, f.End)
		if at := strings.Index(r.top[f.Start:f.End], f.Command); at >= 0 && f.Command != "" {
			f.Start += at
			f.End = f.Start + len(f.Command)
		}
	}
	return out
}

func distinct[T any](list []T, id func(T) string) []T {
	if len(list) < 2 {
		return list
	}
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(item T) bool {
		k := id(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

func shown(values []string) []string {
	if !slices.ContainsFunc(values, opaque.In) {
		return values
	}
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = opaque.Show(v)
	}
	return out
}

// display renders an argument list as shell text.
func display(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

// quote returns word as one shell word. Marks of unknown text stay in it.
func quote(word string) string {
	if q, err := syntax.Quote(word, syntax.LangPOSIX); err == nil && q == word {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
