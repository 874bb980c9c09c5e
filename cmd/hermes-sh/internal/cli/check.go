package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

type checkReport struct {
	Verdict    classify.Level `json:"verdict"`
	Checkpoint bool           `json:"checkpoint"`
	Findings   []checkFinding `json:"findings"`
}

type checkFinding struct {
	Rule    classify.RuleID  `json:"rule"`
	Level   classify.Level   `json:"level"`
	Command string           `json:"command"`
	Reason  string           `json:"reason"`
	Targets []string         `json:"targets,omitempty"`
	Safer   string           `json:"safer,omitempty"`
	Context classify.Context `json:"context,omitempty"`
	// Production says that the context is production, or a protected branch.
	Production bool `json:"production,omitempty"`
	// Processes are those that it would signal.
	Processes []string `json:"processes,omitempty"`
	// File, Line and Column are set for a script of --files.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// AllowedBy is why it would run unasked.
	AllowedBy audit.Decider `json:"allowed_by,omitempty"`

	// where is the context as a person is told it, and start the finding's offset in its text.
	where string
	start int
}

func check(in *invocation) error {
	if in.Files {
		return checkFiles(in)
	}
	if in.SARIF {
		return usageError{errors.New("--sarif goes with --files")}
	}
	text := strings.Join(in.Operands, " ")
	if len(in.Operands) == 0 {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, classify.MaxSize+1))
		text = string(data)
		if err != nil {
			return err
		}
	}
	situation, err := in.situationOfCheck()
	if err != nil {
		return err
	}
	a := in.guard.Converse(situation).Assess(guard.Submission{Text: text})
	if a.Config.Err != nil {
		return a.Config.Err
	}
	report := reportOf(a)
	if !in.JSON {
		report.print()
	} else if err := printJSON(report); err != nil {
		return err
	}
	return report.status()
}

func reportOf(a judgement.Assessment) checkReport {
	report := checkReport{
		Verdict:    a.Level(),
		Checkpoint: a.Checkpoint && a.Level() != classify.Block,
		Findings:   []checkFinding{},
	}
	add := func(f policy.Finding, allowedBy audit.Decider) {
		report.Findings = append(report.Findings, checkFinding{
			Rule:       f.Rule,
			Level:      f.Level,
			Command:    f.Command,
			Reason:     f.Reason,
			Targets:    f.Targets,
			Safer:      f.Safer,
			Context:    f.Context,
			Production: f.Production,
			Processes:  f.Victims,
			AllowedBy:  allowedBy,
			where:      f.Where(),
			start:      f.Start,
		})
	}
	for _, f := range a.Findings {
		add(f, f.AllowedBy())
	}
	for _, f := range a.Sandboxed {
		add(policy.Finding{Finding: f}, "sandbox")
	}
	return report
}

func (r checkReport) status() error {
	return map[classify.Level]error{
		config.Allow:   nil,
		classify.Ask:   exitStatus(3),
		classify.Block: exitStatus(4),
	}[r.Verdict]
}

// situationOfCheck is the one that `hermes-sh -c` would judge in, or `hermes-sh FILE`.
func (in *invocation) situationOfCheck() (judgement.Situation, error) {
	way := audit.Command
	if in.Script || in.Files {
		way = audit.Script
	}
	situation := in.guard.SituationOf(caller.OfThisProcess(way, in.Flags))
	if in.Platform != "" {
		situation.Caller.Platform = toolset.Named(in.Platform)
	}
	// The shell that is named need not be installed, since nothing runs.
	shell, err := realshell.Find("", in.Flags.Shell, situation.Config.Shell)
	if err != nil && in.Flags.Shell == "" {
		return situation, err
	}
	spec, err := in.guard.Plan(situation.Config.Backend, situation, sandbox.Site{})
	if spec != nil {
		spec.WarnOfOpenings(voice.Warn)
		situation = situation.In(&spec.Reach)
		if spec.Reach.Image {
			shell.Kind = shell.KindInImage()
		}
	}
	situation.Caller.Shell = caller.ShellOf(shell.Kind, shell.Name, shellargs.Call{})
	return situation, err
}

func (r checkReport) print() {
	if r.Checkpoint {
		fmt.Println(r.Verdict + ", with a checkpoint first")
	} else {
		fmt.Println(r.Verdict)
	}
	for _, f := range r.Findings {
		fmt.Printf("  %s: %s\n", display.Line(string(f.Rule), 100), display.Line(f.Reason, 400))
		for _, field := range [][2]string{
			{"part", f.Command}, {"context", f.where},
			{"hits", strings.Join(slices.Concat(f.Targets, f.Processes), ", ")},
			{"safer", f.Safer}, {"allowed", string(f.AllowedBy)},
		} {
			if field[0] == "allowed" && field[1] != "" {
				field[1] = "by " + field[1]
			}
			if field[1] != "" {
				fmt.Printf("    %-8s %s\n", field[0]+":", display.Line(field[1], 400))
			}
		}
	}
}
