package classify

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/args"
	"github.com/hermes-sh/hermes-sh/internal/paths"
	"github.com/hermes-sh/hermes-sh/internal/wild"
)

// gnu parses the arguments of a coreutils-like program. It reports false when
// the program would only print its help.
func gnu(words []string, values string) (args.Parsed, bool) {
	p := args.Spec{Style: args.GNU, Values: values}.Parse(words)
	return p, !p.Has("--help --version")
}

func (sh *shell) rm(words []string) outcome {
	p, runs := gnu(words, "")
	if !runs {
		return either
	}
	recursive := p.Has("-r -R --recursive")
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
	if !recursive && (sh.tool() == "rmdir" || p.Has("-d --dir")) {
		for _, name := range p.Operands {
			if t := sh.target(name, false); t.kind == directory && sh.lstatNow(t.path) == directory && (sh.dirty || len(sh.out.Changes) > 0 || len(sh.list(name)) == 0) {
				sh.change(Delete, t.path)
			}
		}
	}
	return either
}

func (sh *shell) rimraf(words []string) outcome {
	if p, runs := gnu(words, ""); runs {
		sh.remove(p.Operands, removal{recursive: true})
	}
	return either
}

func (sh *shell) trash(words []string) outcome {
	p, _ := gnu(words, "")
	var found verdicts
	for _, name := range p.Operands {
		sh.judgeDeparture(&found, name)
	}
	sh.raiseAll(found)
	return either
}

