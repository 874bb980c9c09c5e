package ask

import (
	"fmt"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/answers"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// An agent with both a hook and a link sends each command twice. So what is approved at the
// hook leaves a pass, an answer for each finding, that this agent's shell can use once.

// passLasts leaves time for the agent's own question in between.
const passLasts = 10 * time.Minute

func (asker *Asker) answers() answers.Folder { return answers.Folder(asker.Waiting()) }

func passFor(agentProcess int, f policy.Finding, m judgement.Assessed) answers.Digest {
	return answers.DigestOf(fmt.Sprint("pass ", agentProcess, " ", policy.Identity(f.Finding, m.At)))
}

// LeavePasses does nothing but for a shell command at a hook.
func (asker *Asker) LeavePasses(m judgement.Assessed, r judgement.Ruling) (warnings []string) {
	if m.Caller.Way != audit.Hook || m.Tool.Name != "" || r.Verdict != audit.Allowed {
		return nil
	}
	pass := answers.Answer{Choice: string(prompt.Once), By: string(r.By), Lasts: passLasts}
	if r.By == audit.ByAgentsPrompt {
		// The shell gets the command only once the person has agreed, which may take long.
		pass.By, pass.Lasts = string(audit.ByPerson), answers.Longest
	}
	for _, f := range r.Findings {
		if err := asker.answers().Leave(passFor(m.Caller.AgentProcess, f, m), pass); err != nil {
			return []string{"this command may be asked about again: " + err.Error()}
		}
	}
	return nil
}

// UsePasses returns the ruling on a command whose findings all have one, from an agent that the caller descends from.
func (asker *Asker) UsePasses(m judgement.Assessed, r judgement.Ruling) (_ judgement.Ruling, hadAll bool) {
	if m.Caller.Way != audit.Command && m.Caller.Way != audit.Stdin {
		return r, false
	}
	open := r.Findings.With(policy.Uncovered)
	agent := 0
	for agent = range procstat.Lineage(m.Caller.Process) {
		if _, hasPass := asker.answers().Look(passFor(agent, open[0], m)); hasPass {
			break
		}
	}
	needed := map[answers.Digest]bool{}
	for _, f := range open {
		needed[passFor(agent, f, m)] = true
	}
	passed := r
	for digest := range needed {
		pass, isClaimed := asker.answers().Claim(digest)
		if !isClaimed {
			return r, false
		}
		passed.By = audit.Decider(pass.By)
	}
	passed.Reason = "at the agent's hook"
	passed.ApprovedElsewhere = true
	passed.Findings = r.Findings.Replacing(policy.ByCheckpoint, policy.Uncovered)
	return passed, true
}
