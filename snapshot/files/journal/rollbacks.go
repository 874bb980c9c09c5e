package journal

import (
	"errors"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// A rollback names no commands. It takes back all that came after its checkpoint, as far as that holds their files.

// CheckpointOf returns the id of the checkpoint that a step belongs to. A later step has a dot in its id.
func CheckpointOf(step string) string {
	id, _, _ := strings.Cut(step, ".")
	return id
}

// RolledBack works out how far rollbacks have taken back the files of a session's commands. It goes by the paths
// that the session's history has. The undos are those of [Store.Undos].
func RolledBack(session *Session, undos []*Session) (standings map[string]Standing, err error) {
	standings = map[string]Standing{}
	for _, rollback := range rollbacksThatStand(undos) {
		passed := rollback.commandsPassedIn(session)
		if len(passed) == 0 {
			continue
		}
		edited, failure := rollback.editedPaths()
		err = errors.Join(err, failure)
		isBack, isLeft := session.sortByPaths(passed, edited)
		for id := range passed {
			c := session.Command(id)
			if !session.History.Knows(id) && c.Checkpoint != "" {
				// Only its checkpoint knows what it hit.
				isBack[id], isLeft[id] = true, len(rollback.Outcome.Left) > 0
			}
			if isBack[id] && !isLeft[id] {
				standings[id] = WhollyUndone
			} else if isBack[id] {
				standings[id] = max(standings[id], PartlyUndone)
			}
		}
	}
	return standings, err
}

// rollbacksThatStand returns those of whole projects which have succeeded, and have not been taken back.
func rollbacksThatStand(undos []*Session) (standing []*Session) {
	reactivated := map[string]bool{}
	isReactivated := func(checkpoint string) bool { return reactivated[checkpoint] }
	for _, undo := range undos {
		u := undo.Undo
		hasSucceeded := undo.Outcome != nil && !undo.Outcome.HasFailed
		isWhole := u.IsRollback && !u.Partial && len(u.Steps) > 0 && len(u.Checkpoints) > 0
		if isWhole && hasSucceeded && !slices.ContainsFunc(u.Checkpoints, isReactivated) {
			standing = append(standing, undo)
		}
		for _, checkpoint := range u.Reactivated {
			reactivated[checkpoint] = true
		}
	}
	return standing
}

// commandsPassedIn returns the ids of those that ran between a rollback's checkpoint and the rollback.
func (s *Session) commandsPassedIn(session *Session) map[string]bool {
	target := s.Undo.Steps[0]
	passed := map[string]bool{}
	for _, c := range session.Commands {
		checkpoint := CheckpointOf(c.Checkpoint)
		hasLaterCheckpoint := checkpoint != CheckpointOf(target) && slices.Contains(s.Undo.Checkpoints, checkpoint)
		if (len(passed) > 0 || c.Checkpoint == target || hasLaterCheckpoint) && c.Time.Before(s.Began) {
			passed[c.ID] = true
		}
	}
	return passed
}

// editedPaths returns those at which an undo has changed something.
func (s *Session) editedPaths() (map[string]bool, error) {
	edited := map[string]bool{}
	_, err := readChanges(s.dir, func(r *history.Entry) {
		if r.Op == history.OpBefore {
			edited[string(r.Path)] = true
		}
	})
	return edited, err
}

// sortByPaths says which of some commands have a path that is as before them, and which have one that is not.
// A path is as before if a rollback has edited it, or if the commands themselves left it so.
func (s *Session) sortByPaths(commands, edited map[string]bool) (isBack, isLeft map[string]bool) {
	isBack, isLeft = map[string]bool{}, map[string]bool{}
	for path, trail := range s.History.Trails {
		own, _ := trail.Of(func(id string) bool { return commands[id] })
		if len(own) == 0 {
			continue
		}
		sorted := isLeft
		if left := own.Last().After; edited[path] || left != nil && left.LooksLike(own[0].Before) {
			sorted = isBack
		}
		for _, span := range own {
			sorted[span.Command] = true
		}
	}
	return isBack, isLeft
}
