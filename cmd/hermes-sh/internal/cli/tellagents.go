package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/record/takenback"
)

// tellAgents leaves word of an undo for the next prompt of each agent that works in the project.
func (in *invocation) tellAgents(t takingBack) {
	notice := takenback.Notice{Time: time.Now(), Command: "hermes-sh " + t.text, Subject: t.heading}
	for _, r := range t.Resources.Restores {
		notice.Things = append(notice.Things, r.String())
	}
	for _, e := range t.Edits {
		thing := in.short(e.Path)
		if repository, _, isGits := strings.Cut(e.Path, "/.git/"); isGits {
			thing = in.short(repository + "/.git")
		}
		if !e.Folder {
			notice.Things = append(notice.Things, thing)
		}
	}
	notice.Things = slices.Compact(notice.Things)
	if err := in.guard.TakenBack(in.at).Add(notice); err != nil {
		voice.Warn("an agent will not be told of this with its next prompt: " + err.Error())
	}
}
