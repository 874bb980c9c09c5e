package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/backends"
	"github.com/hermes-sh/hermes-sh/internal/save/resources"
)

type state string

const (
	governed    state = "governed"
	notGoverned state = "not governed"
	// notProven is set up, and only the agent knows whether it is in force.
	notProven state = "not proven"
	// broken is not governed although it was set up to be.
	broken state = "broken"
)

type wayReport struct {
	Way   string `json:"way"`
	State state  `json:"state"`
	Fix   string `json:"fix,omitempty"`
}

func doctor(in *invocation) error {
	self, errSelf := stablePath()
	dir, err := os.MkdirTemp("", "hermes-sh-doctor-")
	if err = errors.Join(errSelf, err); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(os.WriteFile(dir+"/config.yaml", []byte("approvals: {deny: ['"+canaryCommand+"']}\n"), 0o600),
		os.WriteFile(dir+"/canary.sh", []byte(canaryCommand+"\n"), 0o600))
	if err != nil {
		return err
	}
	c := in.guard.Config(in.at)
	report := struct {
		Ways        []wayReport               `json:"ways"`
		Agents      []agentReport             `json:"agents"`
		Secrets     secretsReport             `json:"secrets"`
		Channels    []channelReport           `json:"channels"`
		Databases   []resources.DatabaseState `json:"databases"`
		UnreadFiles []string                  `json:"unread_files,omitempty"`
		Snaps       []string                  `json:"snaps,omitempty"`
		NotCovered  []string                  `json:"not_covered"`
		Mode        mode.Mode                 `json:"mode"`
		Settings    []config.Origin           `json:"settings"`
		Untrusted   []config.Origin           `json:"untrusted"`
		Unknown     []config.Origin           `json:"unknown"`
		Overruled   []config.Origin           `json:"overruled"`
		Policy      *policyReport             `json:"policy"`
		Exports     []exportReport            `json:"exports"`
		Error       string                    `json:"error,omitempty"`
	}{Ways: canary{self, dir}.ways(in.guard.Loader.Home, in.at),
		Policy:    policyReportOf(c),
		Exports:   in.exportReports(),
		Overruled: append([]config.Origin{}, c.Overruled...),
		Channels:  in.tryChannels(c),
		Mode:      c.Mode,
		Unknown:   append([]config.Origin{}, c.Unknown...),
		Settings:  append([]config.Origin{}, c.Origins...),
		Untrusted: append([]config.Origin{}, c.Untrusted...)}
	if !sandbox.IsLocal(c.RunBackend) && c.Err == nil {
		report.Ways = append(report.Ways, trySandbox(self, c.RunBackend))
	}
	report.Agents = agentReports(in.guard.Loader.Home, report.Ways)
	report.Secrets = in.secretsReport(c, report.Agents)
	report.Databases, report.UnreadFiles = in.guard.TryDatabases(context.Background(), in.at)
	report.Databases = append([]resources.DatabaseState{}, report.Databases...)
	report.NotCovered = notCovered(report.Ways, c, in.guard.Loader.Home)
	if os.Geteuid() != 0 && slices.Contains(report.Ways, wayReport{Way: gateWay, State: governed}) {
		report.Snaps = snapsOnPath()
	}
	if c.Err != nil {
		report.Error = c.Err.Error()
	}
	if in.JSON {
		err = printJSON(report)
	} else {
		err = printDiagnosis(report.Ways, report.Agents, report.NotCovered, c)
		printDatabases(report.Databases, report.UnreadFiles)
		printSnaps(report.Snaps)
		report.Secrets.print()
		printChannels(report.Channels)
		report.Policy.print()
		printExports(report.Exports)
	}
	isBroken := slices.ContainsFunc(report.Ways, func(w wayReport) bool { return w.State == broken }) ||
		slices.ContainsFunc(report.Channels, func(r channelReport) bool { return r.Fault != "" }) ||
		slices.ContainsFunc(report.Exports, func(r exportReport) bool { return r.Fault != "" })
	if err == nil && (c.Err != nil || isBroken) {
		return exitStatus(1)
	}
	return err
}

