package cli

import (
	"cmp"
	"fmt"

	"github.com/hermes-sh/hermes-sh/interceptor"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
)

type statusReport struct {
	// Session is nil in a shell that is not governed.
	Session *interceptor.Session `json:"session"`
	Mode    mode.Mode            `json:"mode"`
	Project string               `json:"project"`
	Waiting int                  `json:"waiting"`
	Latest  string               `json:"latest_session,omitempty"`
	// Attention has the sessions of any project that need some, and have not been reviewed.
	Attention review.Overview `json:"attention"`
	Error     string          `json:"error,omitempty"`
}

func showStatus(in *invocation) error {
	c := in.guard.Config(in.at)
	s := statusReport{Session: interceptor.CurrentSession(), Mode: c.Mode, Project: in.at.Project}
	standing := string(c.Mode)
	if s.Session != nil {
		s.Mode = mode.Stricter(c.Mode, mode.Mode(s.Session.Mode))
		// With a flag, a session is looser than the settings.
		if mode.Mode(s.Session.Mode) == mode.Off {
			s.Mode = mode.Off
		}
		standing = string(s.Mode)
		if s.Session.Yolo {
			standing = "YOLO"
		}
	}
	if in.Prompt {
		if s.Session != nil {
			fmt.Println("hermes:" + standing)
		}
		return nil
	}
	s.Waiting = len(in.guard.Waiting().List())
	overview, err := in.overview()
	warnOf(err)
	s.Attention = overview.NeedingAttention()
	latest := in.latestSession(review.LastNews)
	if latest != nil {
		s.Latest = latest.ID
	}
	if c.Err != nil {
		s.Error = c.Err.Error()
	}
	if in.JSON {
		return printJSON(s)
	}
	if s.Session == nil {
		fmt.Printf("this shell:  not governed; `hermes-sh` opens one that is, in %s mode\n", standing)
	} else {
		fmt.Printf("this shell:  governed, %s, session %s\n", standing, s.Session.ID)
	}
	fmt.Println("project:    ", display.Text(cmp.Or(s.Project, "none")))
	if s.Waiting > 0 {
		fmt.Printf("waiting:     %s; `hermes-sh approvals pending`\n", display.Count(s.Waiting, "request"))
	}
	const mostNamed = 5
	for _, one := range s.Attention[:min(len(s.Attention), mostNamed)] {
		fmt.Printf("attention:   session %s in %s: %s\n",
			one.ID, display.Text(cmp.Or(one.Project, "no project")), one.Worst())
	}
	if len(s.Attention) > 0 {
		fmt.Printf("             %s in all; `hermes-sh review --all`\n", display.Count(len(s.Attention), "session"))
	}
	if latest != nil {
		fmt.Printf("latest here: session %s of %s, %s; `hermes-sh review`\n",
			latest.ID, review.Who(latest), display.Ago(latest.Active))
	}
	if s.Error != "" {
		fmt.Println("the configuration is broken:", display.Text(s.Error))
	}
	return nil
}
