package interceptor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// This file keeps secrets out of what an agent's own tools return, and their masks out of what those write.

// guardSecrets sets the reply to a call, where that must change a tool's result or its input. It returns
// the secrets that the model is about to see all the same. With an error, the call must be refused.
func guardSecrets(g *guard.Guard, call *agents.Call) (unmasked []string, _ error) {
	if !call.HasResult() && !call.HasMask() {
		return nil, nil
	}
	from := caller.Caller{Way: audit.Hook, Dir: call.Dir}
	if !caller.UnderRun() {
		process := findAgentProcess(g, call.Sender.Name, audit.Hook)
		from.Session = cmp.Or(process.link.Read().Session, process.session)
	}
	known := g.KnownSecrets(g.SituationOf(from))
	if call.HasResult() {
		var found []secrets.Secret
		if call.Answer, found = call.WithMaskedResult(known.ForModel()); call.Answer != "" {
			return nil, nil
		}
		for _, s := range found {
			unmasked = append(unmasked, s.Description())
		}
		return slices.Compact(unmasked), nil
	}
	var isWhole bool
	if call.Answer, isWhole = call.WithMasksUndone(known.ForOthers()); !isWhole {
		f := gather.MaskFinding("")
		return nil, fmt.Errorf("this call %s (%s); %s", f.Reason, f.Rule, f.Safer)
	}
	// A question to the agent's own prompt would take the answer's place.
	call.CanAsk = false
	return nil, nil
}
