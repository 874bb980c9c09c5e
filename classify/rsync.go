package classify

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
)

// isRemotePath reports whether a word has the form host:path.
func isRemotePath(word string) bool {
	before, _, found := strings.Cut(word, ":")
	return found && before != "" && !strings.Contains(before, "/")
}

// rsync runs rsync and scp.
func (sh *shell) rsync(words []string) outcome {
	spec := args.Spec{Values: []string{"-i", "-P", "-o", "-F", "-J", "-c", "-l", "-S"}}
	if sh.tool() == "rsync" {
		spec.Values = []string{"-e", "-f", "-B", "-T", "-M", "--rsh", "--rsync-path", "--exclude", "--include", "--filter", "--exclude-from", "--include-from", "--files-from", "--backup-dir", "--suffix", "--link-dest", "--compare-dest", "--chmod", "--chown", "--port", "--bwlimit", "--timeout", "--log-file", "--temp-dir", "--max-size", "--min-size"}
	}
	p := spec.Parse(words)
	if len(p.Operands) < 2 || p.Has("-n", "--dry-run", "--list-only", "--help") {
		return sh.reader(nil)
	}
	sources, dest := p.Operands[:len(p.Operands)-1], p.Operands[len(p.Operands)-1]
	deletes := p.Has("--del", "--delete*")
	for _, source := range sources {
		if p.Has("--remove-source-files") && isRemotePath(source) {
			sh.raise(rules.SyncDelete, evidence{})
		} else if p.Has("--remove-source-files") {
			sh.remove([]string{source}, removal{recursive: sh.kindOf(source) == directory})
		}
	}
	if isRemotePath(dest) {
		if deletes {
			sh.raise(rules.SyncDelete, evidence{})
		}
		sh.sendFiles(sources, dest)
		return either
	}
	var found verdicts
	for _, source := range sources {
		from, name := sh.target(source, true), dest
		_, written, _ := strings.Cut(source, ":")
		if !isRemotePath(source) {
			written = source
		}
		contents := strings.HasSuffix(written, "/") && sh.tool() == "rsync" || basename(written) == "."
		if !contents && (from.kind == directory || sh.kindOf(dest) == directory || strings.HasSuffix(dest, "/")) {
			name += "/" + basename(written)
		}
		to := sh.target(name, true)
		switch {
		case from.kind == regular:
			sh.transferFile(source, name, "cp")
		case deletes:
			sh.mirror(&found, from, to)
		case from.kind == directory:
			sh.transferTree(&found, from, to, false)
		case to.kind == regular:
			sh.save(name, opaque.Output)
		default:
			sh.out.UnknownChanges = sh.out.UnknownChanges || to.kind == directory
			sh.dirty = true
		}
	}
	sh.raiseAll(found)
	return either
}

// mirror judges making one folder an exact copy of another.
func (sh *shell) mirror(found *verdicts, from, to target) {
	if sh.isVital(to) {
		found.add(rules.Wipe, to, false)
		return
	}
	sh.judgeRemoval(found, to, removal{recursive: true})
	if from.kind != directory || to.kind != directory || sh.dirty {
		sh.erase(found, to, removal{recursive: true, kind: Delete})
		return
	}
	sh.mergeTree(found, from.path, to.path)
	var prune func(from, to string)
	prune = func(from, to string) {
		kept := sh.list(from)
		for _, name := range sh.list(to) {
			t := sh.target(paths.Child(to, name), false)
			if _, has := slices.BinarySearch(kept, name); has && t.kind == directory && sh.lstat(paths.Child(from, name)) == directory {
				prune(paths.Child(from, name), t.path)
			} else if !has || t.kind == directory {
				sh.erase(found, t, removal{recursive: true, kind: Delete})
			}
		}
	}
	prune(from.path, to.path)
}

// sendFiles judges copying local files to another machine.
func (sh *shell) sendFiles(names []string, dest string) {
	var found verdicts
	for _, name := range names {
		if !isRemotePath(name) && !isLoopback(dest) && strings.Contains(sh.contentOf(name), opaque.Secret) {
			found.add(rules.SendSecret, sh.target(name, true), false)
		}
	}
	sh.raiseAll(found)
}
