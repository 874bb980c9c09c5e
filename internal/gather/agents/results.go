package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/smallfile"
)

// This file changes what a tool has returned before the model sees it, and what a file tool is about to write.

// resultMasker returns what has an agent show its model a masked result in the place of the real one.
type resultMasker func(call Call, masked json.RawMessage) object

// MasksResults reports whether its hook can change what a tool returns.
func (a Agent) MasksResults() bool { return a.maskResult != nil }

// TakesOurShell reports whether, under a run, it gives its commands to the shell that SHELL or PATH name.
func (a Agent) TakesOurShell() bool { return a.takesOurShell }

// WithMaskedResult returns the reply that hides secrets in a tool's result, and which those are.
// The reply is empty if there are none, or if the agent has no way for that.
func (c Call) WithMaskedResult(finder *secrets.Finder) (reply string, found []secrets.Secret) {
	masked := mapTexts(c.result, func(text string) string {
		return finder.Replace(text, func(s secrets.Secret) string {
			found = append(found, s)
			return s.Mask()
		})
	})
	if len(found) == 0 || c.Sender.maskResult == nil || c.hasFailed {
		return "", found
	}
	return string(c.Sender.maskResult(c, masked).raw()) + "\n", found
}

// HasResult reports whether the payload has what a tool returned.
func (c Call) HasResult() bool { return len(c.result) > 0 }

func asUpdatedOutput(call Call, masked json.RawMessage) object {
	output := object{{"hookEventName", text(call.Sender.afterEvent)}, {"updatedToolOutput", masked}}
	return object{{"hookSpecificOutput", output.raw()}}
}

// asReason is for the agents that show their model the reason of a refusal in the result's place.
func asReason(verdictKey string, verdict json.RawMessage, reasonKey string) resultMasker {
	return func(_ Call, masked json.RawMessage) object {
		shown := cmp.Or(inputOf(masked).first("llmContent", "input"), string(masked))
		return object{
			{verdictKey, verdict}, {reasonKey, text("The call was made. Its result, with secrets hidden:\n" + shown)},
		}
	}
}

func asResultUnder(key string) func(Call, json.RawMessage) object {
	return func(_ Call, masked json.RawMessage) object { return object{{key, masked}} }
}

// mapTexts returns some JSON with each text that is a value changed.
func mapTexts(raw json.RawMessage, change func(string) string) json.RawMessage {
	var value string
	var items []json.RawMessage
	var members object
	switch {
	case len(raw) == 0:
	case raw[0] == '"' && json.Unmarshal(raw, &value) == nil:
		if changed := change(value); changed != value {
			return text(changed)
		}
	case raw[0] == '[' && json.Unmarshal(raw, &items) == nil:
		parts := make([][]byte, len(items))
		for i, item := range items {
			parts[i] = mapTexts(item, change)
		}
		return slices.Concat([]byte("["), bytes.Join(parts, []byte(",")), []byte("]"))
	case raw[0] == '{' && json.Unmarshal(raw, &members) == nil:
		for i := range members {
			members[i].value = mapTexts(members[i].value, change)
		}
		return members.raw()
	}
	return raw
}

// HasMask reports whether a file tool has been given the mask of a secret.
func (c Call) HasMask() bool { return secrets.HasMask(string(c.fileInput)) }

// WithMasksUndone returns the reply that has a file tool write the real values in the place of their masks. That is
// done only for those which its file holds now, so no secret gets anywhere new. It reports false if a mask would be
// left.
func (c Call) WithMasksUndone(finder *secrets.Finder) (reply string, isWhole bool) {
	file := paths.From(c.Dir, inputOf(c.fileInput).first(fileKeys...))
	const largestMiB = 10
	content, _ := smallfile.Read(file, largestMiB) // What cannot be read gives no value.
	var pairs []string
	for _, m := range finder.All(content) {
		pairs = append(pairs, m.Mask(), m.Value)
	}
	restored := mapTexts(inputOf(c.fileInput).raw(), strings.NewReplacer(pairs...).Replace)
	if c.Sender.changeInput == nil || secrets.HasMask(string(restored)) {
		return "", false
	}
	return string(c.Sender.changeInput(c, restored).raw()) + "\n", true
}

func asUpdatedInput(call Call, input json.RawMessage) object {
	output := object{{"hookEventName", text(call.Sender.toolEvent)}, {"updatedInput", input}}
	return object{{"hookSpecificOutput", output.raw()}}
}

// allTexts returns each text of a tool's input on a line of its own.
func allTexts(raw json.RawMessage) string {
	var texts []string
	mapTexts(raw, func(text string) string {
		texts = append(texts, text)
		return text
	})
	return strings.Join(texts, "\n")
}
