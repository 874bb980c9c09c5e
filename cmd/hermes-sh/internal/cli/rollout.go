package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// This file is doctor's report on the administrator's policy and the export of the log.

type policyReport struct {
	Files    []string `json:"files"`
	Locked   []string `json:"locked"`
	Contact  string   `json:"contact,omitempty"`
	Warnings []string `json:"warnings"`
}

// policyReportOf returns nil if there is no policy.
func policyReportOf(c config.Config) *policyReport {
	p := c.Policy
	if len(p.Files) == 0 {
		return nil
	}
	r := &policyReport{
		Files:    p.Files,
		Locked:   append([]string{}, p.Locked...),
		Contact:  p.Contact,
		Warnings: []string{},
	}
	places := []string{config.PolicyDir, config.PolicyDir + "/policy.d"}
	for _, file := range slices.Concat(p.Files, p.Packs) {
		places = append(places, file, filepath.Dir(project.Real(file)))
	}
	slices.Sort(places)
	for _, path := range slices.Compact(places) {
		if who := whoCanWrite(path); who != "" {
			r.Warnings = append(r.Warnings,
				who+" can write "+path+", and so change the policy; give it to root, with mode 644 or 755")
		}
	}
	return r
}

// whoCanWrite returns "" if only root can.
func whoCanWrite(path string) string {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return ""
	case os.Geteuid() != 0 && unix.Access(path, unix.W_OK) == nil:
		return "you"
	case info.Mode()&0o022 != 0 || info.Sys().(*syscall.Stat_t).Uid != 0:
		return "someone other than root"
	}
	return ""
}

func (r *policyReport) print() {
	if r == nil {
		return
	}
	fmt.Println("\nthe administrator's policy:", display.Text(strings.Join(r.Files, ", ")))
	if len(r.Locked) > 0 {
		fmt.Println("  locked:", strings.Join(r.Locked, ", "))
	}
	if r.Contact != "" {
		fmt.Println("  contact:", display.Text(r.Contact))
	}
	for _, warning := range r.Warnings {
		fmt.Println("  warning:", display.Text(warning))
	}
}

type exportReport struct {
	To      audit.Destination `json:"to"`
	Waiting int64             `json:"waiting"`
	Fault   string            `json:"fault,omitempty"`
}

func (in *invocation) exportReports() []exportReport {
	all := []exportReport{}
	for _, to := range audit.DestinationsOf(in.guard.Config(project.Place{}).Audit) {
		cursor := in.guard.Log().Cursor(to)
		if _, err := companion.Command(companion.Export); err != nil {
			cursor.Fault = err.Error()
		}
		all = append(all, exportReport{to, cursor.Waiting, cursor.Fault})
	}
	return all
}

func printExports(all []exportReport) {
	for _, r := range all {
		fmt.Println(strings.TrimSuffix(fmt.Sprintf("export to %s: %d waiting; %s",
			r.To, r.Waiting, display.Text(r.Fault)), "; "))
	}
}