func (sh *shell) shred(words []string) outcome {
	p, runs := gnu(words, "-n -s --iterations --size --random-source")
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

// destinations pairs each source of a cp-like command with the name it gets.
func (sh *shell) destinations(p *args.Parsed, followLink bool) (sources, names []string) {
	dir, intoDir := p.Value("-t --target-directory")
	sources = p.Operands
	if !intoDir {
		if len(sources) < 2 {
			return nil, nil
		}
		sources, dir = sources[:len(sources)-1], sources[len(sources)-1]
		isDir := sh.target(dir, followLink).kind == directory
		intoDir = !p.Has("-T --no-target-directory") && (isDir || len(sources) > 1 || strings.HasSuffix(dir, "/") && sh.kindOf(sources[0]) != directory)
	}
	for _, source := range sources {
		switch {
		case !intoDir:
			names = append(names, dir)
		case opaque.In(basename(source)):
			names = append(names, dir+"/"+opaque.Input)
		case p.Has("--parents"):
			names = append(names, dir+"/"+source)
		default:
			names = append(names, dir+"/"+basename(source))
		}
	}
	return sources, names
}

// judgeDeparture judges a file's being moved away.
func (sh *shell) judgeDeparture(found *verdicts, name string) {
	t := sh.target(name, false)
	if s := sh.swept[sh.absolute(name)]; s != nil && sh.isVital(sh.target(s.dir, true)) && s.dir != "/tmp" {
		sh.judgeSweep(found, sh.absolute(name), removal{recursive: true})
	}
	if rule, ok := sh.sensitive(t, true); sh.isVital(t) && t.kind != symlink || sh.isSystemRoot(t) && !t.void {
		found.add(rules.Wipe, t, false)
	} else if ok {
		found.add(rule, t, false)
	}
}

func (sh *shell) copyOrMove(words []string) outcome {
	tool := strings.TrimPrefix(sh.tool(), "g")
	values := "-t --target-directory -S --suffix"
	if tool == "install" {
		values += " -m --mode -o --owner -g --group"
	}
	p, runs := gnu(words, values)
	if !runs {
		return either
	}
	if tool == "install" && p.Has("-d --directory") {
		return sh.create(p.Operands)
	}
	keeps := p.Has("-n --no-clobber") && !p.Has("-f") || slices.Contains(p.All("--update"), "none")
	var found verdicts
	sources, names := sh.destinations(&p, true)
	for i, source := range sources {
		if tool == "mv" {
			sh.judgeDeparture(&found, source)
		}
		from, to := sh.target(source, tool != "mv"), sh.target(names[i], tool == "cp")
		switch {
		case keeps && to.kind != absent, from.path == to.path && !from.unknown:
		case tool == "mv" && to.written == "/dev/null":
			found.add(rules.SystemFile, to, false)
		case from.kind == directory && (tool == "mv" || p.Has("-r -R -a --recursive --archive")):
			sh.transferTree(&found, from, to, tool == "mv")
		case from.kind != directory:
			sh.transferFile(source, names[i], tool)
		}
	}
	sh.raiseAll(found)
	return either
}

func (sh *shell) transferFile(source, name, tool string) {
	from, text := sh.target(source, tool != "mv"), sh.contentOf(source)
	mode := replacing
	if tool == "cp" || isDisk(sh.target(name, true)) {
		mode = truncating
	}
	sh.write(name, mode)
	sh.feed(name, text)
	to := sh.target(name, mode != replacing)
	if tool != "mv" || from.unknown || from.away || from.kind == absent {
		return
	}
	real, copied := sh.onDisk(from.path)
	if !copied && sh.lstatNow(real) != absent {
		sh.change(Move, real)
	}
	if e, ok := sh.overlay[to.path]; ok {
		e.origin, e.copied, e.kind = real, copied, from.kind
		if from.kind == symlink {
			e.link = sh.readlink(from.path)
		}
		sh.record(to.path, e)
	}
	if sh.doubt == 0 && !sh.inFreshTemp(from.path) {
		sh.record(from.path, entry{})
	}
}

// transferTree records a folder's being moved or copied.
func (sh *shell) transferTree(found *verdicts, from, to target, move bool) {
	if to.unknown || to.away || to.void {
		sh.out.UnknownChanges = sh.out.UnknownChanges || to.unknown && !sh.script && !move
		return
	}
	if rule, ok := sh.sensitive(to, false); ok || to.kind == absent && sh.isGuarded(to, true) {
		found.add(cmp.Or(rule, rules.GuardFiles), to, false)
	}
	real, copied := sh.onDisk(from.path)
	if move && !copied && sh.lstatNow(real) != absent {
		sh.change(Move, real)
	}
	if to.kind == directory && !move {
		sh.mergeTree(found, from.path, to.path)
		return
	}
	sh.overwritten(to.path, replacing)
	sh.record(to.path, entry{kind: directory, origin: real, copied: copied || !move})
	sh.spend(len(sh.overlay) / 16)
	for path, e := range maps.Clone(sh.overlay) {
		if paths.Beneath(path, from.path) {
			e.copied = e.copied || !move
			sh.record(to.path+path[len(from.path):], e)
		}
	}
	if move && sh.doubt == 0 && !sh.overlay[from.path].temp {
		sh.record(from.path, entry{})
	}
}

// mergeTree records the files that copying one folder over another replaces.
func (sh *shell) mergeTree(found *verdicts, from, to string) {
	for _, name := range sh.list(from) {
		source, t := paths.Child(from, name), sh.target(paths.Child(to, name), true)
		switch {
		case t.kind == directory && sh.lstat(source) == directory:
			sh.mergeTree(found, source, t.path)
		case t.kind != directory:
			sh.judgeWrite(found, t, truncating)
			sh.overwritten(t.path, truncating)
		}
	}
}

func (sh *shell) ln(words []string) outcome {
	p, runs := gnu(words, "-t --target-directory -S --suffix")
	if !runs {
		return either
	}
	if len(p.Operands) == 1 && !p.Has("-t --target-directory") {
		p.Operands = append(p.Operands, ".")
	}
	sources, names := sh.destinations(&p, !p.Has("-n -h --no-dereference"))
	for i, source := range sources {
		t := sh.target(names[i], false)
		if t.kind != absent && !p.Has("-f --force -b -i") {
			continue
		}
		sh.write(names[i], replacing)
		if !p.Has("-s --symbolic") || p.Has("-r --relative") {
			source = sh.absolute(source)
		}
		if !t.unknown && !t.away && !t.void && source != "" {
			sh.record(t.path, entry{kind: symlink, link: source})
		}
	}
	return either
}

// create runs mkdir and touch, which destroy nothing.
func (sh *shell) create(words []string) outcome {
	p, runs := gnu(words, "-m --mode -t -r --reference --date")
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
	p, runs := gnu(words, "")
	mode := truncating
	if p.Has("-a --append") {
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
	if p, runs := gnu(words, "-s --size -r --reference"); runs {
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

func (sh *shell) tar(words []string) outcome {
	if len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		// The old style: letters first, then their values.
		letters := words[0]
		if strings.Contains(letters, "f") {
			letters = strings.ReplaceAll(letters, "f", "") + "f"
		}
		words = append([]string{"-" + letters}, words[1:]...)
	}
	p, runs := gnu(words, "-f --file -C --directory -T -X --exclude -I")
	archive, named := p.Value("-f --file")
	switch {
	case !runs || p.Has("-t --list"):
	case p.Has("-c --create"):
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
	case p.Has("-x --extract"):
		if dir, ok := p.Value("-C --directory"); ok {
			if t := sh.target(dir, true); t.path == "/" && !t.void || sh.isSystemFile(target{path: t.path + "/x"}) {
				sh.raise(rules.SystemFile, evidence{targets: []string{t.path}})
			}
		}
		sh.dirty = true
	}
	return sh.reader(nil)
}

// fd is translated into the find command that covers it.
func (sh *shell) fd(words []string) outcome {
	at := slices.IndexFunc(words, func(w string) bool { return wild.Any("-x -X --exec --exec-batch", w) })
	if at < 0 {
		at = len(words)
	}
	p := args.Spec{Values: "-t --type -e --extension -E --exclude -d --max-depth"}.Parse(words[:at])
	find := slices.Clone(p.From(1))
	if pattern := p.Operand(0); pattern != "" && pattern != "." || len(p.Flags) > 0 {
		find = append(find, "-regex", pattern)
	}
	find = append(find, "-mindepth", "1")
	if at+1 < len(words) {
		find = append(append(find, "-exec"), words[at+1:]...)
		if !slices.Contains(find, "{}") {
			find = append(find, "{}")
		}
	}
	return sh.find(find)
}
