// Package prompt asks a person whether a command may run.
//
// [AskTerminal] asks on the controlling terminal, and never touches stdin or
// stdout. A program that owns the keyboard itself uses a [Dialog]. With no
// terminal, a [Waiting] folder holds the question for someone elsewhere.
//
// Silence denies. Text that was typed ahead or pasted never answers, and
// control characters in a question are shown, not obeyed.
package prompt
