package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
)

func mebibytes(n int64) string { return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20)) }

func storeStatus(in *invocation) error {
	s, err := in.checkpoints().Status()
	if err != nil {
		return err
	}
	sessions := in.guard.Journal()
	if in.JSON {
		return printJSON(struct {
			Store        string   `json:"store"`
			Bytes        int64    `json:"bytes"`
			MaxBytes     int64    `json:"max_bytes"`
			Checkpoints  int      `json:"checkpoints"`
			Projects     []string `json:"projects"`
			Damaged      []string `json:"damaged"`
			NeedsRepair  []string `json:"needs_repair"`
			Journal      string   `json:"journal"`
			JournalBytes int64    `json:"journal_bytes"`
		}{
			s.Dir, s.Bytes, s.MaxBytes, s.Checkpoints,
			append([]string{}, s.Projects...), append([]string{}, s.Damaged...),
			append([]string{}, s.NeedsRepair...), sessions.JournalDir, sessions.JournalBytes(),
		})
	}
	journalBytes := sessions.JournalBytes()
	fmt.Printf("%s\n%s in %s, and the content of sessions, %s\n",
		display.Text(s.Dir), display.Count(s.Checkpoints, "checkpoint"),
		display.Count(len(s.Projects), "project"), mebibytes(s.Bytes))
	fmt.Printf("%s\nthe journal of sessions, %s\n", display.Text(sessions.JournalDir), mebibytes(journalBytes))
	fmt.Printf("together %s of %s\n", mebibytes(s.Bytes+journalBytes), mebibytes(s.MaxBytes))
	for _, dir := range s.Damaged {
		fmt.Println("damaged and set aside:", display.Text(dir))
	}
	for _, part := range s.NeedsRepair {
		fmt.Println("damaged, for `hermes-sh checkpoints repair`:", display.Text(part))
	}
	return nil
}

func prune(in *invocation) error {
	if in.Background {
		self, err := procstat.Executable()
		cmd := exec.Command(self, "checkpoints", "prune", "--quick")
		cmd.Args[0] = "hermes-sh"
		return errors.Join(err, cmd.Start())
	}
	if err := in.guard.Config(project.Place{}).Err; err != nil {
		return err
	}
	apply := keep.Prune
	if in.Quick {
		done, err := in.guard.Journal().BeginTidying()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			fmt.Println("another prune is under way")
			return nil
		} else if err == nil {
			defer done()
		}
		// On a full disk there may be no lock, and pruning matters all the more.
		warnOf(err)
		apply = keep.PruneQuickly
	}
	done, err := apply(in.guard.Store())
	if err != nil {
		return err
	}
	fmt.Printf("removed %s, freed %s\n", countHolders(done), mebibytes(done.FreedBytes))
	return nil
}

func countHolders(done keep.Removed) string {
	text := display.Count(done.Checkpoints, "checkpoint")
	if done.Sessions > 0 {
		text += " and " + display.Count(done.Sessions, "session")
	}
	return text
}

func verifyStore(in *invocation) error {
	r, err := keep.Verify(in.store())
	if err != nil {
		return err
	}
	read := display.Count(r.Checkpoints, "checkpoint") + " and " + display.Count(r.Sessions, "session")
	switch {
	case in.JSON:
		err = printJSON(r)
	case len(r.Damaged) == 0:
		fmt.Printf("read %s; nothing is damaged\n", read)
	default:
		for _, d := range r.Damaged {
			fmt.Printf("damaged: %s: %s\n", in.short(d.Path), display.Text(d.Reason))
		}
		fmt.Printf("read %s; an undo that needs what is damaged says so, and takes back the rest\n", read)
		if r.IsRepairable {
			fmt.Println("`hermes-sh checkpoints repair` saves what is sound of the checkpoints")
		}
	}
	if err == nil && len(r.Damaged) > 0 {
		return exitStatus(1)
	}
	return err
}

func repair(in *invocation) error {
	done, err := keep.Repair(in.store())
	if err != nil {
		return err
	}
	fmt.Printf("%s can be used\n", display.Count(done.Sound, "checkpoint"))
	if len(done.Recovered) > 0 {
		fmt.Println("recovered:", strings.Join(done.Recovered, " "))
	}
	if len(done.Dropped) > 0 {
		fmt.Println("could not be recovered:", display.Text(strings.Join(done.Dropped, " ")))
	}
	in.sayLost(os.Stdout, done.Lost)
	if done.SetAside != "" {
		fmt.Printf("what could not be used is in %s, until it ages out\n", display.Text(done.SetAside))
	}
	return nil
}

func forget(in *invocation) error {
	for _, name := range in.Operands {
		done, err := keep.Forget(in.store(), in.path(name))
		if err != nil {
			return err
		}
		fmt.Printf("purged %s from %s\n", in.short(in.path(name)), countHolders(done))
	}
	status, err := in.checkpoints().Status()
	for _, part := range append(status.Damaged, status.NeedsRepair...) {
		voice.Warn(part + " is damaged, so it was left as it is and may still hold a copy; " +
			"run `hermes-sh checkpoints repair` and forget again, and then delete what is set aside")
	}
	return err
}
