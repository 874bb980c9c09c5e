package rules

import (
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

func state(kind disk.Kind, change func(*files.State)) files.State {
	s := files.State{Info: disk.Info{Kind: kind, Mode: 0o644, Size: 5, Modified: 100}}
	if change != nil {
		change(&s)
	}
	return s
}

var (
	nothing    = files.State{}
	file       = state(disk.File, nil)
	edited     = state(disk.File, func(s *files.State) { s.Size, s.Modified = 6, 200 })
	touched    = state(disk.File, func(s *files.State) { s.Modified = 200 })
	executable = state(disk.File, func(s *files.State) { s.Mode = 0o755 })
	givenAway  = state(disk.File, func(s *files.State) { s.UID = 7 })
	index      = state(disk.File, func(s *files.State) { s.Staged = "tree" })
	folder     = state(disk.Folder, nil)
	usedFolder = state(disk.Folder, func(s *files.State) { s.Modified = 200 })
	link       = state(disk.Link, func(s *files.State) { s.Target = "here" })
	otherLink  = state(disk.Link, func(s *files.State) { s.Target = "there" })
	socket     = state(disk.Socket, nil)
)

// differing is a path whose content is not the wanted one, and alike is one whose content and attributes are.
func differing(wanted, present files.State) Path { return Path{Wanted: wanted, Present: present} }

func alike(wanted, present files.State) Path {
	return Path{Wanted: wanted, Present: present, HasWantedContent: true, HasWantedAttributes: true}
}

func fromCheckpoint(p Path) Path {
	p.IsFromCheckpoint = true
	return p
}

func TestWhatIsDoneAtAPath(t *testing.T) {
	for name, c := range map[string]struct {
		Path
		Options
		want files.Action
	}{
		"made and gone again":            {Path: differing(nothing, nothing)},
		"made":                           {Path: differing(nothing, file), want: files.Remove},
		"deleted":                        {Path: differing(file, nothing), want: files.Restore},
		"edited":                         {Path: differing(file, edited), want: files.Revert},
		"edited with its time kept":      {Path: differing(file, file), want: files.Revert},
		"as it was":                      {Path: alike(file, file)},
		"touched":                        {Path: alike(file, touched), want: files.Chmod},
		"given another mode":             {Path: alike(file, executable), want: files.Chmod},
		"given other attributes":         {Path: Path{Wanted: file, Present: file, HasWantedContent: true}, want: files.Chmod},
		"a file where a folder was":      {Path: alike(folder, file), want: files.Revert},
		"a folder that was only used":    {Path: alike(folder, usedFolder)},
		"a link that leads elsewhere":    {Path: alike(link, otherLink), want: files.Revert},
		"a socket that has gone":         {Path: differing(socket, nothing)},
		"git's index, written anew":      {Path: alike(index, touched)},
		"touched since a checkpoint":     {Path: fromCheckpoint(alike(file, touched))},
		"a new mode since a checkpoint":  {Path: fromCheckpoint(alike(file, executable)), want: files.Chmod},
		"a new owner, for another user":  {Path: fromCheckpoint(alike(file, givenAway))},
		"a new owner, for root":          {fromCheckpoint(alike(file, givenAway)), Options{CanChown: true}, files.Chmod},
		"a folder above that is there":   {Path: Path{Wanted: folder, Present: link, IsOnlyAbove: true}},
		"a folder above that is missing": {Path: Path{Wanted: folder, IsOnlyAbove: true}, want: files.Restore},
	} {
		if got := Decide(c.Path, c.Options); got != (Decision{Action: c.want}) {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestOtherPeoplesWorkIsAConflict(t *testing.T) {
	since, meanwhile := Recorded{IsUnexplained: true}, Recorded{IsChangedMeanwhile: true}
	for name, c := range map[string]struct {
		Path
		recorded Recorded
		conflict string
		mayMerge bool
	}{
		"edited since":                {differing(file, edited), since, "changed since", true},
		"made, and edited since":      {differing(nothing, edited), since, "changed since", true},
		"deleted since":               {differing(file, nothing), since, "deleted since", false},
		"put back by someone":         {alike(file, file), since, "", false},
		"edited between two commands": {differing(file, edited), meanwhile, "meanwhile", true},
		"edited, and then moved here": {differing(nothing, file), Recorded{IsChangedMeanwhile: true, WasMovedHere: true}, "moved here", false},
		"edited in doubt":             {differing(file, edited), Recorded{IsInDoubt: true}, "or someone else", false},
		"made in doubt":               {differing(nothing, file), Recorded{IsInDoubt: true}, "or someone else", false},
		"deleted in doubt":            {differing(file, nothing), Recorded{IsInDoubt: true}, "", false},
	} {
		c.Recorded = c.recorded
		got := Decide(c.Path, Options{})
		if !strings.Contains(got.Conflict, c.conflict) || (got.Conflict == "") != (c.conflict == "") || got.MayMerge != c.mayMerge {
			t.Errorf("%s: got %+v, want the conflict %q", name, got, c.conflict)
		}
		if forced := Decide(c.Path, Options{Force: true}); forced != (Decision{Action: got.Action}) {
			t.Errorf("%s: with force, got %+v", name, forced)
		}
	}
}

func TestNothingOfSomeoneElsesIsReplacedWithoutForce(t *testing.T) {
	states := []files.State{nothing, file, edited, touched, executable, index, folder, link, otherLink, socket}
	records := []Recorded{{IsUnexplained: true}, {IsChangedMeanwhile: true}, {IsInDoubt: true}, {LaterWork: "a later command"}}
	for _, wanted := range states {
		for _, present := range states[1:] {
			for _, recorded := range records {
				got := Decide(Path{Wanted: wanted, Present: present, Recorded: recorded}, Options{})
				if got.Action != "" && got.Conflict == "" {
					t.Errorf("with %+v, %+v would become %+v", recorded, present, wanted)
				}
			}
		}
	}
}
