package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/prompt"
)

func approvals(in *invocation) error {
	switch in.Verb {
	case cmdline.Revoke:
		return revoke(in)
	case cmdline.Suggest:
		return suggest(in)
	case cmdline.Pending:
		return pending(in)
	case cmdline.Approve:
		return answer(in, prompt.Once)
	case cmdline.Deny:
		return answer(in, prompt.Deny)
	}
	return listGrants(in)
}

type grantReport struct {
	config.Grant
	LastUsed time.Time `json:"last_used,omitzero"`
}

func listGrants(in *invocation) error {
	c := in.guard.Config(in.at)
	if c.Err != nil {
		return c.Err
	}
	used := map[string]time.Time{}
	err := in.eachRecord(func(r audit.Record) {
		for _, f := range r.Findings {
			if f.Granted && r.Verdict == audit.Allowed {
				used[f.Grant] = r.Time
			}
		}
	})
	reports, rows := []grantReport{}, [][]string{}
	for _, g := range c.Grants {
		age := g.Date
		if date, err := time.ParseInLocation(time.DateOnly, g.Date, time.Local); err == nil {
			age += " (" + display.Count(int(time.Since(date).Hours()/24), "day") + " old)"
		}
		reports = append(reports, grantReport{g, used[g.ID]})
		if len(g.Context) > 0 {
			g.Command += " (" + g.Context.String() + ")"
		}
		rows = append(rows, []string{
			g.ID[:min(len(g.ID), 8)], string(g.Rule), g.Command, g.Project, age, display.Ago(used[g.ID]),
		})
	}
	if err != nil {
		return err
	}
	return printList(in, reports, []string{"ID", "RULE", "COMMAND", "PROJECT", "GRANTED", "LAST USED"},
		rows, "no standing grants")
}

func revoke(in *invocation) error {
	ids := slices.Clone(in.Operands)
	if len(ids) == 0 && !in.All || slices.ContainsFunc(ids, func(id string) bool { return len(id) < 4 }) {
		return usageError{errors.New("revoke needs an id from `hermes-sh approvals list`, or --all")}
	}
	removed, err := in.guard.Loader.Home.Revoke(func(g config.Grant) bool {
		return in.All || slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(g.ID, id) })
	})
	for _, g := range removed {
		if err == nil {
			fmt.Println("revoked:", display.Line(g.Command, 200))
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return strings.HasPrefix(g.ID, id) })
	}
	if err == nil && len(ids) > 0 {
		return fmt.Errorf("there is no grant %s in %s; `hermes-sh approvals list` shows them", ids[0],
			in.guard.Loader.Home.File())
	}
	return err
}

const suggestAfter = 3

// suggest proposes what a person has approved several times and not refused since.
func suggest(in *invocation) error {
	type suggestion struct {
		config.Grant
		Approvals int `json:"approvals"`
	}
	seen := map[string]suggestion{}
	err := in.eachRecord(func(r audit.Record) {
		for _, f := range r.Findings {
			if r.By != audit.ByPerson || f.Grant == "" || f.Granted {
				continue
			}
			grant := config.Grant{
				ID:      f.Grant,
				Rule:    f.Rule,
				Command: f.Command,
				Targets: f.Targets,
				Context: f.Context,
				Project: cmp.Or(r.Project, r.Dir),
				Date:    time.Now().Format(time.DateOnly),
			}
			seen[f.Grant] = (suggestion{grant, seen[f.Grant].Approvals + 1})
			if r.Verdict != audit.Allowed {
				delete(seen, f.Grant)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, g := range in.guard.Config(in.at).Grants {
		delete(seen, g.ID)
	}
	list := slices.DeleteFunc(slices.AppendSeq([]suggestion{},
		maps.Values(seen)), func(s suggestion) bool { return s.Approvals < suggestAfter })
	slices.SortFunc(list, func(a, b suggestion) int {
		return cmp.Or(b.Approvals-a.Approvals, strings.Compare(a.ID, b.ID))
	})
	switch {
	case in.JSON:
		return printJSON(list)
	case len(list) == 0:
		fmt.Printf("nothing has been approved %d times\n", suggestAfter)
		return nil
	}
	fmt.Printf("# To grant one, answer `always` next time, or add its line under approvals.always in %s\n",
		display.Text(in.guard.Loader.Home.File()))
	for _, s := range list {
		fmt.Printf("- %s # approved %d times\n", s.Line(), s.Approvals)
	}
	return nil
}

func pending(in *invocation) error {
	waiting := in.guard.Waiting()
	if in.Watch {
		if !prompt.HasTerminal() {
			return errors.New("--watch needs a terminal to ask on; without one, use `hermes-sh approvals approve ID`")
		}
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		return waiting.Watch(ctx, in.guard.Config(in.at).Timeout, func() {
			fmt.Println("watching for requests; Ctrl-C stops")
		})
	}
	list := waiting.List()
	var rows [][]string
	for _, r := range list {
		var rules []string
		for _, c := range r.Concerns {
			rules = append(rules, c.Rule)
		}
		rows = append(rows, []string{
			r.ID, display.Ago(r.Time), r.Dir, strings.Join(slices.Compact(rules), ", "), r.Command,
		})
	}
	err := printList(in, list, []string{"ID", "WHEN", "FOLDER", "RULES", "COMMAND"}, rows, "no requests are waiting")
	if in.Full && !in.JSON {
		for _, r := range list {
			fmt.Printf("\n%s, whole:\n%s\n", r.ID, display.Text(cmp.Or(r.Whole, r.Command)))
		}
	}
	return err
}

func answer(in *invocation, choice prompt.Choice) error {
	if choice == prompt.Once && caller.UnderRun() {
		return errors.New("a request cannot be approved from inside `hermes-sh run`; use another terminal")
	}
	reason := cmp.Or(in.Reason, strings.Join(in.Operands[1:], " "))
	r, err := in.guard.Waiting().Answer(in.Operand(0), prompt.Answer{Choice: choice, Reason: reason})
	if err != nil {
		return fmt.Errorf("%w; `hermes-sh approvals pending` lists them", err)
	}
	fmt.Printf("%s in %s: %s\n", map[prompt.Choice]string{prompt.Once: "approved once", prompt.Deny: "denied"}[choice],
		display.Line(r.Dir, 200), display.Line(r.Command, 400))
	return nil
}
