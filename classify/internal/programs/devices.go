package programs

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// diskTool runs a program that can format or partition a device.
func diskTool(proc *Process, words []string) Status {
	p := args.Spec{Style: args.GNU}.Parse(words)
	says := func(patterns ...string) bool {
		return slices.ContainsFunc(p.Operands, func(w string) bool {
			return wild.OneOf(strings.ToLower(w), patterns...)
		})
	}
	tool, devices := proc.Name, p.Operands
	var writes, interactive bool
	switch tool {
	case "wipefs":
		writes = p.Has("-a", "--all", "-o", "--offset") && !p.Has("-n", "--no-act")
	case "fdisk", "gdisk", "cfdisk":
		writes = !p.Has("-l", "--list", "-x", "-s")
		interactive = proc.Stdin() == opaque.Inherited
	case "sfdisk":
		writes = !p.Has("-l", "--list", "-d", "--dump", "-J", "--json", "-s", "-n", "--no-act", "-V", "-F")
	case "sgdisk":
		writes = p.Has("-Z", "-z", "-o", "-n", "-d", "-t", "-g", "-G", "-R", "-l", "--zap*", "--clear", "--new",
			"--delete", "--typecode", "--replicate", "--load-backup") &&
			!p.Has("-P", "--pretend")
	case "parted":
		interactive = len(p.Operands) == 1 && !p.Has("-l")
		writes = interactive || says("mk*", "rm", "resize*", "set", "toggle", "name")
	case "cryptsetup":
		writes = says("luksformat", "reencrypt")
	case "badblocks":
		writes = p.Has("-w")
	case "hdparm":
		writes = p.Has("--security-erase*", "--write-sector", "--trim-sector-ranges", "--make-bad-sector")
	case "nvme":
		writes = says("format", "sanitize", "write*", "delete-ns")
	case "f3probe":
		writes = p.Has("--destructive", "-n")
	case "sedutil-cli":
		writes = p.Has("--revert*", "--yesIreally*", "--PSIDrevert*", "--initialSetup")
	case "bmaptool", "woeusb":
		writes = tool == "woeusb" || says("copy")
		devices = p.From(max(len(p.Operands)-1, 0))
	case "nwipe":
		writes = !p.Has("-h", "-V")
		if writes && len(devices) == 0 && !p.Has("--help", "--version") {
			// With no device it offers, or takes, all of them.
			rule := rules.DeviceEdit
			if p.Has("--autonuke") {
				rule = rules.DeviceWrite
			}
			proc.Raise(rule, report.Evidence{})
		}
	case "scrub", "wipe":
		if !p.Has("-h", "--help", "--version", "-n", "--dry-run") {
			proc.Files.Shred(args.Spec{Values: []string{"-p", "-b", "-s", "-Q"}}.Parse(words).Operands)
		}
		return either
	case "ddrescue":
		writes = true
		devices = []string{p.Operand(1)}
	default:
		writes = !wild.OneOf(tool, "mkfs", "mkfs.ext?", "mke2fs") || !p.Has("-n")
	}
	if !writes || p.Has("--help", "--version") {
		return Reader(proc, nil)
	}
	var found effects.Batch
	for i, name := range devices {
		t := proc.Disk.Target(name, true)
		switch {
		case vfs.IsDisk(t) && interactive:
			found.Add(rules.DeviceEdit, t, false)
		case opaque.Whole(name) && i == len(devices)-1 && !proc.InScript():
			found.Add(rules.DeviceEdit, t, false)
		case strings.HasPrefix(t.Path, "/dev/") &&
			!t.Unknown &&
			t.Kind == vfs.Absent &&
			strings.HasPrefix(tool, "mk") &&
			!strings.HasPrefix(t.Path, "/dev/shm/"):
			found.Add(rules.DeviceWrite, t, false)
		case vfs.IsDisk(t) || t.Kind == vfs.Regular || t.Unknown && !opaque.Whole(name):
			proc.Files.Write(name, effects.Editing)
		}
	}
	proc.Files.RaiseAll(found)
	return either
}
