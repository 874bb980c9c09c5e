package classify

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// modeRisk is what is wrong with a mode.
type modeRisk struct{ worldWritable, worldReadable, setuid, locksOut bool }

func riskOf(mode string) modeRisk {
	if bits, err := strconv.ParseUint(strings.TrimLeft(mode, "=+"), 8, 32); err == nil {
		return modeRisk{bits&0o2 != 0, bits&0o4 != 0, bits&0o4000 != 0, bits&0o400 == 0 && mode[0] != '+'}
	}
	var risk modeRisk
	for clause := range strings.SplitSeq(mode, ",") {
		changes := strings.TrimLeft(clause, "ugoa")
		who := clause[:len(clause)-len(changes)]
		owner := who == "" || strings.ContainsAny(who, "ua")
		op := '+'
		for _, c := range changes {
			switch {
			case strings.ContainsRune("+-=", c):
				op = c
			case op == '-':
				risk.locksOut = risk.locksOut || owner && c == 'r'
			case c == 'w' || c == 'u':
				// Without a who, the umask keeps others from gaining write.
				risk.worldWritable = risk.worldWritable || strings.ContainsAny(who, "oa")
			case c == 'r':
				risk.worldReadable = risk.worldReadable || who == "" || strings.ContainsAny(who, "oa")
			case c == 's':
				risk.setuid = risk.setuid || owner
			}
		}
	}
	return risk
}

// permissions runs chmod, chown, chgrp and chattr.
func (sh *shell) permissions(words []string) outcome {
	chmod := sh.tool() == "chmod"
	if i := slices.IndexFunc(words, func(w string) bool { return len(w) > 1 && w[0] == '-' && strings.Trim(w[1:], "rwxXst") == "" }); chmod && i >= 0 {
		words = slices.Clone(words)
		words[i] = "a" + words[i]
	}
	if i := slices.IndexFunc(words, func(w string) bool { return strings.HasPrefix(w, "-") && w != "-R" }); sh.tool() == "chattr" && i >= 0 {
		words = slices.Clone(words)
		words[i] = "=" + words[i]
	}
	p, runs := gnu(words, "--reference", "--from")
	if !runs || len(p.Operands) == 0 {
		return either
	}
	var risk modeRisk
	names := p.Operands
	if !p.Has("--reference") {
		if names = names[1:]; chmod {
			risk = riskOf(p.Operands[0])
		}
	}
	var found verdicts
	for _, name := range names {
		set := sh.setOf(name)
		if set == nil {
			recursive := p.Has("-R", "--recursive")
			if s := sh.swept[sh.absolute(name)]; recursive && s != nil && sh.isSystemRoot(sh.target(s.dir, true)) && s.dir != "/tmp" && s.dir != "/root" {
				name = s.dir
			}
			sh.judgePermissions(&found, sh.target(name, true), risk, recursive, recursive)
			continue
		}
		for _, root := range set.roots {
			sh.judgePermissions(&found, root.target, risk, true, !set.narrowed)
		}
	}
	sh.raiseAll(found)
	return either
}

// setfacl is judged as the chmod that its entries for others amount to.
func (sh *shell) setfacl(words []string) outcome {
	p, runs := gnu(words, "-m", "--modify", "--set", "-x", "--remove", "-M", "-X")
	var risk modeRisk
	for entry := range strings.SplitSeq(strings.Join(p.All("-m", "--modify", "--set"), ","), ",") {
		if entry = strings.TrimPrefix(strings.TrimPrefix(entry, "default:"), "d:"); strings.HasPrefix(entry, "o") {
			risk = riskOf("o+" + strings.ReplaceAll(entry[strings.LastIndexByte(entry, ':')+1:], "-", ""))
		}
	}
	var found verdicts
	for _, name := range p.Operands {
		if recursive := p.Has("-R", "--recursive"); runs && !p.Has("--test") {
			sh.judgePermissions(&found, sh.target(name, true), risk, recursive, recursive)
		}
	}
	sh.raiseAll(found)
	return either
}

func (sh *shell) judgePermissions(found *verdicts, t target, risk modeRisk, many, everything bool) {
	if t.void || sh.inFreshTemp(t.path) || t.unknown && sh.script {
		return
	}
	near := sh.inProject(t) || sh.inTemp(t)
	rule, sensitive := sh.sensitive(t, false)
	switch {
	case everything && sh.isSystemRoot(t) && (t.path != sh.known().home || t.path == "/"):
		found.add(rules.SystemPermissions, t, false)
	case risk.worldWritable:
		found.add(rules.WorldWritable, t, false)
	case risk.setuid:
		found.add(rules.Setuid, t, false)
	case sensitive && (rule == rules.SystemFile || rule == rules.GuardFiles || risk.locksOut || risk.worldReadable && t.kind == regular && sh.isSecret(t)):
		found.add(rule, t, false)
	case many && (risk.locksOut || !near && !sensitive), !many && sh.isSystemRoot(t) && t.path != sh.known().home:
		found.add(rules.RecursivePermissions, t, false)
	}
}
