package agents

import "encoding/json"

// replier returns what an agent wants on stdout for a call, or nil. The refusal is empty for one that may go on.
type replier func(call Call, refusal string) object

// Reply returns what the sender wants on stdout, besides the exit status and stderr.
func (c Call) Reply(refusal string) string {
	if c.Sender.reply == nil {
		return ""
	}
	if reply := c.Sender.reply(c, refusal); reply != nil {
		return string(reply.raw()) + "\n"
	}
	return ""
}

// Question returns what has a sender that can ask put a question to the person.
func (c Call) Question(reason string) string {
	return string(claudeVerdict("ask", reason).raw()) + "\n"
}

// ReplyToPrompt returns what has the sender add a line to the prompt, for its model to read.
func (c Call) ReplyToPrompt(line string) string {
	if line == "" || c.Sender.tellModel == nil {
		return c.Reply("")
	}
	return string(c.Sender.tellModel(c.Sender, line).raw()) + "\n"
}

func inHookOutput(a Agent, line string) object {
	output := object{{"hookEventName", text(a.turnEvent)}, {"additionalContext", text(line)}}
	return object{{"hookSpecificOutput", output.raw()}}
}

func underKey(key string) func(Agent, string) object {
	return func(_ Agent, line string) object { return object{{key, text(line)}} }
}

var jsonTrue = json.RawMessage("true")

// refusing says nothing of a call that may go on, so that the agent's own checks still apply.
func refusing(verdictKey string, verdict json.RawMessage, reasonKey string) replier {
	return func(_ Call, refusal string) object {
		if refusal == "" {
			return nil
		}
		return object{{verdictKey, verdict}, {reasonKey, text(refusal)}}
	}
}

var (
	replyToCopilot = refusing("permissionDecision", text("deny"), "permissionDecisionReason")
	replyToCline   = refusing("cancel", jsonTrue, "errorMessage")
	// Hermes Agent would keep only the start of stderr.
	replyToHermes = refusing("decision", text("block"), "reason")
)

// replyToClaude gives the reason apart. Of a bare exit status, the model would be shown the hook's whole command too.
func replyToClaude(call Call, refusal string) object {
	if refusal == "" || call.StartsTurn {
		return nil
	}
	return claudeVerdict("deny", refusal)
}

func claudeVerdict(decision, reason string) object {
	verdict := object{
		{"hookEventName", text("PreToolUse")}, {"permissionDecision", text(decision)},
		{"permissionDecisionReason", text(reason)},
	}
	return object{{"hookSpecificOutput", verdict.raw()}}
}

// replyToCursor always answers, since silence counts as a failure of the hook.
func replyToCursor(call Call, refusal string) object {
	switch {
	case refusal != "":
		return object{{"permission", text("deny")}, {"user_message", text(refusal)}, {"agent_message", text(refusal)}}
	case call.StartsTurn:
		return object{{"continue", jsonTrue}}
	}
	return object{{"permission", text("allow")}}
}