const gateWay = "run, exec gate"

// notCovered says where a program can destroy a file without that being saved.
func notCovered(ways []wayReport, c config.Config, home config.Home) (gaps []string) {
	const unwatched = ": the project is saved at each turn, and elsewhere only what a command's text names"
	if !c.Checkpoints.Enabled {
		return []string{"everything, since " + c.WhyNothingIsSaved()}
	}
	hasGate := slices.Contains(ways, wayReport{Way: gateWay, State: governed})
	if !hasGate || c.ExecGate != nil && !*c.ExecGate {
		gaps = append(gaps, "every agent, since there is no gate and so no journal"+unwatched)
	}
	for _, a := range agents.All {
		hasHook := slices.Contains(ways, wayReport{Way: a.Name + " hook", State: governed})
		if hasGate && hasHook && needsRun(home, a) {
			gaps = append(gaps, "the "+a.Name+" hook alone, without `hermes-sh run`"+unwatched)
		}
	}
	if kind, findErr := backends.All().Find(c.RunBackend); findErr == nil && !kind.SharesHostDisk {
		gaps = append(gaps, "the "+kind.Name+" sandbox, which no gate sees into"+unwatched)
	}
	if hasGate && c.ExecGate == nil {
		gaps = append(gaps,
			"your own shells and scripts, unless exec_gate is true: only what a command's text names is saved")
	}
	return append(gaps, "caches, rebuildable output, databases without the gate, and whatever is on another machine")
}

func printDiagnosis(ways []wayReport, starts []agentReport, gaps []string, c config.Config) error {
	var rows [][]string
	for _, w := range ways {
		rows = append(rows, []string{w.Way, string(w.State), w.Fix})
	}
	err := table([]string{"WAY IN", "STATE", "TO FIX"}, rows)
	printAgents(starts)
	fmt.Println("\nnot covered by undo:")
	for _, gap := range gaps {
		fmt.Println("  " + gap)
	}
	fmt.Printf("\nmode: %s; a setting that is not listed has its default\n", c.Mode)
	for _, o := range c.Origins {
		fmt.Printf("  %s from %s:%d\n", o.Key, display.Text(o.File), o.Line)
	}
	for _, o := range c.Untrusted {
		fmt.Printf("  %s in %s:%d is ignored until `hermes-sh trust`\n", o.Key, display.Text(o.File), o.Line)
	}
	for _, o := range c.Overruled {
		fmt.Printf("  %s in %s:%d is overruled by the administrator's policy\n", o.Key, display.Text(o.File), o.Line)
	}
	for _, o := range c.Unknown {
		fmt.Printf("  %s in %s:%d is unknown to hermes-sh, and has no effect on it\n",
			display.Text(o.Key), display.Text(o.File), o.Line)
	}
	for _, o := range c.Unset {
		fmt.Printf("  %s in %s:%d is ignored, since it names a variable that is not set\n",
			o.Key, display.Text(o.File), o.Line)
	}
	if c.Err != nil {
		fmt.Println("the configuration is broken:", display.Text(c.Err.Error()))
	}
	return err
}

func printDatabases(states []resources.DatabaseState, unreadFiles []string) {
	if len(states)+len(unreadFiles) > 0 {
		fmt.Println("\ndatabases:")
	}
	for _, s := range states {
		state := "saved"
		if !s.Saved {
			state = strings.TrimSuffix("not saved: "+s.Reason+"; "+s.Fix, "; ")
		} else if s.Limit != "" {
			state = strings.TrimSuffix(
				"its rows are saved, but "+s.Limit+", so what could drop that asks; "+s.Fix, "; ")
		}
		fmt.Println("  " + display.Line(fmt.Sprintf("%s, from %s: %s", s.Ref, s.Source, state), 600))
	}
	for _, fault := range unreadFiles {
		fmt.Println("  " + display.Line(fault, 300))
	}
}
