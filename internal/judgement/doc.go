// Package judgement has what passes from step to step as a command is judged: the [Request], its [Assessment], the
// [Ruling] so far and the [Verdict]. A [Line] is a command that was allowed. It looks nothing up.
package judgement
