package classify

import (
	"cmp"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
)

func (sh *shell) tar(words []string) outcome {
	if len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		// The old style: letters first, then their values.
		letters := words[0]
		if strings.Contains(letters, "f") {
			letters = strings.ReplaceAll(letters, "f", "") + "f"
		}
		words = append([]string{"-" + letters}, words[1:]...)
	}
	p, runs := gnu(words, "-f", "--file", "-C", "--directory", "-T", "-X", "--exclude", "-I")
	archive, named := p.Value("-f", "--file")
	switch {
	case !runs || p.Has("-t", "--list"):
	case p.Has("-c", "--create"):
		text := sh.output(func() { sh.reader(p.Operands) })
		if named && archive != "-" {
			sh.save(archive, text)
		} else {
			sh.print(text)
		}
		if p.Has("--remove-files") {
			sh.remove(p.Operands, removal{recursive: true})
		}
		return either
	case p.Has("-x", "--extract"):
		dir, _ := p.Value("-C", "--directory")
		sh.extractInto(cmp.Or(dir, "."))
	}
	return sh.reader(nil)
}

// extractInto judges unpacking an archive, whose names are not known.
func (sh *shell) extractInto(dir string) {
	sh.dirty = true
	t := sh.target(dir, true)
	rule, sensitive := sh.sensitive(sh.target(dir+"/file", true), false)
	if sensitive || t.path == "/" && !t.void {
		sh.raise(cmp.Or(rule, rules.SystemFile), evidence{targets: []string{t.path}})
	}
}

func (sh *shell) unzip(words []string) outcome {
	p := args.Spec{Values: []string{"-d", "-P"}}.Parse(words)
	if dir, _ := p.Value("-d"); !p.Has("-l", "-t", "-p", "-c", "-v", "-Z", "-h") {
		sh.extractInto(cmp.Or(dir, "."))
	}
	return sh.reader(words)
}
