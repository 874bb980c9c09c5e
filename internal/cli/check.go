package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

type checkReport struct {
	Verdict    classify.Level `json:"verdict"`
	Checkpoint bool           `json:"checkpoint"`
	Findings   []checkFinding `json:"findings"`
}

type checkFinding struct {
	Rule    classify.RuleID `json:"rule"`
	Level   classify.Level  `json:"level"`
	Command string          `json:"command"`
	Reason  string          `json:"reason"`
	Targets []string        `json:"targets,omitempty"`
	Safer   string          `json:"safer,omitempty"`
	// AllowedBy is why it would run unasked.
	AllowedBy audit.Decider `json:"allowed_by,omitempty"`
}

func check(in *invocation) error {
	text := strings.Join(in.Operands, " ")
	if len(in.Operands) == 0 {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, classify.MaxSize+1))
		if text = string(data); err != nil {
			return err
		}
	}
	c := in.guard.Config(in.at)
	name, _ := in.Value("--platform")
	platform := toolset.Named(name)
	spec, err := in.guard.Plan(c.Backend, c, in.at, platform, sandbox.Site{})
	if err != nil {
		return err
	} else if spec != nil {
		in.dir, in.at.Sandbox = spec.Reach.Workdir(in.at.Dir), &spec.Reach
		spec.WarnOfOpenings(display.Warn)
	}
	surroundings := in.guard.Surroundings(in.dir, in.at, os.LookupEnv)
	shell, _ := in.Value("--shell")
	surroundings.Dialect = classify.DialectOf(filepath.Base(cmp.Or(shell, in.flags.Shell, os.Getenv("HERMES_REAL_SHELL"), c.Shell)))
	surroundings.Script = strings.HasPrefix(strings.TrimPrefix(text, "\ufeff"), "#!")
	a := in.guard.Assess(guard.Request{Text: text, At: in.at, Config: &c, Platform: platform, Result: classify.Classify(text, surroundings)})
	if a.Config.Err != nil {
		return a.Config.Err
	}
	report := checkReport{Verdict: a.Level(), Checkpoint: a.Checkpoint && a.Level() != classify.Block, Findings: []checkFinding{}}
	for _, f := range a.Findings {
		report.Findings = append(report.Findings, checkFinding{f.Rule, f.Level, f.Command, f.Reason, f.Targets, f.Safer, f.AllowedBy()})
	}
	for _, f := range a.Contained {
		report.Findings = append(report.Findings, checkFinding{f.Rule, f.Level, f.Command, f.Reason, f.Targets, f.Safer, "sandbox"})
	}
	if !in.Has("--json") {
		report.print()
	} else if err := printJSON(report); err != nil {
		return err
	}
	return map[classify.Level]error{config.Allow: nil, classify.Ask: exitStatus(3), classify.Block: exitStatus(4)}[report.Verdict]
}

func (r checkReport) print() {
	if r.Checkpoint {
		fmt.Println(r.Verdict + ", with a checkpoint first")
	} else {
		fmt.Println(r.Verdict)
	}
	for _, f := range r.Findings {
		fmt.Printf("  %s: %s\n", display.Line(string(f.Rule), 100), display.Line(f.Reason, 400))
		for _, field := range [][2]string{{"part", f.Command}, {"hits", strings.Join(f.Targets, ", ")}, {"safer", f.Safer}, {"allowed", string(f.AllowedBy)}} {
			if field[0] == "allowed" && field[1] != "" {
				field[1] = "by " + field[1]
			}
			if field[1] != "" {
				fmt.Printf("    %-8s %s\n", field[0]+":", display.Line(field[1], 400))
			}
		}
	}
}
