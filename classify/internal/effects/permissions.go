package effects

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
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
	rule, sensitive := f.changing(t, false)
	if everything {
		f.process.Use(t, false, true)
	}
	// ask files a finding that saving the modes can take back, where that is so.
	ask := func(rule rules.ID) {
		isRecoverable := rule != rules.GuardFiles && !risk.LocksOut && !near && f.disk.HasRecoverableModes(t)
		if isRecoverable {
			f.report.AddChange(report.Mode, t.Path)
		}
		found.add(rule, t, false, isRecoverable)
	}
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
		ask(rule)
	case many && (risk.LocksOut || !near && !sensitive),
		!many && f.disk.IsSystemRoot(t) && t.Path != f.disk.Roots().Home:
		ask(rules.RecursivePermissions)
	}
}
