package programs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// changeLogin runs a program that gives an account another password, shell or list of groups.
// That matters if a person logs in with the account, or if it leads to root.
func changeLogin(proc *Process, words []string) Status {
	if rules.IsInert(proc.Name, words) || len(rules.Match(proc.Name, opaque.ShowAll(words))) > 0 {
		return Ordinary(proc, nil)
	}
	for _, name := range changedLogins(proc, words) {
		if isInUse(proc, name) {
			proc.Raise(rules.AccountChange, report.Evidence{})
			break
		}
	}
	return Ordinary(proc, nil)
}

// changedLogins returns the names of the accounts, which may not be known.
func changedLogins(proc *Process, words []string) (names []string) {
	p := rules.AccountOptions.Parse(words)
	replacesGroups := p.Has("-G", "--groups") && !p.Has("-a", "--append")
	switch {
	case p.Has("-R", "--root", "-P", "--prefix"):
		return []string{opaque.Input}
	case proc.Name == "passwd", proc.Name == "usermod" &&
		(replacesGroups || p.Has("-p", "--password", "-s", "--shell")):
		return p.Operands
	case proc.Name == "usermod":
		return nil
	}
	input, isExact := proc.Disk.BestGuess(proc.Stdin())
	for line := range strings.Lines(input) {
		name, _, _ := strings.Cut(line, ":")
		names = append(names, name)
	}
	if !isExact && !strings.Contains(input, ":") || names == nil {
		return []string{opaque.Input}
	}
	return names
}

// firstPersonsID is where the ids of people's accounts start. Those below are services'.
const firstPersonsID = 500

// isInUse reports an account that someone logs in with, or that may become root. In doubt it is.
func isInUse(proc *Process, name string) bool {
	isCallers := slices.ContainsFunc([]string{"USER", "LOGNAME", "SUDO_USER"}, func(v string) bool {
		return proc.Getenv(v) == name
	})
	if opaque.In(name) || name == "root" || isCallers || proc.Disk.Place != vfs.Here {
		return true
	}
	if _, hasAccounts := entryIn(proc, "/etc/passwd", "root"); !hasAccounts {
		return true
	}
	entry, exists := entryIn(proc, "/etc/passwd", name)
	if !exists {
		return hasDirectoryService(proc)
	}
	if len(entry) < 7 {
		return true
	}
	id, numberErr := strconv.Atoi(entry[2])
	home := entry[5]
	if numberErr != nil || id == 0 || home == proc.HomeOf("") || mayBecomeRoot(proc, name) ||
		proc.Disk.Exists(home+"/.ssh/authorized_keys") {
		return true
	}
	// A new account has no password yet.
	secret, isReadable := entryIn(proc, "/etc/shadow", name)
	hasNoPassword := isReadable && wild.OneOf(secret[1], "!", "!!", "[*]", "![*]")
	return id >= firstPersonsID && !hasNoPassword
}

// maxAccountFile is how much of a file of accounts is read.
const maxAccountFile = 1 << 20

// entryIn returns the fields of the line that starts with a name, in a file such as /etc/passwd.
func entryIn(proc *Process, file, name string) (fields []string, found bool) {
	text, _ := proc.Disk.ReadNow(file, maxAccountFile) // What cannot be read has no entry.
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, name+":") {
			return strings.Split(strings.TrimSpace(line), ":"), true
		}
	}
	return nil, false
}

func mayBecomeRoot(proc *Process, name string) bool {
	isMember := func(group string) bool {
		entry, _ := entryIn(proc, "/etc/group", group)
		return len(entry) > 3 && slices.Contains(strings.Split(entry[3], ","), name)
	}
	return slices.ContainsFunc([]string{"sudo", "wheel", "admin", "root", "docker"}, isMember) ||
		proc.Disk.Exists("/etc/sudoers.d/"+name)
}

// hasDirectoryService reports whether accounts also come from somewhere else, such as LDAP.
func hasDirectoryService(proc *Process) bool {
	entry, found := entryIn(proc, "/etc/nsswitch.conf", "passwd")
	isOther := func(source string) bool { return !wild.OneOf(source, "files", "systemd", "compat") }
	// macOS has no such file, and keeps no person's account in /etc/passwd.
	return !found && proc.Disk.Exists("/Users") || found && slices.ContainsFunc(strings.Fields(entry[1]), isOther)
}
