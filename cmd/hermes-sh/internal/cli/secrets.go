package cli

import (
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// secretsReport is doctor's part on secrets. It has no value of any.
type secretsReport struct {
	Known   []knownSecret   `json:"known"`
	Unread  []string        `json:"unread_files,omitempty"`
	Masking []maskingReport `json:"masking"`
}

type knownSecret struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// maskingReport says what is hidden from one agent's model.
type maskingReport struct {
	Agent    string `json:"agent"`
	Commands bool   `json:"commands"`
	Tools    bool   `json:"tools"`
}

func (in *invocation) secretsReport(c config.Config, found []agentReport) secretsReport {
	report := secretsReport{Known: []knownSecret{}, Masking: []maskingReport{}}
	known := in.guard.KnownSecrets(judgement.Situation{At: in.at, Config: c})
	for _, s := range known.Secrets {
		if entry := (knownSecret{s.Name, s.Source}); !slices.Contains(report.Known, entry) {
			report.Known = append(report.Known, entry)
		}
	}
	for _, err := range known.Unread {
		report.Unread = append(report.Unread, err.Error())
	}
	for _, r := range found {
		a, _ := agents.Named(r.Agent) // The name is one of theirs.
		masksTools := a.MasksResults() && r.First == ""
		report.Masking = append(report.Masking, maskingReport{a.Name, masksTools || a.TakesOurShell(), masksTools})
	}
	return report
}

func (r secretsReport) print() {
	fmt.Printf("\nsecrets: %d known here, besides the tokens that a vendor's prefix gives away\n", len(r.Known))
	for _, s := range r.Known {
		fmt.Println("  " + display.Line(secrets.Secret{Name: s.Name, Source: s.Source}.Description(), 300))
	}
	for _, fault := range r.Unread {
		fmt.Println("  not read: " + display.Line(fault, 300))
	}
	words := map[bool]string{true: "masked", false: "NOT masked"}
	for _, m := range r.Masking {
		fmt.Printf("  for %s, what a command prints is %s, and what its own tools return is %s\n",
			m.Agent, words[m.Commands], words[m.Tools])
	}
}
