package effects

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
)

// ModeRisk is what is wrong with a mode.
type ModeRisk struct{ WorldWritable, WorldReadable, Setuid, LocksOut bool }

// JudgePermissions judges a new mode or owner for t. With many it is given to
// files beneath t, and with everything to all of them.
func (f Files) JudgePermissions(found *Batch, t vfs.Target, risk ModeRisk, many, everything bool) {
	if t.Void || f.disk.InFreshTemp(t.Path) || t.Unknown && f.process.InScript() {
		return
	}
	near := f.disk.InProject(t) || f.disk.InTemp(t)
	rule, sensitive := f.sensitive(t, false)
	switch {
	case everything && f.disk.IsSystemRoot(t) && (t.Path != f.disk.Roots().Home || t.Path == "/"):
		found.Add(rules.SystemPermissions, t, false)
	case risk.WorldWritable:
		found.Add(rules.WorldWritable, t, false)
	case risk.Setuid:
		found.Add(rules.Setuid, t, false)
	case sensitive &&
		(rule == rules.SystemFile ||
			rule == rules.GuardFiles ||
			risk.LocksOut ||
			risk.WorldReadable && t.Kind == vfs.Regular && f.disk.IsSecret(t)):
		found.Add(rule, t, false)
	case many && (risk.LocksOut || !near && !sensitive), !many && f.disk.IsSystemRoot(t) && t.Path != f.disk.Roots().Home:
		found.Add(rules.RecursivePermissions, t, false)
	}
}
