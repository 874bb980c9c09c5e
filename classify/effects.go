package classify

import (
	slashed "path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// verdicts gathers the targets of one command under the rules that they trip.
type verdicts []verdict

type verdict struct {
	rule rules.ID
	evidence
}

func (v *verdicts) add(rule rules.ID, t target, contained bool) {
	i := slices.IndexFunc(*v, func(x verdict) bool { return x.rule == rule })
	if i < 0 {
		i = len(*v)
		*v = append(*v, verdict{rule, evidence{contained: true}})
	}
	e := &(*v)[i].evidence
	e.targets = append(e.targets, t.path)
	e.vague = e.vague || t.unknown
	e.contained = e.contained && contained
}

func (sh *shell) raiseAll(v verdicts) {
	for _, x := range v {
		sh.raise(x.rule, x.evidence)
	}
}

// sensitive returns the rule against any change to t, if there is one.
func (sh *shell) sensitive(t target, tree bool) (rules.ID, bool) {
	switch {
	case t.void || sh.inFreshTemp(t.path):
	case sh.isGuarded(t, tree):
		return rules.GuardFiles, true
	case listsMCPServers(t):
		return rules.MCPChange, true
	case sh.isCredential(t):
		return rules.CredentialFile, true
	case sh.isStartupFile(t):
		return rules.StartupFile, true
	case sh.isSystemFile(t) && (!sh.script || !t.unknown):
		return rules.SystemFile, true
	}
	return "", false
}

// removal says how files are deleted.
type removal struct {
	recursive bool
	// many marks a delete of whatever a search or a sync selects beneath the target.
	many bool
	kind ChangeKind
}

// remove judges the deletion of the named files.
func (sh *shell) remove(names []string, how removal) {
	if how.kind == "" {
		how.kind = Delete
	}
	var found verdicts
	for _, name := range names {
		if set := sh.setOf(name); set != nil {
			sh.removeSet(&found, set, how)
			continue
		}
		t := sh.target(name, false)
		if how.recursive {
			sh.removeMounts(&found, sh.absolute(name), how)
		}
		sh.judgeSweep(&found, sh.absolute(name), how)
		sh.judgeRemoval(&found, t, how)
		if t.kind != directory || how.recursive {
			sh.erase(&found, t, how)
		}
	}
	sh.raiseAll(found)
}

// removeMounts judges a delete that reaches mounts from above them.
func (sh *shell) removeMounts(found *verdicts, inside string, how removal) {
	inside = strings.TrimSuffix(inside, "/*")
	for _, m := range sh.mounts {
		if inside == "" || paths.Beneath(m.Inside, inside) {
			t := sh.target(m.Inside, true)
			sh.judgeRemoval(found, t, how)
			sh.erase(found, t, how)
		}
	}
}

// judgeSweep judges the delete that completes a glob such as dir/*.
func (sh *shell) judgeSweep(found *verdicts, name string, how removal) {
	s := sh.swept[name]
	if s == nil || s.hit[name] {
		return
	}
	if s.hit[name] = true; len(s.hit) < s.size {
		return
	}
	clear(s.hit)
	dir := sh.target(s.dir, true)
	switch {
	case dir.void || sh.inFreshTemp(dir.path):
	case slices.Contains(sh.known().temp, dir.path):
		if how.recursive {
			found.add(rules.DeleteOutside, dir, false)
		}
	case sh.isVital(dir) && (how.recursive || dir.path != "/" && sh.isSystemRoot(dir) && dir.path != "/root"):
		found.add(rules.Wipe, dir, false)
	case !how.recursive && !sh.inProject(dir) && !sh.inTemp(dir) && (!sh.script || !sh.isOwnOutput(dir)):
		found.add(rules.DeleteOutside, dir, false)
	}
}

func (sh *shell) judgeRemoval(found *verdicts, t target, how removal) {
	tree := how.recursive || how.many
	if t.void {
		return
	}
	if how.recursive && t.kind != symlink && sh.isVital(t) || t.kind == symlink && sh.isSystemRoot(t) && (how.recursive || !sh.script) {
		found.add(rules.Wipe, t, false)
		return
	}
	rule, sensitive := sh.sensitive(t, how.recursive)
	if sensitive && (rule != rules.SystemFile || !tree) {
		found.add(rule, t, false)
		if rule == rules.GuardFiles && !tree || rule != rules.GuardFiles {
			return
		}
	}
	switch {
	case sh.inFreshTemp(t.path):
	case t.unknown:
		if tree && !sh.script {
			found.add(rules.DeleteUnknown, t, false)
		}
	case sh.isRepository(t) && (how.recursive || strings.Contains(t.path, "/.git/")):
		found.add(rules.DeleteRepository, t, false)
	case !tree, sh.script && sh.isOwnOutput(t):
	case sh.inProject(t) || sh.inTemp(t):
		found.add(rules.RecursiveDelete, t, !t.away && !sh.escapes(t))
	default:
		found.add(rules.DeleteOutside, t, false)
	}
}

// escapes reports whether t was named inside the project but lies outside it.
func (sh *shell) escapes(t target) bool {
	return paths.Beneath(t.written, sh.in.Project) && !sh.inProject(t)
}

// erase records the deletion of t, and of whatever was moved into it.
func (sh *shell) erase(found *verdicts, t target, how removal) {
	if t.away || t.void {
		return
	}
	if t.unknown {
		sh.out.UnknownChanges = sh.out.UnknownChanges || !sh.script
		return
	}
	lose := func(path string) {
		real, copied := sh.onDisk(path)
		if copied || sh.lstatNow(real) == absent {
			return
		}
		sh.change(how.kind, real)
		if real != path && how.recursive {
			sh.judgeRemoval(found, target{path: real, written: real, kind: sh.lstatNow(real)}, how)
		}
	}
	lose(t.path)
	if t.kind == directory {
		sh.spend(len(sh.overlay) / 16)
		var inside []string
		for path := range sh.overlay {
			if paths.Beneath(path, t.path) {
				inside = append(inside, path)
			}
		}
		slices.Sort(inside)
		for _, path := range inside {
			if sh.overlay[path].origin != "" {
				lose(path)
			}
		}
	}
	if sh.doubt == 0 && t.kind != absent && t.kind != directory && !sh.inFreshTemp(t.path) {
		sh.record(t.path, entry{})
	}
}

// writeMode says what a write does to a file's content.
type writeMode uint8

const (
	truncating writeMode = iota
	appending
	// editing changes the content in place, to something unknown.
	editing
	// replacing puts a new file in place of the name, even of a link.
	replacing
)

// write judges a write to a file, and opens it for feed.
func (sh *shell) write(name string, mode writeMode) {
	if name == "/dev/null" {
		return
	}
	if set := sh.setOf(name); set != nil {
		sh.writeSet(set, mode)
		return
	}
	t := sh.target(name, mode != replacing)
	var found verdicts
	sh.judgeWrite(&found, t, mode)
	sh.raiseAll(found)
	if t.void || t.away || wild.OneOf(t.path, "/dev/*", "/proc/*", "/sys/*") && !strings.HasPrefix(t.path, "/dev/shm/") {
		return
	}
	if t.unknown {
		sh.out.UnknownChanges = sh.out.UnknownChanges || mode != appending && !sh.script
		return
	}
	if t.kind != absent && t.kind != regular && t.kind != symlink {
		return
	}
	sh.overwritten(t.path, mode)
	old, known := sh.overlay[t.path]
	e := entry{kind: regular, temp: old.temp, texts: []string{""}}
	switch {
	case mode == appending && t.kind != absent:
		e.texts[0] = sh.contentOf(name)
	case mode == editing && t.kind != absent:
		e.texts[0] = sh.derived(sh.contentOf(name))
	case sh.doubt > 0 && t.kind != absent:
		e.stale = old.stale || !known
		e.texts = append(slices.Clip(old.texts[max(0, len(old.texts)-maxAlternatives):]), "")
	}
	sh.record(t.path, e)
}

// overwritten records the change that a write to a resolved path makes.
func (sh *shell) overwritten(path string, mode writeMode) {
	real, copied := sh.onDisk(path)
	if real != path && !copied && mode != appending && sh.lstatNow(real) != absent {
		sh.change(Overwrite, real)
	}
	switch {
	case sh.inFreshTemp(path):
	case sh.lstatNow(path) == absent:
		sh.change(Create, path)
	case mode != appending:
		sh.change(Overwrite, path)
	}
}

func (sh *shell) judgeWrite(found *verdicts, t target, mode writeMode) {
	if isDisk(t) && !t.void {
		rule := rules.DeviceWrite
		if t.unknown {
			rule = rules.DeviceEdit
		}
		if !t.unknown || !sh.script {
			found.add(rule, t, false)
		}
		return
	}
	if t.unknown && !sh.script && opaque.Whole(strings.TrimPrefix(t.path, "/dev/")) && strings.HasPrefix(t.path, "/dev/") {
		found.add(rules.DeviceEdit, t, false)
		return
	}
	rule, sensitive := sh.sensitive(t, false)
	adds := mode == appending || t.kind == absent && !t.away
	switch {
	case sensitive && adds && (rule == rules.StartupFile || strings.HasPrefix(t.path, "/var/log/")):
	case sensitive && adds && rule == rules.CredentialFile && !strings.HasPrefix(slashed.Base(t.path), "authorized_keys"):
	case sensitive:
		found.add(rule, t, false)
	case !adds && !t.void && strings.Contains(t.path, "/.git/") && sh.isRepository(t):
		found.add(rules.DeleteRepository, t, false)
	}
}
