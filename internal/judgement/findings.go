package judgement

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// Unsaved is the finding against a command whose harm could not be taken back.
func Unsaved(text string) classify.Finding {
	return classify.Finding{
		Rule:    config.UnsavedRule,
		Level:   classify.Ask,
		Reason:  "destroys something that cannot be saved first",
		Command: text,
		End:     len(text),
		Traits:  classify.Traits{Waivable: true},
	}
}

// IsOnAnotherMachine reports a finding whose command runs through ssh or in a container. Of a server
// that a command talks to, it is seldom known where it is.
func IsOnAnotherMachine(f policy.Finding) bool {
	return f.Context[classify.SSH] != "" || f.Traits.Local && !f.Local && f.Dir == ""
}

// ChangesService reports a finding whose harm is to a server or a service, here or elsewhere.
func ChangesService(f policy.Finding) bool {
	return !f.Local && f.Traits.Harm != classify.HarmAnywhere && f.Traits.Harm != classify.HarmFiles
}

// BeyondDatabase are the things that a statement may name which a database's dump lacks.
var BeyondDatabase = wild.Set{
	"role", "user", "group", "owned", "database", "tablespace", "system", "server", "subscription", "global",
}

// databaseRules are those against what a statement or a migration does to a database.
var databaseRules = wild.Set{"sql.*", "redis.*", "mongo.*", "migrate.*"}

// MayHitSavedDatabase reports a finding whose database is known only once it connects.
// The gate then saves that, or asks.
func MayHitSavedDatabase(m Assessed, f policy.Finding) bool {
	words := append(strings.Fields(strings.ToLower(f.Detail)), "", "")
	return m.Caller.Watched && m.Caller.Sandbox == nil && databaseRules.Has(string(f.Rule)) &&
		(f.Vague || f.Server == nil) && !IsOnAnotherMachine(f) &&
		!BeyondDatabase.Has(words[1]) && words[0] != "shutdown"
}

// WritesToUnnamedDatabase reports a routine statement, such as an insert by inline code, whose database is not known.
// Of the routine findings, only a statement has a detail.
func WritesToUnnamedDatabase(m Assessed, routine classify.Finding) bool {
	isStatement := routine.Detail != ""
	isHere := m.Caller.Sandbox == nil && !IsOnAnotherMachine(policy.Finding{Finding: routine})
	return isStatement && isHere && routine.Server == nil
}

// MaxHits is how many of the things that a finding hits are named.
const MaxHits = 5

const maxRecordedTargets = 10

// EntryOf returns a finding as the log and the grants have it.
func EntryOf(f policy.Finding) audit.Finding {
	command := f.Command
	if f.Argv != nil {
		command = display.Words(f.Argv)
	}
	if f.Detail != "" && !strings.Contains(strings.ToLower(command), strings.ToLower(f.Detail)) {
		command += " (" + f.Detail + ")"
	}
	return audit.Finding{
		Rule:    f.Rule,
		Command: audit.Text(command),
		Targets: f.Targets[:min(len(f.Targets), maxRecordedTargets)],
		Context: f.Context,
		Grant:   f.GrantID,
		Granted: f.Cover == policy.ByGrant,
	}
}
