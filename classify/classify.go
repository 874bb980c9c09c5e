package classify

import (
	"fmt"
	"maps"

	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// The limits of the analysis.
const (
	// MaxSize is the size in bytes of the largest text or script.
	MaxSize = 16 << 20
	// MaxNesting is how deep functions, scripts, evals and wrappers may nest.
	MaxNesting = 64
	// MaxFields is how many words one brace or glob expansion may produce, and
	// how many folder entries it may look at.
	MaxFields = 100_000
)

// Classify reports what text would do if a shell ran it.
func Classify(text string, in Surroundings) Result {
	result, _ := NewSession(in).Classify(text)
	return result
}

// Argv reports what executing a program with these arguments would do.
func Argv(argv []string, in Surroundings) Result {
	sh := NewSession(in).start("")
	return sh.finish(func() {
		sh.site.text = display(argv)
		sh.site.end = len(sh.site.text)
		if len(argv) > 0 {
			sh.exec(argv)
		}
	})
}

// Session is the state of a shell that is fed one text after another.
// It never changes: classifying gives the Session that follows.
type Session struct {
	in    Surroundings
	state map[key]binding
	hints []hint
	temps map[string]entry
	dirty bool
}

// NewSession returns the state of a shell that has run nothing yet.
func NewSession(in Surroundings) *Session { return &Session{in: in} }

// Classify reports what text would do next, and the state if it does run.
func (s *Session) Classify(text string) (Result, *Session) {
	sh := s.start(text)
	result := sh.finish(func() { sh.runTop(text) })
	return result, &Session{in: s.in, state: sh.state, hints: sh.hints, temps: sh.tempEntries(), dirty: sh.dirty}
}

// Dir returns the working folder, or "" when it is not known.
func (s *Session) Dir() string { return s.start("").localDir() }

// In returns the session as it is once the caller has learnt its working folder
// and that folder's project.
func (s *Session) In(dir, project string) *Session {
	sh, moved := s.start(""), *s
	sh.put(dirKey, scalar(dir))
	moved.in.Dir, moved.in.Project, moved.state, moved.dirty = dir, project, sh.state, false
	return &moved
}

func (s *Session) start(text string) *shell {
	r := &run{
		in: s.in, top: text, budget: baseBudget, dirty: s.dirty,
		hints: s.hints[:len(s.hints):len(s.hints)], overlay: maps.Clone(s.temps),
	}
	sh := &shell{run: r, dialect: s.in.Dialect, mounts: s.in.Mounts, script: s.in.Script, stdin: inherited, state: maps.Clone(s.state)}
	if sh.state == nil {
		sh.begin(s.in.Dir, s.in.Args)
		for _, name := range s.in.Options {
			sh.setOption(name, true)
		}
	}
	return sh
}

// limitError unwinds the analysis when it cannot go on.
type limitError string

func (sh *shell) finish(analyse func()) (result Result) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case limitError:
			sh.raise(rules.Limit, evidence{note: string(stop), vague: true})
		default:
			sh.raise(rules.Unparsed, evidence{note: fmt.Sprint("internal error: ", stop), vague: true})
		}
		result = sh.result()
	}()
	analyse()
	return result
}

// Rule describes one kind of dangerous command.
type Rule struct {
	ID     RuleID
	Family string
	Level  Level
	Reason string
	Safer  string
	// Examples are commands that the rule finds.
	Examples []string
}

// Rules lists the built-in rules, family by family.
func Rules() []Rule {
	var list []Rule
	for family, r := range rules.All() {
		list = append(list, Rule{RuleID(r.ID), family.Name, levelOf(r), r.Reason, r.Safer, append([]string(nil), r.Hits...)})
	}
	return list
}

func levelOf(r *rules.Rule) Level {
	if r.Hardline {
		return Block
	}
	return Ask
}

// Knows reports whether a program is judged by its arguments. Running any other
// can be a finding only if it is a script, or is told to edit a guarded file.
func Knows(path string) bool {
	name := programName(path)
	return program(name) != nil || rules.Known(name)
}
