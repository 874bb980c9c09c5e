package cli

import (
	"fmt"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
)

// exampleReport is one of a rule's hits or passes, and what came of it.
type exampleReport struct {
	Rule    classify.RuleID `json:"rule"`
	Command string          `json:"command"`
	// Hit says that the rule must find it.
	Hit  bool   `json:"hit"`
	OK   bool   `json:"ok"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// testRules judges the examples of the user's own rules. It runs none of them.
func testRules(in *invocation) error {
	situation, err := in.situationOfCheck()
	if err != nil {
		return err
	}
	rules, err := in.rulesToTest(situation.Config)
	if err != nil {
		return err
	}
	reports, failed := []exampleReport{}, 0
	for _, rule := range rules {
		try := func(texts []string, mustHit bool) {
			for _, text := range texts {
				cmd := in.guard.Converse(situation).Assess(guard.Submission{Text: text}).Command
				isRight := (len(policy.Matches(cmd, rule)) > 0) == mustHit
				reports = append(reports,
					exampleReport{rule.ID, text, mustHit, isRight, rule.Origin.File, rule.Origin.Line})
				if !isRight {
					failed++
				}
			}
		}
		try(rule.Hits, true)
		try(rule.Passes, false)
	}
	if in.JSON {
		err = printJSON(reports)
	} else {
		in.printExamples(rules, reports, failed)
	}
	if err == nil && failed > 0 {
		return exitStatus(1)
	}
	return err
}

func (in *invocation) rulesToTest(here config.Config) (rules []config.Rule, err error) {
	if len(in.Operands) == 0 {
		return here.Rules, here.Err
	}
	for _, name := range in.Operands {
		pack, err := config.ReadPack(in.path(name))
		if err != nil {
			return nil, err
		}
		rules = append(rules, pack.Rules...)
	}
	return rules, nil
}

func (in *invocation) printExamples(rules []config.Rule, reports []exampleReport, failed int) {
	for _, r := range reports {
		fault := "finds what should pass"
		if r.Hit {
			fault = "misses"
		}
		if !r.OK {
			fmt.Printf("%s:%d: %s %s: %s\n", in.short(r.File), r.Line,
				display.Text(string(r.Rule)), fault, display.Line(r.Command, 400))
		}
	}
	for _, rule := range rules {
		if len(rule.Hits) == 0 {
			fmt.Printf("%s:%d: %s has no hits to test\n",
				in.short(rule.Origin.File), rule.Origin.Line, display.Text(string(rule.ID)))
		}
	}
	fmt.Printf("%s, %s, %d failed\n", display.Count(len(rules), "rule"), display.Count(len(reports), "example"), failed)
}
