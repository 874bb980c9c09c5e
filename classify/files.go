package classify

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
)

// gnu parses the arguments of a coreutils-like program. It reports false when
// the program would only print its help.
func gnu(words []string, values ...string) (args.Parsed, bool) {
	p := args.Spec{Style: args.GNU, Values: values}.Parse(words)
	return p, !p.Has("--help", "--version")
}

func (sh *shell) rm(words []string) outcome {
	p, runs := gnu(words)
	if !runs {
		return either
	}
	recursive := p.Has("-r", "-R", "--recursive")
	if !recursive && !sh.script && len(p.Operands) > 1 && p.Dashes != 0 && opaque.Whole(p.Operands[0]) && sh.setOf(p.Operands[0]) == nil {
		// The unknown word may be -r.
		for _, name := range p.From(1) {
			if sh.kindOf(name) == directory {
				sh.uncertainly(func() { sh.remove([]string{name}, removal{recursive: true}) })
			}
		}
	}
	if sh.tool() != "rmdir" {
		sh.remove(p.Operands, removal{recursive: recursive})
	}
	if !recursive && (sh.tool() == "rmdir" || p.Has("-d", "--dir")) {
		for _, name := range p.Operands {
			if t := sh.target(name, false); t.kind == directory && sh.lstatNow(t.path) == directory && (sh.dirty || len(sh.out.Changes) > 0 || len(sh.list(name)) == 0) {
				sh.change(Delete, t.path)
			}
		}
	}
	return either
}

func (sh *shell) rimraf(words []string) outcome {
	if p, runs := gnu(words); runs {
		sh.remove(p.Operands, removal{recursive: true})
	}
	return either
}

func (sh *shell) trash(words []string) outcome {
	p, _ := gnu(words)
	var found verdicts
	for _, name := range p.Operands {
		sh.judgeDeparture(&found, name)
	}
	sh.raiseAll(found)
	return either
}

func (sh *shell) shred(words []string) outcome {
	p, runs := gnu(words, "-n", "-s", "--iterations", "--size", "--random-source")
	if !runs {
		return either
	}
	var found verdicts
	for _, name := range p.Operands {
		t := sh.target(name, true)
		sh.judgeWrite(&found, t, editing)
		if !isDisk(t) && !sh.inFreshTemp(t.path) && !t.void {
			if !sh.script || !t.unknown && !sh.isOwnOutput(t) {
				found.add(rules.Shred, t, false)
			}
			if set := sh.setOf(name); set != nil {
				sh.removeSet(&found, set, removal{kind: Shred})
			} else if t.kind != directory {
				sh.erase(&found, t, removal{kind: Shred})
			}
		}
	}
	sh.raiseAll(found)
	return either
}

// create runs mkdir and touch, which destroy nothing.
func (sh *shell) create(words []string) outcome {
	p, runs := gnu(words, "-m", "--mode", "-t", "-r", "--reference", "--date")
	for _, name := range p.Operands {
		t := sh.target(name, true)
		switch {
		case !runs || t.unknown || t.away || t.void || t.kind != absent:
		case sh.tool() == "touch":
			sh.write(name, appending)
		default:
			for dir := t.path; dir != "/" && sh.lstat(dir) == absent; dir = dirname(dir) {
				sh.record(dir, entry{kind: directory})
			}
		}
	}
	return either
}

func (sh *shell) tee(words []string) outcome {
	p, runs := gnu(words)
	mode := truncating
	if p.Has("-a", "--append") {
		mode = appending
	}
	for _, name := range p.Operands {
		if runs {
			sh.write(name, mode)
			sh.feed(name, sh.stdin)
		}
	}
	sh.print(sh.stdin)
	return either
}

func (sh *shell) truncate(words []string) outcome {
	if p, runs := gnu(words, "-s", "--size", "-r", "--reference"); runs {
		for _, name := range p.Operands {
			sh.write(name, editing)
		}
	}
	return either
}

func (sh *shell) dd(words []string) outcome {
	input, output := sh.stdin, ""
	for _, w := range words {
		if name, ok := strings.CutPrefix(w, "if="); ok {
			input = sh.contentOf(name)
		} else if name, ok := strings.CutPrefix(w, "of="); ok {
			output = name
		} else if w == "--help" {
			return either
		}
	}
	if output == "" {
		sh.print(input)
	} else {
		sh.save(output, input)
	}
	return either
}

// edit runs an editor. What a person does in it is theirs to undo.
func (sh *shell) edit(words []string) outcome {
	if !slices.Contains(words, "-R") {
		sh.guardNamed(words)
	}
	sh.dirty = true
	return either
}

// sshKeygen judges making a key, which replaces one of the same name.
func (sh *shell) sshKeygen(words []string) outcome {
	p := args.Spec{Values: []string{"-t", "-f", "-N", "-C", "-b", "-a", "-m", "-R", "-F", "-P", "-E"}}.Parse(words)
	if name, ok := p.Value("-f"); ok && !p.Has("-l", "-y", "-e", "-i", "-R", "-F", "-p", "-c", "-B", "-L", "-H", "-Y", "-s", "-r") {
		sh.write(name, replacing)
		sh.write(name+".pub", replacing)
	}
	return sh.reader(nil)
}
