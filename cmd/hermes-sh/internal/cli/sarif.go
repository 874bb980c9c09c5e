package cli

import (
	"net/url"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
)

// This file has as much of SARIF 2.1.0 as a finding needs.

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID               classify.RuleID `json:"id"`
	ShortDescription sarifText       `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID    classify.RuleID `json:"ruleId"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

func sarifOf(findings []checkFinding) sarifLog {
	run := sarifRun{ColumnKind: "utf16CodeUnits", Results: []sarifResult{}}
	run.Tool.Driver.Name = "hermes-sh"
	rules := []sarifRule{}
	for _, f := range findings {
		if !slices.ContainsFunc(rules, func(r sarifRule) bool { return r.ID == f.Rule }) {
			rules = append(rules, sarifRule{f.Rule, sarifText{"The command " + f.Reason}})
		}
		var at sarifLocation
		at.Physical.Artifact.URI = uriOf(f.File)
		at.Physical.Region.Line = f.Line
		at.Physical.Region.Column = f.Column
		run.Results = append(run.Results,
			sarifResult{f.Rule, sarifLevel(f), sarifText{f.message()}, []sarifLocation{at}})
	}
	run.Tool.Driver.Rules = rules
	return sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}

func sarifLevel(f checkFinding) string {
	switch {
	case f.Level == classify.Block:
		return "error"
	case f.AllowedBy != "":
		return "note"
	}
	return "warning"
}

func uriOf(file string) string {
	uri := url.URL{Path: filepath.Clean(file)}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	return uri.String()
}
