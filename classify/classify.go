package classify

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/intent"
	"github.com/hermes-sh/hermes-sh/classify/internal/interp"
	"github.com/hermes-sh/hermes-sh/classify/internal/limits"
)

// The limits of the analysis.
const (
	// MaxSize is the size in bytes of the largest text or script.
	MaxSize = limits.MaxSize
	// MaxNesting is how deep functions, scripts, evals and wrappers may nest.
	MaxNesting = limits.MaxNesting
	// MaxFields is how many words one brace or glob expansion may produce, and
	// how many folder entries it may look at.
	MaxFields = limits.MaxFields
)

// Classify reports what text would do if a shell ran it.
func Classify(text string, in Surroundings) Result {
	result, _ := NewSession(in).Classify(text)
	return result
}

// Argv reports what executing a program with these arguments would do.
func Argv(argv []string, in Surroundings) Result {
	return resultOf(interp.Exec(argv, in.setting()), "")
}

// Knows reports whether a program is judged by its arguments. Running any other
// can be a finding only if it is a script, or is told to edit a guarded file or
// to destroy something.
func Knows(path string) bool { return interp.Knows(path) }

// Inspects is [Knows], and also holds when the arguments may tell any program to destroy something.
func Inspects(argv []string) bool {
	return len(argv) > 0 && (Knows(argv[0]) || intent.MayDestroy(argv[1:]))
}

// Session is the state of a shell that is fed one text after another.
// It never changes: classifying gives the Session that follows.
type Session struct {
	in    interp.Setting
	state interp.State
}

// NewSession returns the state of a shell that has run nothing yet.
func NewSession(in Surroundings) *Session { return &Session{in: in.setting()} }

// Classify reports what text would do next, and the state if it does run.
func (s *Session) Classify(text string) (Result, *Session) {
	found, next := interp.Run(text, s.in, s.state)
	return resultOf(found, text), &Session{in: s.in, state: next}
}

// Dir returns the working folder, or "" when it is not known.
func (s *Session) Dir() string { return s.state.Dir(s.in) }

// In returns the session as it is once the caller has learnt its working folder
// and that folder's project.
func (s *Session) In(dir, project string) *Session {
	moved := &Session{in: s.in, state: s.state.In(dir, s.in)}
	moved.in.Dir = dir
	moved.in.Project = project
	return moved
}
