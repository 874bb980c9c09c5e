package classify

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
)

// destinations pairs each source of a cp-like command with the name it gets.
func (sh *shell) destinations(p *args.Parsed, followLink bool) (sources, names []string) {
	dir, intoDir := p.Value("-t", "--target-directory")
	sources = p.Operands
	if !intoDir {
		if len(sources) < 2 {
			return nil, nil
		}
		sources, dir = sources[:len(sources)-1], sources[len(sources)-1]
		isDir := sh.target(dir, followLink).kind == directory
		intoDir = !p.Has("-T", "--no-target-directory") && (isDir || len(sources) > 1 || strings.HasSuffix(dir, "/") && sh.kindOf(sources[0]) != directory)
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
	values := []string{"-t", "--target-directory", "-S", "--suffix"}
	if tool == "install" {
		values = append(values, "-m", "--mode", "-o", "--owner", "-g", "--group")
	}
	p, runs := gnu(words, values...)
	if !runs {
		return either
	}
	if tool == "install" && p.Has("-d", "--directory") {
		return sh.create(p.Operands)
	}
	keeps := p.Has("-n", "--no-clobber") && !p.Has("-f") || slices.Contains(p.All("--update"), "none")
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
		case from.kind == directory && (tool == "mv" || p.Has("-r", "-R", "-a", "--recursive", "--archive")):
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
	p, runs := gnu(words, "-t", "--target-directory", "-S", "--suffix")
	if !runs {
		return either
	}
	if len(p.Operands) == 1 && !p.Has("-t", "--target-directory") {
		p.Operands = append(p.Operands, ".")
	}
	sources, names := sh.destinations(&p, !p.Has("-n", "-h", "--no-dereference"))
	for i, source := range sources {
		t := sh.target(names[i], false)
		if t.kind != absent && !p.Has("-f", "--force", "-b", "-i") {
			continue
		}
		sh.write(names[i], replacing)
		if !p.Has("-s", "--symbolic") || p.Has("-r", "--relative") {
			source = sh.absolute(source)
		}
		if !t.unknown && !t.away && !t.void && source != "" {
			sh.record(t.path, entry{kind: symlink, link: source})
		}
	}
	return either
}
