package policy

import (
	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Effect is what a finding would change. Whether that can be undone is worked out from it.
// The zero value says that it is not known.
type Effect struct {
	// Paths are files and folders of this machine.
	Paths []string
	// Databases are on this machine, and may be saved.
	Databases []database.Address
	// DeletesThem says that it may remove a database, and not only what is in it.
	DeletesThem bool
	// OnlyRows says that it leaves all definitions as they are.
	OnlyRows bool
	// Words are those of a statement that hits only what it names. Without any, it may hit all that is in them.
	Words []string
	// IsGuessed says that they were read from a project's settings, so it may hit another on the same servers.
	IsGuessed bool
	// IsWhole says that it changes nothing else.
	IsWhole bool
}

// effectOf knows that on files itself. Any other must have been looked up.
func (m Machine) effectOf(f classify.Finding, at project.Place) Effect {
	if f.Server != nil && m.EffectOf != nil {
		return m.EffectOf(f)
	}
	isWhole := (f.Contained || f.Recoverable) && !f.Vague && !m.crossesMount(f.Targets, at)
	return Effect{Paths: f.Targets, IsWhole: isWhole}
}

// canSave reports whether all that a finding would change is saved before it does.
func (c covering) canSave(f Finding) bool {
	if len(f.Effect.Databases) > 0 {
		return f.Effect.IsWhole && !f.Production
	}
	return f.Effect.IsWhole && c.savesFiles
}

// crossesMount reports whether a target holds another file system, or is reached
// through one that is mounted inside the project or a temporary folder.
func (m Machine) crossesMount(targets []string, at project.Place) bool {
	for _, mount := range m.Mounts {
		inTemp := wild.OneOf(mount, "/tmp/*", "/var/tmp/*") && mount != m.TempDir
		isForeign := paths.Beneath(mount, at.Project) || inTemp && !paths.Within(at.Project, mount)
		for _, target := range targets {
			if paths.Within(mount, target) || isForeign && paths.Within(target, mount) {
				return true
			}
		}
	}
	return false
}
