package classify

import (
	slashed "path"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// fileSet is the files that a search would find. It is walked only when
// something is about to happen to them.
type fileSet struct {
	roots []searchRoot
	// selects may accept files that the search would not, never the reverse.
	selects            func(*visit) bool
	minDepth, maxDepth int
	// narrowed says that not everything beneath the roots is meant.
	narrowed bool
	follow   bool
}

type searchRoot struct {
	target
	name string
}

// visit is one file as find's expression sees it.
type visit struct {
	name   string
	kind   fileKind
	pruned bool
	// action is the position of the action asked about, and reached its answer.
	action  int
	reached bool
	unsure  bool
}

// setOf returns the set that a word stands for, if it does.
func (r *run) setOf(word string) *fileSet {
	if !opaque.Whole(strings.TrimRight(word, "/\n")) {
		return nil
	}
	var set *fileSet
	count := 0
	for i := range opaque.Refs(word) {
		if count++; i < len(r.hints) {
			set = r.hints[i].found
		}
	}
	if count != 1 {
		return nil
	}
	return set
}

// predicate is part of find's expression.
type predicate func(*visit) outcome

// findParser reads find's expression.
type findParser struct {
	words   []string
	at      int
	set     fileSet
	actions []findAction
}

type findAction struct {
	name     string
	words    []string
	at       int
	narrowed bool
}

func (p *findParser) next() string {
	if p.at++; p.at <= len(p.words) {
		return p.words[p.at-1]
	}
	return ""
}

func (p *findParser) peek() string {
	if p.at < len(p.words) {
		return p.words[p.at]
	}
	return ")"
}

func (p *findParser) or(depth int) predicate {
	left := p.and(depth)
	if !wild.OneOf(p.peek(), "-o", "-or", ",") || depth > MaxNesting {
		return left
	}
	always := p.next() == ","
	right := p.or(depth + 1)
	return func(v *visit) outcome {
		a := left(v)
		if !a.fail && !always {
			return a
		}
		return anyOf(a, v.unless(a.ok, right))
	}
}

// unless evaluates next, which find may not get to when doubt is set.
func (v *visit) unless(doubt bool, next predicate) outcome {
	outer := v.unsure
	v.unsure = outer || doubt
	o := next(v)
	v.unsure = outer
	return o
}

func (p *findParser) and(depth int) predicate {
	var terms []predicate
	for !wild.OneOf(p.peek(), "-o", "-or", ",", ")") {
		terms = append(terms, p.term(depth))
	}
	return func(v *visit) outcome {
		o := success
		for _, term := range terms {
			if o = both(o, v.unless(o.fail, term)); !o.ok {
				break
			}
		}
		return o
	}
}

func (p *findParser) term(depth int) predicate {
	constant := func(o outcome) predicate { return func(*visit) outcome { return o } }
	word := p.next()
	switch {
	case depth > MaxNesting:
	case word == "(":
		inner := p.or(depth + 1)
		p.next()
		return inner
	case word == "!" || word == "-not":
		inner := p.term(depth + 1)
		return func(v *visit) outcome { return inner(v).not() }
	case word == "-maxdepth" || word == "-mindepth":
		if n, err := strconv.Atoi(p.next()); err == nil && word == "-maxdepth" {
			p.set.maxDepth = n
		} else if err == nil {
			p.set.minDepth = n
		}
		return constant(success)
	case wild.OneOf(word, "-a", "-and", "-true", "-depth", "-d", "-xdev", "-mount", "-follow", "-noleaf", "-daystart", "-ignore_readdir_race"):
		p.set.follow = p.set.follow || word == "-follow"
		return constant(success)
	case word == "-prune":
		return func(v *visit) outcome {
			v.pruned = v.pruned || !v.unsure
			return success
		}
	case word == "-type":
		types := p.next()
		p.set.narrowed = p.set.narrowed || !strings.ContainsAny(types, "fd")
		return func(v *visit) outcome {
			if opaque.In(types) || v.kind > symlink {
				return either
			}
			return certainly(strings.Contains(types, " fdl"[v.kind:v.kind+1]))
		}
	case wild.OneOf(word, "-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename"):
		return p.nameTest(word, p.next())
	case wild.OneOf(word, "-delete", "-print", "-print0", "-printf", "-ls", "-fprint", "-fprint0", "-fprintf", "-fls", "-exec", "-execdir", "-ok", "-okdir"):
		return p.action(word)
	case wild.OneOf(word, "-?time", "-?min", "-newer*", "-?newer", "-size", "-user", "-group", "-uid", "-gid", "-perm", "-links", "-inum", "-*regex", "-regextype", "-*lname", "-samefile", "-fstype", "-xtype", "-used"):
		p.next()
	}
	p.set.narrowed = true
	return constant(either)
}

func (p *findParser) nameTest(test, pat string) predicate {
	p.set.narrowed = p.set.narrowed || pat != "*"
	fold, whole := strings.HasPrefix(test, "-i"), !strings.HasSuffix(test, "-name") && test != "-iname"
	if fold {
		pat = strings.ToLower(pat)
	}
	return func(v *visit) outcome {
		name := v.name
		if opaque.In(pat) {
			return either
		}
		if !whole {
			name = slashed.Base(name)
		}
		if fold {
			name = strings.ToLower(name)
		}
		return certainly(wild.Match(pat, name))
	}
}

func (p *findParser) action(name string) predicate {
	a := findAction{name: name, at: p.at, narrowed: p.set.narrowed}
	result := success
	switch {
	case wild.OneOf(name, "-exec*", "-ok*"):
		for p.at < len(p.words) {
			w := p.next()
			if w == ";" || w == "+" && p.words[p.at-2] == "{}" {
				break
			}
			a.words = append(a.words, w)
		}
		result, p.set.narrowed = either, true
	case name == "-fprintf":
		a.words = []string{p.next(), p.next()}
	case name == "-printf" || strings.HasPrefix(name, "-f"):
		a.words = []string{p.next()}
	}
	p.actions = append(p.actions, a)
	return func(v *visit) outcome {
		v.reached = v.reached || v.action == a.at
		return result
	}
}

func (sh *shell) find(words []string) outcome {
	p := findParser{words: words, set: fileSet{maxDepth: MaxFields}}
	followRoots := false
	for wild.OneOf(p.peek(), "-H", "-L", "-P", "-E", "-X", "-s", "-x", "-O?", "--") {
		flag := p.next()
		p.set.follow = p.set.follow || flag == "-L"
		followRoots = followRoots || flag == "-L" || flag == "-H"
	}
	var names []string
	for !wild.OneOf(p.peek(), "-?*", "(", ")", "!") {
		names = append(names, p.next())
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	for _, name := range names {
		p.set.roots = append(p.set.roots, searchRoot{sh.target(name, followRoots), name})
	}
	expression := p.or(0)
	if slices.Contains(words, "--help") {
		return either
	}
	if len(p.actions) == 0 {
		p.actions = []findAction{{name: "-print", at: -1, narrowed: p.set.narrowed}}
	}
	for _, a := range p.actions {
		set := p.set
		set.narrowed = a.narrowed
		set.selects = func(v *visit) bool {
			v.action = a.at
			return expression(v).ok && a.at < 0 || v.reached
		}
		sh.act(a, sh.ref(hint{found: &set}))
	}
	return either
}

func (sh *shell) act(a findAction, files string) {
	switch {
	case a.name == "-delete":
		sh.remove([]string{files}, removal{})
	case a.name == "-print" || a.name == "-print0":
		sh.print(files + "\n")
	case strings.HasPrefix(a.name, "-f"):
		sh.write(a.words[0], truncating)
	case wild.OneOf(a.name, "-exec*", "-ok*"):
		argv := make([]string, len(a.words))
		for i, w := range a.words {
			argv[i] = strings.ReplaceAll(w, "{}", files)
		}
		sh.isolated(func() outcome {
			if strings.HasSuffix(a.name, "dir") {
				sh.put(dirKey, scalar(opaque.Input))
			}
			return sh.wrapped(argv)
		})
	default:
		sh.print(opaque.Output)
	}
}

// members walks a set. It reports false when the walk could not be completed.
func (sh *shell) members(set *fileSet, root searchRoot, whole bool) (found []target, complete bool) {
	if root.unknown || root.away || root.void {
		return nil, false
	}
	looked := 0
	var walk func(t target, name string, depth int) bool
	walk = func(t target, name string, depth int) bool {
		if looked++; looked > MaxFields || set.follow && t.kind == symlink {
			return false
		}
		v := visit{name: name, kind: t.kind}
		if depth >= set.minDepth && set.selects(&v) {
			if found = append(found, t); whole {
				return true
			}
		}
		if t.kind != directory || v.pruned || depth >= set.maxDepth || sh.in.Disk == nil {
			return true
		}
		real, _ := sh.onDisk(t.path)
		// What cannot be listed cannot be found by the command either.
		entries, _ := sh.in.Disk.ReadDir(real)
		for _, e := range entries {
			child := paths.Child(t.path, e.Name())
			if !walk(target{path: child, written: child, kind: kindOfMode(e.Type())}, strings.TrimSuffix(name, "/")+"/"+e.Name(), depth+1) {
				return false
			}
		}
		return true
	}
	complete = root.kind == absent || walk(root.target, root.name, 0)
	sh.spend(looked / 16)
	return found, complete
}

func (sh *shell) removeSet(found *verdicts, set *fileSet, how removal) {
	for _, root := range set.roots {
		everything := !set.narrowed && (how.recursive || set.maxDepth > 1)
		if everything && sh.isVital(root.target) && !slices.Contains(sh.known().temp, root.path) {
			found.add(rules.Wipe, root.target, false)
			continue
		}
		near := sh.inProject(root.target) || sh.inTemp(root.target)
		members, complete := sh.members(set, root, how.recursive)
		if !complete || !near {
			sh.judgeRemoval(found, root.target, removal{many: true})
			sh.out.UnknownChanges = sh.out.UnknownChanges || !complete && !root.away && !root.void
			for i := range *found {
				(*found)[i].contained = false
			}
		} else if len(members) == 0 && !sh.script {
			sh.judgeRemoval(found, root.target, removal{many: true})
		}
		for _, t := range members {
			if near {
				sh.judgeRemoval(found, t, removal{recursive: how.recursive, many: true})
			} else if sh.isGuarded(t, how.recursive) {
				found.add(rules.GuardFiles, t, false)
			}
			if t.kind != directory || how.recursive || len(sh.list(t.path)) == 0 {
				sh.erase(found, t, how)
			}
		}
	}
}

func (sh *shell) writeSet(set *fileSet, mode writeMode) {
	var found verdicts
	for _, root := range set.roots {
		members, complete := sh.members(set, root, false)
		sh.out.UnknownChanges = sh.out.UnknownChanges || !complete && !root.away && !root.void
		if !root.unknown && !root.void && !sh.inProject(root.target) && !sh.inTemp(root.target) {
			found.add(rules.MassOverwrite, root.target, false)
		}
		for _, t := range members {
			if t.kind == regular {
				if sh.isGuarded(t, false) {
					found.add(rules.GuardFiles, t, false)
				}
				sh.overwritten(t.path, mode)
			}
		}
	}
	sh.raiseAll(found)
}

// fd is translated into the find command that covers it.
func (sh *shell) fd(words []string) outcome {
	at := slices.IndexFunc(words, func(w string) bool { return wild.OneOf(w, "-x", "-X", "--exec", "--exec-batch") })
	if at < 0 {
		at = len(words)
	}
	p := args.Spec{Values: []string{"-t", "--type", "-e", "--extension", "-E", "--exclude", "-d", "--max-depth"}}.Parse(words[:at])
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
