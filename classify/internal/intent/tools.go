package intent

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file reads the name of a tool that an agent calls directly, such as delete_project or removeMember.
// Such a name has a verb, and may have its subject before or after that.

// Act is what a tool does, as far as its name says.
type Act int

// The acts.
const (
	// Other may change something, and is not known to destroy.
	Other Act = iota
	Reads
	Destroys
)

var (
	readingVerbs = wild.Set{
		"list", "ls", "get", "read", "search", "find", "show", "view",
		"describe", "inspect", "fetch", "retrieve", "lookup", "count", "explain",
		"check", "validate", "verify", "preview", "browse", "download",
		"diff", "compare", "analy[sz]e", "is", "has", "can", "grep",
	}
	// makingVerbs end the search too: in create_delete_marker, nothing is deleted.
	makingVerbs = wild.Set{
		"create", "add", "new", "set", "update", "edit", "enable",
		"disable", "send", "generate", "undo", "prevent", "cancel",
	}
	// lookingNouns end a name that only reports, as in purge_status.
	lookingNouns = wild.Set{"status", "list", "get", "info", "preview", "help", "docs", "protection", "dryrun"}
	// endingVerbs destroy, besides those that do as a subcommand.
	endingVerbs = wild.Set{
		"trash", "uninstall", "void", "recreate", "reinstall",
		"reimage", "flushall", "flushdb", "hdel", "unlink", "evict",
	}
	machines = wild.Set{
		"droplet*", "vm", "vms", "vps", "server", "servers",
		"instance", "instances", "machine*", "node", "nodes", "disk*",
	}
	// slight are the things that the same agent can put back in a moment.
	slight = wild.Set{
		"cache", "caches", "cached", "tmp", "temp", "label", "labels",
		"reaction", "reactions", "tags", "emoji", "star", "assignee", "assignees",
		"reviewer", "reviewers", "watcher", "watchers", "follower",
		"followers", "subscriber", "breakpoint", "breakpoints", "highlight",
		"selection", "console", "cookie", "cookies", "localstorage", "sessionstorage",
	}
)

// ActOf reads a tool's name, or the value of an argument that picks one of its actions.
func ActOf(name string) Act {
	var parts []string
	for piece := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune(" /_-.:", r) }) {
		parts = append(parts, partsOf(piece)...)
	}
	for i, part := range parts {
		isAlternative := i > 0 && wild.OneOf(parts[i-1], "or", "and", "then")
		hasAlternative := slices.ContainsFunc(parts[i+1:], wild.Set{"or", "and", "then"}.Has)
		switch {
		case destroysIn(parts, i) && (isAlternative || !slices.ContainsFunc(parts[:i], isHarmlessVerb)):
			return Destroys
		case readingVerbs.Has(part) && !hasAlternative && !slices.ContainsFunc(parts[:i], makingVerbs.Has):
			// The same word can be a subject, as in saved_search_delete.
			if last := len(parts) - 1; i == 0 || i != last-1 || !destroysIn(parts, last) {
				return Reads
			}
			return Destroys
		}
	}
	return Other
}

func isHarmlessVerb(word string) bool { return readingVerbs.Has(word) || makingVerbs.Has(word) }

// destroysIn reports whether the word at i is a verb that destroys something of worth.
func destroysIn(parts []string, i int) bool {
	verb, last := parts[i], len(parts)-1
	isOfWorth := slices.ContainsFunc(parts, lasting.Has)
	switch {
	case i < last && lookingNouns.Has(parts[last]) && parts[last] != "list" && parts[last] != "status":
		return false
	case verb == "drop" && slices.Contains(parts, "drag"), verb == "drop" && i == last && !isOfWorth:
		return false
	case verb == "force":
		return slices.Contains(parts, "push")
	case wild.OneOf(verb, "restore", "rollback"):
		return slices.ContainsFunc(parts, wild.Set{"*snapshot", "*backup", "database", "db"}.Has) ||
			slices.ContainsFunc(parts, machines.Has)
	case wild.OneOf(verb, "rebuild", "recycle"):
		return slices.ContainsFunc(parts, machines.Has)
	case verb == "release":
		return slices.Contains(parts, "ip")
	case verb == "replace":
		return i < last && parts[i+1] == "all" && !slices.Contains(parts, "text")
	case verb == "remove" && slices.Contains(parts[i:], "from"):
		// It only leaves a group, unless it is a person who loses their access, or data that goes.
		subject := parts[i : i+slices.Index(parts[i:], "from")]
		return slices.ContainsFunc(subject, lasting.Has) ||
			slices.ContainsFunc(subject, wild.Set{"member*", "file*", "row*", "record*"}.Has)
	case verb == "clear" && slices.Contains(parts, "logs"):
		return !slices.ContainsFunc(parts, slight.Has)
	case wild.OneOf(verb, "prune", "truncate", "flush", "empty", "kill", "discard"),
		wild.OneOf(verb, "clean", "cleanup") && i == last:
		return !slices.ContainsFunc(parts, slight.Has)
	case strengthOf(verb) == weak:
		return isOfWorth && verb != "format"
	case strengthOf(verb) == strong:
		// A label itself is gone for good, and one that is only taken off is not.
		return !slices.ContainsFunc(parts,
			wild.Set{"cache*", "*reaction*", "breakpoint*", "cookie*", "*storage"}.Has) || isOfWorth
	}
	return (strengthOf(verb) == plain || endingVerbs.Has(verb)) &&
		(isOfWorth || !slices.ContainsFunc(parts, slight.Has))
}
