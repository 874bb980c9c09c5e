// Package limits bounds the work of one classification.
package limits

// The limits that package classify states.
const (
	MaxSize    = 16 << 20
	MaxNesting = 64
	MaxFields  = 100_000
)

// Exceeded is the panic that ends an analysis which cannot go on. Its text
// completes the sentence "The command cannot be analysed, because ...".
type Exceeded string

const (
	baseSteps    = 600_000
	stepsPerByte = 4
)

// Budget counts work in steps: a statement, a word, a merged variable. It grows
// with the text that has been read, which keeps time linear in that text's size.
// The zero value is ready for use.
type Budget struct{ spent, earned int }

// Spend panics with [Exceeded] once the budget is used up.
func (b *Budget) Spend(steps int) {
	b.spent += steps
	if b.spent > baseSteps+b.earned {
		panic(Exceeded("its loops and calls take too many steps for its size"))
	}
}

// Steps returns how many have been spent.
func (b *Budget) Steps() int { return b.spent }

// EarnForCode makes room for running this many bytes of shell code.
func (b *Budget) EarnForCode(size int) { b.earned += size * stepsPerByte }

// EarnForData makes room for handling this many bytes of a file's content.
func (b *Budget) EarnForData(size int) { b.earned += size / 8 }
