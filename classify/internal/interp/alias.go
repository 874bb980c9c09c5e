package interp

import (
	"strings"
)

func (sh *shell) defineAlias(words []string) outcome {
	for _, w := range words {
		if name, text, ok := strings.Cut(w, "="); ok {
			sh.put(key{aliases, name}, value{set: true, tentative: true, text: text})
		}
	}
	return either
}

func (sh *shell) unalias(words []string) outcome {
	for _, name := range words {
		if v := sh.one(key{aliases, name}); v.set {
			v.tentative = true
			sh.put(key{aliases, name}, v)
		}
	}
	return either
}
