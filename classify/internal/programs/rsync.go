package programs

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
)

// rsync runs rsync and scp.
func rsync(proc *Process, words []string) Status {
	spec := args.Spec{Values: []string{"-i", "-P", "-o", "-F", "-J", "-c", "-l", "-S"}}
	if proc.Name == "rsync" {
		spec.Values = []string{
			"-e", "-f", "-B", "-T", "-M", "--rsh", "--rsync-path", "--exclude", "--include", "--filter",
			"--exclude-from", "--include-from", "--files-from", "--backup-dir", "--suffix", "--link-dest",
			"--compare-dest", "--chmod", "--chown", "--port", "--bwlimit", "--timeout", "--log-file", "--temp-dir",
			"--max-size", "--min-size",
		}
	}
	p := spec.Parse(words)
	if len(p.Operands) < 2 || p.Has("-n", "--dry-run", "--list-only", "--help") {
		return Reader(proc, nil)
	}
	sources := p.Operands[:len(p.Operands)-1]
	dest := p.Operands[len(p.Operands)-1]
	deletes := p.Has("--del", "--delete*")
	for _, source := range sources {
		if p.Has("--remove-source-files") && effects.IsRemotePath(source) {
			proc.Raise(rules.SyncDelete, report.Evidence{})
		} else if p.Has("--remove-source-files") {
			proc.Files.Remove([]string{source}, effects.Removal{Recursive: proc.Disk.KindOf(source) == vfs.Directory})
		}
	}
	if effects.IsRemotePath(dest) {
		if deletes {
			proc.Raise(rules.SyncDelete, report.Evidence{})
		}
		proc.Files.SendFiles(sources, dest)
		return either
	}
	var found effects.Batch
	for _, source := range sources {
		from := proc.Disk.Target(source, true)
		name := dest
		_, written, _ := strings.Cut(source, ":")
		if !effects.IsRemotePath(source) {
			written = source
		}
		contents := strings.HasSuffix(written, "/") && proc.Name == "rsync" || vfs.Basename(written) == "."
		if !contents &&
			(from.Kind == vfs.Directory || proc.Disk.KindOf(dest) == vfs.Directory || strings.HasSuffix(dest, "/")) {
			name += "/" + vfs.Basename(written)
		}
		to := proc.Disk.Target(name, true)
		switch {
		case from.Kind == vfs.Regular:
			proc.Files.TransferFile(source, name, "cp")
		case deletes:
			proc.Files.Mirror(&found, from, to)
		case from.Kind == vfs.Directory:
			proc.Files.TransferTree(&found, from, to, false)
		case to.Kind == vfs.Regular:
			proc.Files.Save(name, opaque.Output)
		default:
			proc.Report.UnknownChanges = proc.Report.UnknownChanges || to.Kind == vfs.Directory
			proc.Disk.Dirty = true
		}
	}
	proc.Files.RaiseAll(found)
	return either
}
