package cli

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// agentReport says how to start an agent so that all of it is governed.
type agentReport struct {
	Agent string `json:"agent"`
	// First, if not empty, is a command to run once beforehand.
	First string `json:"first,omitempty"`
	Start string `json:"start"`
}

// needsRun is false for an agent that gets behind the gate by itself: by its shell, or by a launcher on PATH.
func needsRun(home config.Home, a agents.Agent) bool {
	found, _ := exec.LookPath(a.Program) // One that is not found has no launcher either.
	return !a.HasOurShell() && found != launcherOf(home, a)
}

// agentReports has one for each agent whose hook doctor has looked for.
func agentReports(home config.Home, ways []wayReport) []agentReport {
	reports := []agentReport{}
	for _, a := range agents.All {
		i := slices.IndexFunc(ways, func(w wayReport) bool { return w.Way == a.Name+" hook" })
		if i < 0 {
			continue
		}
		report := agentReport{Agent: a.Name, Start: "hermes-sh run -- " + a.Program}
		if ways[i].State == governed && !needsRun(home, a) {
			report.Start = a.Program
		}
		if !a.CanBeHanded() && !a.HasOwnHook(nil) {
			report.First = "hermes-sh init " + a.Name
		}
		reports = append(reports, report)
	}
	return reports
}

func printAgents(reports []agentReport) {
	if len(reports) > 0 {
		fmt.Println("\nto govern all that an agent does, start it like this:")
	}
	for _, r := range reports {
		switch {
		case r.First != "":
			fmt.Printf("  %s    (after `%s`, once)\n", r.Start, r.First)
		case !strings.HasPrefix(r.Start, "hermes-sh "):
			fmt.Printf("  %s    (you do not need `hermes-sh run`)\n", r.Start)
		default:
			fmt.Println("  " + r.Start)
		}
	}
}
