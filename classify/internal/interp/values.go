package interp

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
)

// value is one possible value of a name. The zero value is unset.
type value struct {
	set      bool
	array    bool
	exported bool
	// vague marks an array whose length is not known.
	vague bool
	// nameref marks a variable whose text names another.
	nameref bool
	// tentative marks an alias that the shell may not expand.
	tentative bool
	text      string
	list      []string
	fn        *function
}

func scalar(text string) value { return value{set: true, text: text} }

func array(list []string) value { return value{set: true, array: true, list: list} }

func (v value) first() string {
	if v.array && len(v.list) > 0 {
		return v.list[0]
	}
	return v.text
}

func (v value) items() []string {
	if v.array || !v.set {
		return v.list
	}
	return []string{v.text}
}

func (v value) equal(w value) bool {
	return v.set == w.set && v.array == w.array && v.exported == w.exported && v.vague == w.vague &&
		v.text == w.text && v.fn == w.fn && slices.Equal(v.list, w.list)
}

// binding holds every value that a name may have.
type binding []value

const maxAlternatives = 4

// union adds the values of c to b, and gives up on knowing them past a few.
func (b binding) union(c binding) binding {
	b = slices.Clip(b)
	for _, v := range c {
		if !slices.ContainsFunc(b, v.equal) {
			b = append(b, v)
		}
	}
	if len(b) > maxAlternatives {
		return binding{b.blur()}
	}
	return b
}

// blur returns one value that covers all of the binding's.
func (b binding) blur() value {
	if len(b) == 1 {
		return b[0]
	}
	return b.unknown()
}

func (b binding) unknown() value {
	var out value
	var texts []string
	for _, v := range b {
		if v.fn != nil {
			return v
		}
		out.array = out.array || v.array
		out.exported = out.exported || v.exported
		texts = append(texts, v.items()...)
	}
	out.set = true
	if out.array {
		out.list = []string{opaque.From(texts...)}
		out.vague = true
	} else {
		out.text = opaque.From(texts...)
	}
	return out
}
