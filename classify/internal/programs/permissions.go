package programs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
)

func riskOf(mode string) effects.ModeRisk {
	if bits, err := strconv.ParseUint(strings.TrimLeft(mode, "=+"), 8, 32); err == nil {
		return effects.ModeRisk{
			WorldWritable: bits&0o2 != 0,
			WorldReadable: bits&0o4 != 0,
			Setuid:        bits&0o4000 != 0,
			LocksOut:      bits&0o400 == 0 && mode[0] != '+',
		}
	}
	var risk effects.ModeRisk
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
				risk.LocksOut = risk.LocksOut || owner && c == 'r'
			case c == 'w' || c == 'u':
				// Without a who, the umask keeps others from gaining write.
				risk.WorldWritable = risk.WorldWritable || strings.ContainsAny(who, "oa")
			case c == 'r':
				risk.WorldReadable = risk.WorldReadable || who == "" || strings.ContainsAny(who, "oa")
			case c == 's':
				risk.Setuid = risk.Setuid || owner
			}
		}
	}
	return risk
}

// permissions runs chmod, chown, chgrp and chattr.
func permissions(proc *Process, words []string) Status {
	chmod := proc.Name == "chmod"
	if i := slices.IndexFunc(words, func(w string) bool {
		return len(w) > 1 && w[0] == '-' && strings.Trim(w[1:], "rwxXst") == ""
	}); chmod && i >= 0 {
		words = slices.Clone(words)
		words[i] = "a" + words[i]
	}
	if i := slices.IndexFunc(words, func(w string) bool {
		return strings.HasPrefix(w, "-") && w != "-R"
	}); proc.Name == "chattr" && i >= 0 {
		words = slices.Clone(words)
		words[i] = "=" + words[i]
	}
	p, runs := gnu(words, "--reference", "--from")
	if !runs || len(p.Operands) == 0 {
		return either
	}
	var risk effects.ModeRisk
	names := p.Operands
	if !p.Has("--reference") {
		names = names[1:]
		if chmod {
			risk = riskOf(p.Operands[0])
		}
	}
	var found effects.Batch
	for _, name := range names {
		set := proc.Disk.SetOf(name)
		if set == nil {
			recursive := p.Has("-R", "--recursive")
			if s := proc.Disk.SweepOf(proc.Disk.Absolute(name)); recursive &&
				s != nil &&
				proc.Disk.IsSystemRoot(proc.Disk.Target(s.Dir, true)) &&
				s.Dir != "/tmp" &&
				s.Dir != "/root" {
				name = s.Dir
			}
			proc.Files.JudgePermissions(&found, proc.Disk.Target(name, true), risk, recursive, recursive)
			continue
		}
		for _, root := range set.Roots {
			proc.Files.JudgePermissions(&found, root.Target, risk, true, !set.Narrowed)
		}
	}
	proc.Files.RaiseAll(found)
	return either
}

// setfacl is judged as the chmod that its entries for others amount to.
func setfacl(proc *Process, words []string) Status {
	p, runs := gnu(words, "-m", "--modify", "--set", "-x", "--remove", "-M", "-X")
	var risk effects.ModeRisk
	for entry := range strings.SplitSeq(strings.Join(p.All("-m", "--modify", "--set"), ","), ",") {
		entry = strings.TrimPrefix(strings.TrimPrefix(entry, "default:"), "d:")
		if strings.HasPrefix(entry, "o") {
			risk = riskOf("o+" + strings.ReplaceAll(entry[strings.LastIndexByte(entry, ':')+1:], "-", ""))
		}
	}
	var found effects.Batch
	for _, name := range p.Operands {
		if recursive := p.Has("-R", "--recursive"); runs && !p.Has("--test") {
			proc.Files.JudgePermissions(&found, proc.Disk.Target(name, true), risk, recursive, recursive)
		}
	}
	proc.Files.RaiseAll(found)
	return either
}
