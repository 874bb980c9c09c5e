// Package classify works out what shell text would do, without running any of it.
//
// Start with [Classify], which takes the text and its [Surroundings] and
// returns the dangerous things it found and the paths that would change.
// [Argv] does the same for a program that is about to be executed, and a
// [Session] carries variables and the working folder from one text to the next.
//
// The text is interpreted abstractly. A value is known, empty (nothing sets
// it) or unknown (it comes from input or from a program). A branch that can be
// ruled out is skipped and every other branch counts. The only effects are
// calls to the callbacks in Surroundings.
//
// What a compiled program or a Makefile does is out of sight, and so is code
// that an ordinary local program prints for the shell to run. Input past
// [MaxSize], [MaxNesting] or [MaxFields] gives a finding that names the limit.
//
// The functions may be called concurrently. A Session may not.
package classify
