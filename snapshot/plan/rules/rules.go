// Package rules decides what an undo does at one path, from how the path is wanted, what is on record of
// it, and how it is now. It reads neither a disk nor a clock. Every form of undo, redo and rollback asks it.
package rules

import "github.com/hermes-sh/hermes-sh/snapshot/files"

// Path is all that is known of one.
type Path struct {
	Wanted, Present files.State
	// HasWantedContent says that the file which is there need not be replaced, and HasWantedAttributes that
	// its extended attributes are the wanted ones.
	HasWantedContent, HasWantedAttributes bool
	// IsFromCheckpoint says that the wanted state has no times to go by.
	IsFromCheckpoint bool
	// IsOnlyAbove marks a folder that is wanted only so that something in it can come back.
	IsOnlyAbove bool
	Recorded
}

// Recorded is what the record says of other people's work at a path.
type Recorded struct {
	// IsUnexplained says that the commands did not leave the path as it is now.
	IsUnexplained bool
	// IsChangedMeanwhile says that someone else changed it between the first and the last of them.
	IsChangedMeanwhile bool
	// WasMovedHere says that they did so at another path, from which the file then came.
	WasMovedHere bool
	// IsInDoubt says that the commands' own change may be someone else's.
	IsInDoubt bool
	// LaterWork, if not empty, is why a checkpoint takes what is there for someone's later work.
	LaterWork string
}

// Options are those of the undo.
type Options struct {
	// Force takes back other people's work too.
	Force bool
	// CanChown says that files can be given to other users.
	CanChown bool
}

// Decision is what to do at a path.
type Decision struct {
	// Action is empty if the path is as it should be.
	Action files.Action
	// Conflict, if not empty, says why the action must not be taken as it stands.
	Conflict string
	// MayMerge says that taking back only the commands' own lines could settle the conflict.
	MayMerge bool
}

// Decide is the one rule for every path.
func Decide(p Path, o Options) Decision {
	d := Decision{Action: actionFor(p, o)}
	switch {
	case d.Action == "" || p.IsOnlyAbove:
	case p.LaterWork != "":
		d.Conflict = p.LaterWork
	case o.Force:
	case p.IsInDoubt && d.Action != files.Restore:
		// Putting back what is gone destroys nothing, whoever deleted it.
		d.Conflict = "this command or someone else changed it"
	case !p.IsUnexplained && !p.IsChangedMeanwhile:
	case p.IsUnexplained && differsOnlyInTime(p, o):
		d.Action = "" // Someone has put it back already, and a build may go by the time that they gave it.
	case !p.Present.Exists():
		d.Conflict = "it has been deleted since"
	case p.WasMovedHere:
		d.Conflict = "someone else changed it before it was moved here"
	case p.IsChangedMeanwhile:
		d.Conflict, d.MayMerge = "someone else changed it meanwhile", true
	default:
		d.Conflict, d.MayMerge = "it has been changed since", true
	}
	return d
}

func differsOnlyInTime(p Path, o Options) bool {
	p.Wanted.Modified = p.Present.Modified
	return actionFor(p, o) == ""
}

func actionFor(p Path, o Options) files.Action {
	wanted, present := p.Wanted, p.Present
	switch {
	case !wanted.Exists() && !present.Exists(), present.Exists() && p.IsOnlyAbove:
		return ""
	case !wanted.Exists():
		return files.Remove
	case !wanted.CanBeMade():
		return ""
	case !present.Exists():
		return files.Restore
	case wanted.Kind != present.Kind || wanted.Target != present.Target || wanted.IsFile() && !p.HasWantedContent:
		return files.Revert
	case hasWantedMetadata(p, o):
		return ""
	}
	return files.Chmod
}

func hasWantedMetadata(p Path, o Options) bool {
	wanted, present := p.Wanted, p.Present
	switch {
	case wanted.Staged != "":
		return true // Git writes its index anew whenever it likes.
	case p.IsFromCheckpoint:
		hasOwner := wanted.UID == present.UID && wanted.GID == present.GID
		return (wanted.IsLink() || wanted.Mode == present.Mode) && (hasOwner || !o.CanChown)
	}
	hasTime := wanted.IsFolder() || wanted.Modified == present.Modified
	return hasTime && present.LooksLike(wanted) && p.HasWantedAttributes
}
